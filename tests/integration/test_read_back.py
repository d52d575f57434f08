"""Jobs that start from an output file, and `compare`."""

import re
import resource
import shutil
import struct
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import assert_files_agree, find_digest, read_attributes, read_dataset, run

WITH_TRUTH = ["--set", "truth.type=truth/Reader"]
TWO_VERTEX_FINDERS = """
workflow.extends = "triplets"
loose.type = "vertices/VertexFinder"
loose.min_pt = 0.3
"""


RELABELLED_WORKFLOW = """
workflow.write = ["errors", "hits", "tracks", "vertices"]
source.type = "source/RawFiles"
vertexing.type = "vertices/VertexFinder"
fitting.type = "tracks/TrackFinder"
seeding.type = "tracks/CandidateFinder"
positions.type = "hits/HitFinder"
clustering.type = "raw_to_cluster/ClusterFinder"
unpacking.type = "raw_to_cluster/Unpacker"
detector.type = "conditions/DataDirectory"
"""


def list_module_labels(*arguments):
    output = run(*arguments, "--print-config")
    return set(re.findall(r"^\[(\w+)\]", output, re.MULTILINE)) - {"workflow"}


def add_to_float(path, offset, amount):
    content = bytearray(path.read_bytes())
    struct.pack_into("<f", content, offset, struct.unpack_from("<f", content, offset)[0] + amount)
    path.write_bytes(content)


def read_event_rows(path, table, column, event):
    offsets = read_dataset(path, f"{table}/offsets")
    return read_dataset(path, f"{table}/{column}")[offsets[event] : offsets[event + 1]]


@pytest.fixture
def results_with_errors(data, events):
    """An output file with the truth tables, and one entry per event in the histogram of error codes."""
    truncated_fragment = struct.pack("<II", 1200, 8) + b"12345678"
    with_errors = [struct.pack("<I", event[0] + 1) + truncated_fragment + event[4:] for event in events]
    Path("errors.bin").write_bytes(b"".join(with_errors))
    run("--data", data, "--input", "errors.bin", *WITH_TRUTH, "--output", "errors.h5")
    assert read_dataset("errors.h5", "histograms/digis.errors/counts").sum() == 6
    return "errors.h5"


@pytest.mark.parametrize("start", ["hits", "tracks"])
def test_truth_tables_and_histograms_are_forwarded(data, results_with_errors, start):
    run("--input", results_with_errors, "--data", data, "--start-from", start, "--output", "again.h5")
    assert_files_agree(results_with_errors, "again.h5")


@pytest.mark.parametrize("config", ["triplets", "quadruplets"])
def test_a_built_in_workflow_starts_from_hits_or_tracks(data, results, config):
    job = ["--input", results, "--config", config]
    assert list_module_labels(*job) == {"source", "vertices"}
    assert list_module_labels(*job, "--data", data, "--start-from", "tracks") == {"source", "vertices"}
    assert list_module_labels(*job, "--data", data) == {"source", "conditions", "candidates", "tracks", "vertices"}
    assert "--start-from takes hits or tracks, not 'errors'" in run(*job, "--start-from", "errors", status=2)


def test_start_points_do_not_depend_on_module_labels_or_order(data):
    results = "triplets.h5"
    run("--data", data, "--config", "triplets", "--output", results)

    Path("relabelled.toml").write_text(RELABELLED_WORKFLOW)
    job = ["--input", results, "--config", "relabelled.toml"]
    for options, expected_labels in [([], set()), (["--data", data], {"detector", "seeding", "fitting"})]:
        assert list_module_labels(*job, *options) == {"source", "vertexing"} | expected_labels
        run(*job, *options, "--output", "again.h5", "--force")
        assert np.array_equal(read_dataset("again.h5", "vertices/z"), read_dataset(results, "vertices/z"))
    assert "the stored hits, which needs --data" in run(*job, "--set", "fitting.max_zip=5", status=2)
    assert "needs raw data" in run(*job, "--data", data, "--set", "clustering.charge_threshold=1", status=2)


def test_a_table_that_the_workflow_writes_is_a_start_point(data):
    Path("more.toml").write_text("workflow.extends = 'triplets'\nworkflow.write = ['...', 'candidates']")
    job = ["--data", data, "--config", "more.toml", "--digest"]
    expected_digest = find_digest(run(*job, "--output", "more.h5"))
    job += ["--input", "more.h5"]
    assert "Starting from the stored hits" in run(*job)
    assert list_module_labels(*job, "--start-from", "candidates") == {"source", "conditions", "tracks", "vertices"}
    assert find_digest(run(*job, "--start-from", "candidates")) == expected_digest


def test_histograms_are_forwarded_once_through_shards(results_with_errors):
    for shard in range(4):
        run("--input", results_with_errors, results_with_errors, "--shard", f"{shard}/4", "--output", f"{shard}.h5")
    run("merge", "0.h5", "1.h5", "2.h5", "3.h5", "--output", "merged.h5")
    assert read_dataset("merged.h5", "histograms/digis.errors/counts").sum() == 12


