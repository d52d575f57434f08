"""Runs that are stopped, killed or split, and the files that they leave."""

import os
import re
import shlex
import signal
import stat
import subprocess
import time
from pathlib import Path

import pytest
from support import PROGRAM, assert_files_agree, find_digest, read_attributes, read_dataset, run


def wait_until(condition, timeout_seconds=100):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def stop_job(arguments, stop_signal, is_running):
    """Sends `stop_signal` repeatedly once `is_running()` is true, and returns the job's standard error."""
    with subprocess.Popen([PROGRAM, *map(str, arguments)], stderr=subprocess.PIPE, text=True) as job:
        try:
            wait_until(lambda: job.poll() is not None or is_running())
            wait_until(lambda: job.send_signal(stop_signal) or job.poll() is not None)
        finally:
            job.kill()
        errors = job.stderr.read()
    assert job.returncode == 1, errors
    return errors


def has_content(pattern):
    """Returns a predicate that is true once a file that matches `pattern` is not empty."""
    return lambda: any(path.stat().st_size > 0 for path in Path().glob(pattern))


def find_continuation(errors):
    return shlex.split(re.search(r"add to the same command: (.*)", errors).group(1))


@pytest.mark.parametrize(
    "stop_signal", [signal.SIGTERM, signal.SIGINT, signal.SIGUSR1, signal.SIGUSR2], ids=lambda value: value.name
)
def test_a_stopped_run_and_its_continuations_equal_one_run(data, stop_signal):
    job = ["--data", data, "--input", *[data / "raw.bin"] * 60, "--backend", "cpu", "--numberOfThreads", 1, "--force"]
    job += ["--set", "source.hold_mib=0", "--histogram", "--digest"]
    expected_digest = find_digest(run(*job, "--output", "complete.h5"))
    Path("histograms_cpu.txt").rename("complete.txt")

    job += ["--output", "part one.h5", "--output-raw", "raw.bin"]
    for _ in range(2):
        job += find_continuation(stop_job(job, stop_signal, has_content("raw*.partial")))
    run(*job)

    parts = sorted(Path().glob("part one*.h5"))
    assert len(parts) == 3
    assert find_digest(run("merge", *parts, "--output", "merged.h5")) == expected_digest
    assert_files_agree("complete.h5", "merged.h5")
    assert "incomplete" not in read_attributes("merged.h5")
    assert not Path("raw.bin").exists()
    raw_parts = sorted(Path().glob("raw.*"), key=lambda path: int(re.sub(r"\D", "", path.name) or 0))
    assert [path.suffix for path in raw_parts] == [".incomplete", ".incomplete", ".bin"]
    assert b"".join(path.read_bytes() for path in raw_parts) == (data / "raw.bin").read_bytes() * 60
    run("merge", *Path().glob("histograms_cpu*"), "--output", "merged.txt")
    assert Path("merged.txt").read_text() == Path("complete.txt").read_text()


def test_merge_rejects_parts_that_do_not_form_a_run(data):
    for name, first, count in [("a", 0, 2), ("b", 1, 2), ("c", 3, 3)]:
        run("--data", data, "--skipEvents", first, "--maxEvents", count, "--output", f"{name}.h5")
    assert "overlap" in run("merge", "a.h5", "b.h5", "--output", "merged.h5", status=1)
    assert "leave a gap" in run("merge", "a.h5", "c.h5", "--output", "merged.h5", status=1)
    assert "starts with event 1" in run("merge", "c.h5", "b.h5", "--output", "merged.h5")


def test_a_time_limit_marks_the_files_that_it_truncates(data):
    unbounded_job = ["--set", "source.events=1000000000", "source.pileup=0", "--runForMinutes", 0.002]
    Path("cut.bin").write_text("old")
    for _ in range(2):
        assert "--output-raw cut.from" in run(
            *unbounded_job, "--output", "cut.h5", "--output-raw", "cut.bin", "--force"
        )
    assert "time limit" in read_attributes("cut.h5")["incomplete"]
    assert {path.name for path in Path().glob("cut.bin*")} == {"cut.bin.incomplete"}
    event_count = len(read_dataset("cut.h5", "events/index"))
    assert f"--skipEvents {event_count}" in run("merge", "cut.h5", "--output", "merged.h5", status=1)

    run("--data", data, "--runForMinutes", 100, "--output", "complete.h5")
    assert "incomplete" not in read_attributes("complete.h5")


