"""Raw data, conditions, settings and command lines that must not give a wrong result silently."""

import bz2
import gzip
import json
import lzma
import random
import re
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from support import PROGRAM, find_digest, read_dataset, run

EMPTY_EVENT = bytes(4)


def test_a_zero_filled_end_of_a_file_fails_the_run(data, events):
    generator = random.Random(19)
    for trial in range(12):
        intact_count = generator.randrange(1, 4)
        intact = b"".join(events[:intact_count])
        if trial % 2 == 1:
            intact += events[intact_count][: generator.randrange(4, len(events[intact_count]) - 8)]
        Path("zeros.bin").write_bytes(intact + bytes(200_000 + generator.randrange(8)))
        job = ["--data", data, "--output", f"{trial}.h5", "--backend", "cpu"]
        job += ["--set", f"source.block_bytes={generator.choice([61, 4096, 1 << 22])}"]
        if trial % 3 == 0:
            output = run(*job, "--input", "-", input=Path("zeros.bin").read_bytes(), status=1)
        else:
            output = run(*job, "--input", "zeros.bin", status=1)
        first_zero = len(intact.rstrip(b"\0"))
        assert f"event {intact_count}, byte {first_zero}: the input has only zeros" in output
        assert len(read_dataset(f"{trial}.h5", "events/index")) == intact_count


def test_zeros_that_end_within_the_last_event_fail_the_run(data, events):
    Path("zeros.bin").write_bytes((events[0] + events[1])[:-4096] + bytes(4096))
    assert "event 1, byte" in run("--data", data, "--input", "zeros.bin", status=1)
    assert "only zeros" in run("--data", data, "--input", "-", input=Path("zeros.bin").read_bytes(), status=1)


def test_another_detector_may_end_a_file_with_zeros(data):
    Path("other.bin").write_bytes(struct.pack("<III", 1, 600, 4096) + bytes(4096))
    assert "Processed 1 events" in run("--data", data, "--input", "other.bin")


def test_empty_events_are_legal_up_to_their_limit(data, events):
    Path("64.bin").write_bytes(EMPTY_EVENT * 64 + events[0] + EMPTY_EVENT * 64)
    assert "Processed 258 events" in run("--data", data, "--input", "64.bin", "--maxEvents", 258)
    Path("65.bin").write_bytes(events[0] + EMPTY_EVENT * 65 + events[1])
    assert "max_empty_events" in run("--data", data, "--input", "65.bin", status=1)
    assert "Processed 67 events" in run("--data", data, "--input", "65.bin", "--set", "source.max_empty_events=65")


@pytest.mark.parametrize(
    ("program", "compress"),
    [
        ("gzip", gzip.compress),
        ("xz", lzma.compress),
        ("bzip2", bz2.compress),
        ("zstd", lambda content: b"\x28\xb5\x2f\xfd" + gzip.compress(content)),
    ],
    ids=["gzip", "xz", "bzip2", "zstd"],
)
def test_a_compressed_file_is_reported_with_its_format(data_copy, results, program, compress):
    Path("events").write_bytes(compress((data_copy / "raw.bin").read_bytes()))
    assert f"{program} -dc FILE | quadrille --input -" in run("--data", data_copy, "--input", "events", status=1)
    for path, arguments in [(results, ["inspect", results]), (data_copy / "beamspot.bin", ["--data", data_copy])]:
        path.write_bytes(compress(path.read_bytes()))
        assert f"it is compressed with {program}" in run(*arguments, status=1)


def test_validation_needs_every_expected_event(data_copy, events):
    assert "no event was validated" in run("--data", data_copy, "--validation", "--maxEvents", 0, status=1)
    (data_copy / "raw.bin").write_bytes(b"".join(events[:3]))
    for extra_options in ([], ["--maxEvents", 10], ["--shard", "1/2"], ["--set", "source.hold_mib=0"]):
        assert "the input has 3 events, but" in run("--data", data_copy, "--validation", *extra_options, status=1)
    assert "All 2 events passed" in run("--data", data_copy, "--validation", "--maxEvents", 2)


def test_a_baseline_needs_enough_entries_and_any_directory_name(data, data_copy):
    run("validate", "--data", data, "--output", "baseline.html")
    assert "No significant loss" in run("validate", "--data", data_copy, "--baseline", "baseline.json")
    output = run("validate", "--pileup", 9, "--events", 1, "--baseline", "baseline.json", "--force", status=2)
    assert "pileup = 5" in output

    run("validate", "--muons", "--events", 100, "--output", "many.html")
    run("validate", "--muons", "--events", 5, "--output", "few.html")
    for event_count, baseline in [(5, "many.json"), (100, "few.json")]:
        output = run("validate", "--muons", "--events", event_count, "--baseline", baseline, "--force", status=1)
        assert "too few entries to compare" in output
        assert "No significant loss" not in Path("validation.html").read_text()


