import os
import shutil
from pathlib import Path

import pytest
from support import SOURCE, run, skip_unless, split_events


@pytest.fixture(autouse=True)
def use_temporary_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    """A data directory with 6 simulated events. Tests must not modify it."""
    directory = tmp_path_factory.mktemp("sample") / "data"
    run("simulate", "--output", directory, "--events", 6, "--pileup", 5)
    return directory


@pytest.fixture(scope="session")
def events(data):
    return split_events((data / "raw.bin").read_bytes())


@pytest.fixture(scope="session")
def original_results(data):
    path = data.parent / "results.h5"
    run("--data", data, "--output", path)
    return path


@pytest.fixture
def results(original_results, tmp_path):
    """The output file of `data`, as a copy that a test may change."""
    return Path(shutil.copy(original_results, tmp_path))


@pytest.fixture
def data_copy(data, tmp_path):
    return Path(shutil.copytree(data, tmp_path / "copy"))


@pytest.fixture(scope="session")
def external_data():
    directory = Path(os.environ.get("QUADRILLE_TEST_DATA", SOURCE.parent / "shared/data"))
    skip_unless(directory.is_dir(), f"there is no test data in {directory}; QUADRILLE_TEST_DATA names it")
    return directory.resolve()