@pytest.mark.parametrize("redirection", ["2>&-", ">&-", "<&- >&- 2>&-"], ids=["stderr", "stdout", "all"])
def test_closed_standard_streams_leave_a_valid_file(data, results, redirection):
    run("-c", f'exec "$@" {redirection}', "sh", PROGRAM, "--data", data, "--output", "out.h5", program="sh")
    assert_files_agree(results, "out.h5")


def test_a_retry_with_the_process_id_of_a_killed_job_succeeds(data, results):
    script = 'echo left > out.h5.$$.partial; exec "$@"'
    run("-c", script, "sh", PROGRAM, "--data", data, "--output", "out.h5", program="sh")
    assert_files_agree(results, "out.h5")
    assert [path.read_text() for path in Path().glob("*.partial")] == ["left\n"]


def test_a_stopped_simulation_leaves_no_data_directory():
    arguments = ["simulate", "--output", "simulated", "--events", 1_000_000, "--pileup", 0]
    stop_job(arguments, signal.SIGTERM, has_content("simulated/raw.bin*"))
    assert not Path("simulated").exists()

    with subprocess.Popen([PROGRAM, *map(str, arguments)]) as job:
        try:
            wait_until(has_content("simulated/raw.bin*"))
        finally:
            job.kill()
    assert "raw.bin" in run("--data", "simulated", status=1)


@pytest.mark.parametrize("option", ["--output", "--output-raw", "--summary"])
def test_a_replaced_file_keeps_its_mode_and_its_latin1_name(data, option):
    path = Path(os.fsdecode(b"r\xe9sultat"))
    path.write_text("old")
    path.chmod(0o600)
    run("--data", data, option, path, "--force")
    assert list(Path().iterdir()) == [path]
    assert path.read_bytes() != b"old"
    assert stat.S_IMODE(path.stat().st_mode) == 0o600


def test_simulate_keeps_a_latin1_name():
    path = Path(os.fsdecode(b"donn\xe9es"))
    run("simulate", "--output", path, "--events", 1, "--pileup", 0)
    run("--data", path, "--validation")


def test_each_shard_keeps_its_histograms_and_merge_adds_them(data):
    job = ["--data", data, "--histogram", "--backend", "cpu"]
    run(*job)
    for shard in range(3):
        run(*job, "--shard", f"{shard}/3")
    parts = sorted(Path().glob("histograms_cpu.shard*.txt"))
    assert "shard 1/3 is missing" in run("merge", parts[0], parts[2], "--output", "sum.txt", status=1)
    assert "duplicates" in run("merge", *parts, parts[0], "--output", "sum.txt", status=1)
    run("merge", *parts, "--output", "sum.txt")
    assert Path("sum.txt").read_text() == Path("histograms_cpu.txt").read_text()

    run(*job, "--shard", "1/3", "--set", "tracks.max_zip=5")
    assert "a shard of another run" in run("merge", *parts, "--output", "other.txt", status=1)
    incomplete = parts[0].rename(f"{parts[0]}.incomplete")
    assert "ended early" in run("merge", incomplete, "--output", "other.txt", status=1)


def test_shards_of_different_inputs_of_one_name_and_size_are_rejected(data, events):
    for shard, order in enumerate([events, events[::-1]]):
        Path("input.bin").write_bytes(b"".join(order))
        run("--data", data, "--input", "input.bin", "--shard", f"{shard}/2", "--output", f"{shard}.h5")
    assert "different contents of input file 1" in run("merge", "0.h5", "1.h5", "--output", "merged.h5", status=1)


@pytest.mark.parametrize("replaces_inode", [False, True])
def test_a_streamed_file_that_is_replaced_is_rejected(data, events, replaces_inode):
    os.mkfifo("pipe")
    Path("input.bin").write_bytes(events[0])
    command = [PROGRAM, "--data", data, "--input", "pipe", "input.bin"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as job:
        with open("pipe", "wb") as pipe:
            Path("longer.bin" if replaces_inode else "input.bin").write_bytes(events[0] + events[1])
            if replaces_inode:
                Path("longer.bin").rename("input.bin")
            pipe.write(events[2])
        assert "input.bin has changed since the job began" in job.stderr.read()
    assert job.returncode == 1
