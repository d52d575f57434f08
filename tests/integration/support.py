"""Runs the command of the build tree that QUADRILLE_BUILD names."""

import os
import re
import struct
import subprocess
from pathlib import Path

import h5py
import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("QUADRILLE_BUILD", SOURCE / "build")).resolve()
PROGRAM = BUILD / "bin/quadrille"
FIXTURES = SOURCE / "tests/data"

requires_no_sanitizer = pytest.mark.skipif(
    "ASAN_OPTIONS" in os.environ, reason="a sanitizer changes the behaviour under test"
)


def run(*arguments, status=0, program=PROGRAM, **options):
    """Runs `program` with `arguments`, asserts exit status `status`, and returns stdout and stderr combined."""
    command = [
        os.fspath(argument) if isinstance(argument, os.PathLike) else str(argument)
        for argument in (program, *arguments)
    ]
    result = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=300, check=False, **options
    )
    output = result.stdout.decode(errors="replace")
    assert result.returncode == status, output
    return output


def skip_unless(condition, reason):
    """Skips the case with `reason` if `condition` is false. In CI, which installs every prerequisite, it fails."""
    if not condition:
        (pytest.fail if "CI" in os.environ else pytest.skip)(reason)


def find_digest(output):
    return re.search(r"Digest: (\w+)", output).group(1)


def assert_files_agree(lhs, rhs):
    assert "The files agree" in run("compare", lhs, rhs)


def read_dataset(path, name):
    with h5py.File(path) as file:
        return file[name][:]


def read_attributes(path):
    with h5py.File(path) as file:
        return {name: value for name, value in file.attrs.items() if not name.startswith("_")}


def split_events(raw):
    """Returns the bytes of each event of `raw`, the content of a raw file."""
    events, start = [], 0
    while start < len(raw):
        end = start + 4
        for _ in range(struct.unpack_from("<I", raw, start)[0]):
            end += 8 + struct.unpack_from("<I", raw, end + 4)[0]
        events.append(raw[start:end])
        start = end
    return events