def test_simulate_and_validate_allow_failed_events(data, results):
    max_hits = np.sort(np.diff(read_dataset(results, "hits/offsets")))[-3]
    limit = ["--set", f"candidates.max_hits={max_hits}", "--allow-failed-events"]
    assert "2 of 6 events failed" in run("simulate", "--output", "limited", "--events", 6, "--pileup", 5, *limit)
    for name in ("raw.bin", "digicluster.bin", "truth.h5"):
        assert Path("limited", name).read_bytes() == (data / name).read_bytes()
    assert "2 of 6 events failed" in run("validate", "--data", "limited", *limit)
    assert json.loads(Path("validation.json").read_text())["configurations"][0]["events"] == 4


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["candidates.pairs=[0, 3]", "candidates.starting_pairs=[1]"], "none of starting_pairs is among pairs"),
        (["candidates.pairs=[0, 3]", "candidates.min_hits=4"], "at most 3 hits, but min_hits is 4"),
        (["candidates.min_inner_z=25"], "min_inner_z = 25 is above max_inner_z = 20 for layer pair 0"),
        (["candidates.max_link_tip=0"], "max_link_tip is 0"),
        (["candidates.max_delta_r=0"], "max_delta_r is 0"),
        (["tracks.chi2_curve=0"], "chi2_curve has no positive term"),
        (["tracks.max_zip=0"], "max_zip is 0"),
        (["tracks.fit=riemann", "tracks.riemann_chi2_scale=0"], "riemann_chi2_scale is 0"),
    ],
    ids=["starting_pairs", "min_hits", "min_inner_z", "max_link_tip", "max_delta_r", "chi2_curve", "max_zip", "scale"],
)
def test_settings_that_allow_no_track_are_rejected(data, settings, message):
    assert message in run("--data", data, "--set", *settings, status=2)


@pytest.mark.parametrize("name", ["x.root", "x.parquet", "x.CSV"])
def test_hdf5_is_not_written_under_the_name_of_another_format(data, results, name):
    assert "--output writes HDF5" in run("--data", data, "--output", name, status=2)
    assert "--output writes HDF5" in run("merge", results, "--output", name, status=2)
    assert "uncompressed raw data" in run("--data", data, "--output-raw", name, status=2)
    assert not Path(name).exists()


@pytest.mark.parametrize(
    "template",
    ["{} = 1", "[{}]", "a.b = {{ {} = 1 }}", "a.b = '''x''''\n{} = 1"],
    ids=["key", "table", "inline_table", "after_string"],
)
@pytest.mark.parametrize("part", ["a", '"a,="'], ids=["bare", "quoted"])
def test_a_deeply_nested_key_is_rejected(template, part):
    Path("deep.toml").write_text(template.format(".".join([part] * 200_000)))
    assert "more than 32 dotted parts" in run("--config", "deep.toml", status=2)


def test_a_long_chain_of_filters_runs(data):
    lines = ["workflow.extends = 'triplets'  # " + "." * 100]
    for index in range(1000):
        lines += [f"f{index}.type = 'skim/ListedEvents'", f"f{index}.events = [1, {4 if index < 500 else 5}]"]
        lines += [f"f{index}.when = 'f{index - 1}'"] * (index > 0)
    Path("chain.toml").write_text("\n".join(lines))
    run("--data", data, "--config", "chain.toml", "--output", "out.h5", "--set", "output.when=f999")
    assert list(read_dataset("out.h5", "events/index")) == [1]


def test_the_last_value_of_a_repeated_option_is_used(data):
    output = run("--data", "missing", "--maxEvents", 1, "--digest", "--data", data, "--maxEvents", 2, "--digest")
    assert "Processed 2 events" in output


def test_a_link_named_serial_behaves_as_that_program(data):
    Path("peer").mkdir()
    Path("peer/serial").symlink_to(PROGRAM)
    assert "peer/data" in run(program="peer/serial", status=1)
    Path("peer/data").symlink_to(data)
    output = run("--validation", "--digest", program="peer/serial")
    assert "Running on the CPU: threads 1, streams 1" in output
    assert find_digest(output) == find_digest(run("--data", data, "--config", "triplets", "--digest"))
    output = run("--maxEvents", 9, "--numberOfThreads", 2, "--empty", "--validation", program="peer/serial")
    assert "threads 2, streams 2" in output
    assert "Processed 9 events" in output


def test_a_link_named_cuda_never_runs_on_the_cpu(data, monkeypatch):
    Path("cuda").symlink_to(PROGRAM)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "cannot use the CUDA backend" in run("--data", data, program="./cuda", status=1)


def test_a_high_pt_track_has_the_charge_of_its_circle(external_data):
    job = ["--data", external_data / "cms-ttbar", "--input", external_data / "regressions/charge-sign.bin"]
    run(*job, "--config", "triplets", "--output", "out.h5")
    assert 1 / read_dataset("out.h5", "tracks/q_over_pt") == pytest.approx([-20.1, -5.4], abs=0.05)


def test_fragments_of_another_trigger_are_reported(external_data):
    job = ["--data", external_data / "cms-ttbar", "--input", external_data / "regressions/fed-out-of-sync.bin"]
    run(*job, "--output", "out.h5")
    assert list(read_dataset("out.h5", "errors/offsets")) == [0, 38, 39]
    assert set(read_dataset("out.h5", "errors/code")) == {101}
    assert list(read_dataset("out.h5", "events/number")) == [100, 100]


def test_gains_in_electrons_work_with_the_settings_that_the_error_suggests(external_data):
    shutil.copytree(external_data / "cms-ttbar", "run3", ignore=shutil.ignore_patterns("gain.bin", "reference"))
    Path("run3").chmod(0o700)
    Path("run3/gain.bin").write_bytes(gzip.decompress((external_data / "regressions/run3-gain.bin.gz").read_bytes()))
    settings = re.search(r"since Run 3, set (.*)", run("--data", "run3", status=2)).group(1).split()
    run("--data", "run3", "--config", "triplets", "--set", *settings, "--summary", "summary.json")
    totals = json.loads(Path("summary.json").read_text())["totals"]
    assert (totals["clusters"], totals["tracks"]) == pytest.approx((109_200, 7_180), rel=0.005)
    assert "Raw data: 7 events" in run("inspect", "run3")
    assert "gains in electrons" in run("simulate", "--data", "run3", "--output", "out", "--set", *settings, status=1)