def test_histograms_are_not_forwarded_from_a_partly_read_file(results_with_errors):
    assert "pass on only if" in run("--input", results_with_errors, "--maxEvents", 2, "--output", "part.h5")
    with h5py.File("part.h5") as file:
        assert "histograms" not in file


def test_a_shorter_list_of_tables_is_respected(results_with_errors):
    run("--input", results_with_errors, "--set", "workflow.write=['vertices']", "--output", "small.h5")
    with h5py.File("small.h5") as file:
        assert set(file) == {"events", "vertices", "histograms"}


def test_added_columns_are_forwarded_while_their_rows_exist(data, results):
    with h5py.File(results, "r+") as file:
        file["tracks/is_hard"] = file["tracks/pt"][:] > 1
        file["hits/score"] = np.arange(len(file["hits/x"]), dtype="f4")
        file["events/weight"] = np.arange(6.0)
    run("--input", results, "--output", "once.h5")
    run("--input", "once.h5", "--output", "twice.h5")
    for name in ("tracks/is_hard", "hits/score", "events/weight"):
        assert np.array_equal(read_dataset("twice.h5", name), read_dataset(results, name))

    assert "tracks/is_hard is not passed on" in run("--input", "once.h5", "--data", data, "--output", "refit.h5")
    assert np.array_equal(read_dataset("refit.h5", "hits/score"), read_dataset(results, "hits/score"))


def test_other_conditions_move_the_hits(results, data_copy):
    add_to_float(data_copy / "beamspot.bin", 0, 0.01)
    module_position = 20 + 112 * int(read_dataset(results, "hits/module")[0]) + 64
    add_to_float(data_copy / "cpefast.bin", module_position, 0.002)
    run("--data", data_copy, "--output", "direct.h5")
    assert not np.array_equal(read_dataset("direct.h5", "hits/x"), read_dataset(results, "hits/x"))

    arguments = ["--input", results, "--data", data_copy, "--set", "source.other_conditions=true"]
    run(*arguments, "--output", "moved.h5")
    assert_files_agree("direct.h5", "moved.h5")
    assert read_attributes("moved.h5")["conditions_sha256"] == read_attributes("direct.h5")["conditions_sha256"]

    assert "no effect on the tables" in run(*arguments, "--start-from", "tracks", "--output", "unmoved.h5")
    assert read_attributes("unmoved.h5")["conditions_sha256"] == read_attributes(results)["conditions_sha256"]


@pytest.mark.parametrize("setting", ["candidates.max_triplets", "candidates.max_pairs_at_hit", "vertices.max_tracks"])
def test_failed_events_succeed_with_a_higher_limit(data, results, setting):
    output = run("--data", data, "--set", f"{setting}=1", "--output", "failed.h5", status=1)
    assert f"exceeded {setting.partition('.')[2]} = 1 (status " in output
    assert f"{setting} = 1" in run("inspect", "failed.h5")
    assert "6 of 6 events failed" in run("--input", "failed.h5", "--output", "still failed.h5", status=1)
    for path in ("failed.h5", "still failed.h5"):
        run("--input", path, "--data", data, "--set", f"{setting}=1000000", "--output", "again.h5", "--force")
        assert_files_agree(results, "again.h5")


def test_an_event_that_the_source_skipped_stays_failed(data):
    output = run("--data", data, "--set", "source.max_event_bytes=100", "--output", "failed.h5", status=1)
    assert "module 'source' exceeded max_event_bytes = 100 (status 100)" in output
    assert "6 of 6 events failed" in run("--input", "failed.h5", "--data", data, status=1)


def test_many_inputs_need_few_descriptors(results):
    def limit_descriptors():
        resource.setrlimit(resource.RLIMIT_NOFILE, (32, 32))

    paths = [shutil.copy(results, f"{index}.h5") for index in range(50)]
    output = run("--input", *paths, "--backend", "cpu", "--output", "all.h5", preexec_fn=limit_descriptors)
    assert "Wrote 300 events" in output


def test_truth_is_matched_to_the_events_of_a_skim(data, events):
    Path("skim.bin").write_bytes(events[4] + events[1])
    run("--data", data, "--input", "skim.bin", *WITH_TRUTH, "--output", "from raw.h5")
    run("--data", data, "--input", "skim.bin", "--output", "skim.h5")
    run("--data", data, "--input", "skim.h5", *WITH_TRUTH, "--output", "from stored.h5")
    for path in ("from raw.h5", "from stored.h5"):
        for position, event in enumerate([4, 1]):
            expected = read_event_rows(data / "truth.h5", "true_particles", "pt", event)
            assert np.array_equal(read_event_rows(path, "true_particles", "pt", position), expected)


def test_the_truth_of_another_simulation_is_rejected(data):
    run("simulate", "--output", "other", "--events", 1, "--pileup", 5, "--seed", 2)
    assert "of another simulation" in run("--data", data, "--input", "other/raw.bin", *WITH_TRUTH, status=1)


def test_two_producers_of_a_table_work_in_every_command(data):
    results = "triplets.h5"
    expected_digest = find_digest(run("--data", data, "--config", "triplets", "--digest", "--output", results))

    Path("two.toml").write_text(TWO_VERTEX_FINDERS)
    arguments = ["--data", data, "--config", "two.toml"]
    output = run(*arguments, "--output", "two.h5", "--digest", "--transfer", "--histogram", "--validation")
    assert find_digest(output) == expected_digest
    assert np.array_equal(read_dataset("two.h5", "vertices/z"), read_dataset(results, "vertices/z"))
    run("--data", data, "--config", "triplets", "--set", "vertices.min_pt=0.3", "--output", "loose.h5")
    assert np.array_equal(read_dataset("two.h5", "loose.vertices/z"), read_dataset("loose.h5", "vertices/z"))
    run("--input", "two.h5", "--output", "again.h5")
    assert_files_agree("two.h5", "again.h5")

    def draw_event(*options):
        run("display", *options, "--output", "event.svg", "--force")
        return Path("event.svg").read_text()

    assert draw_event(*arguments) == draw_event("--data", data, "--config", "triplets")
    assert draw_event(*arguments, "--set", "display.inputs.vertices=loose") == draw_event(
        "--data", data, "--config", "triplets", "--set", "vertices.min_pt=0.3"
    )
    output = run("validate", *arguments, "--set", "analysis.inputs.vertices=loose")
    assert "reads the 'track_vertices' of 'loose'" in output


def test_compare_reports_a_histogram_that_differs(results, original_results):
    with h5py.File(results, "r+") as file:
        counts = file["histograms/digis.errors/counts"]
        counts[33] = 1
        del counts.attrs["_xxh3"]
    assert "digis.errors has 1 and 0 in bin 33" in run("compare", results, original_results, status=1)


def test_compare_pairs_events_in_any_order(data, results):
    run("--data", data, "--maxEvents", 2, "--output", "start.h5")
    run("--data", data, "--skipEvents", 2, "--output", "end.h5")
    run("--input", "end.h5", "start.h5", "--output", "rotated.h5")
    assert list(read_dataset("rotated.h5", "events/index")) == [2, 3, 4, 5, 0, 1]
    assert_files_agree(results, "rotated.h5")
    assert_files_agree("rotated.h5", results)
    assert "Only rotated.h5 has the event of index 2, and 3 more" in run("compare", "start.h5", "rotated.h5", status=1)


@pytest.mark.parametrize("tables", ["['hits', 'tracks']", "['tracks']"], ids=["with_hits", "without_hits"])
def test_compare_matches_tracks_across_a_change_of_gains(data, tables):
    arguments = ["--data", data, "--set", f"workflow.write={tables}"]
    run(*arguments, "--output", "before.h5")
    run(*arguments, "digis.charge_slope=[48, 45]", "--output", "after.h5")
    output = run("compare", "before.h5", "after.h5", status=1)
    same_count, moved_count, lost_count = map(
        int, re.search(r"Tracks.*: (\d+) the same, (\d+) moved, (\d+) lost", output).groups()
    )
    assert moved_count > same_count
    assert lost_count < 0.1 * (same_count + moved_count)


def test_tables_derived_from_recomputed_results_are_omitted(data):
    Path("two.toml").write_text(TWO_VERTEX_FINDERS)
    run("--data", data, "--config", "two.toml", *WITH_TRUTH, "--output", "two.h5")
    run("--input", "two.h5", "--set", "vertices.min_pt=0.7", "--output", "once.h5")
    for path in ("two.h5", "once.h5"):
        run("--input", path, "--data", data, "--output", "same.h5", "--force")
        assert np.array_equal(read_dataset("same.h5", "loose.vertices/z"), read_dataset("two.h5", "loose.vertices/z"))
        output = run("--input", path, "--data", data, "--set", "tracks.min_pt=2", "--output", "other.h5", "--force")
        assert "loose.vertices is not passed on" in output
        with h5py.File("other.h5") as file:
            assert "loose.vertices" not in file
            assert "true_particles" in file
            assert "histograms/digis.errors" in file


def test_a_status_stays_if_its_module_does_not_run(data):
    Path("two.toml").write_text(TWO_VERTEX_FINDERS + "loose.max_tracks = 1")
    run("--data", data, "--config", "two.toml", "--output", "two.h5", "--allow-failed-events")
    assert "6 of 6 events failed" in run("--input", "two.h5", status=1)
    with h5py.File("two.h5", "r+") as file:  # as version 0.1 wrote it
        del file.attrs["failures"]
    assert "6 of 6 events failed" in run("--input", "two.h5", status=1)


def test_a_column_that_only_some_inputs_have_is_named_in_either_order(results, original_results):
    with h5py.File(results, "r+") as file:
        file["tracks/weight"] = file["tracks/pt"][:]
    for name, inputs in [("a.h5", [results, original_results]), ("b.h5", [original_results, results])]:
        assert "tracks/weight is not passed on" in run("--input", *inputs, "--output", name)
    assert_files_agree("a.h5", "b.h5")
