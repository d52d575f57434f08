"""Output files that are damaged, edited with h5py, or written by an earlier version."""

import lzma
import os
import random
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import BUILD, FIXTURES, assert_files_agree, find_digest, read_dataset, requires_no_sanitizer, run

VERSION_0_1 = FIXTURES / "version-0.1"


def list_stored_ranges(path):
    """Returns, by dataset name, the byte offset and size of each chunk's values in the file `path`."""
    ranges = {}

    def add_ranges(name, dataset):
        if isinstance(dataset, h5py.Dataset) and dataset.size > 0:
            row_bytes = dataset.nbytes // len(dataset)
            chunks = [dataset.id.get_chunk_info(index) for index in range(dataset.id.get_num_chunks())]
            ranges[name] = [
                (chunk.byte_offset, min(chunk.size, (len(dataset) - chunk.chunk_offset[0]) * row_bytes))
                for chunk in chunks
            ]

    with h5py.File(path) as file:
        file.visititems(add_ranges)
    return ranges


def flip_bit(path, ranges, generator):
    start, size = generator.choice(ranges)
    content = bytearray(Path(path).read_bytes())
    content[start + generator.randrange(size)] ^= 1 << generator.randrange(8)
    Path("damaged.h5").write_bytes(content)


def replace_dataset(group, name, values, **options):
    attributes = dict(group[name].attrs)
    del group[name]
    group.create_dataset(name, data=values, **options).attrs.update(attributes)


def test_every_reader_reports_a_flipped_bit_in_any_dataset(data):
    for shard in range(2):
        run("--data", data, "--shard", f"{shard}/2", "--output", f"{shard}.h5")
    generator = random.Random(19)
    datasets = list_stored_ranges("1.h5")
    assert {"hits/x", "tracks/offsets", "events/digest", "histograms/digis.errors/counts"} <= datasets.keys()
    for name, ranges in datasets.items():
        flip_bit("1.h5", ranges, generator)
        for command in (
            ["inspect", "damaged.h5"],
            ["--input", "damaged.h5", "--backend", "cpu"],
            ["compare", "0.h5", "damaged.h5"],
            ["merge", "0.h5", "damaged.h5", "--output", "merged.h5"],
        ):
            assert f"{name} is damaged" in run(*command, status=1)
        assert not Path("merged.h5").exists()


def test_damage_is_found_in_any_block_of_a_long_column(data):
    run("--data", data, "--input", *[data / "raw.bin"] * 30, "--output", "long.h5")
    ranges = list_stored_ranges("long.h5")["tracks/covariance"]
    assert len(ranges) >= 2
    for start, size in ranges:
        content = bytearray(Path("long.h5").read_bytes())
        content[start : start + size] = bytes(size)
        Path("damaged.h5").write_bytes(content)
        assert "tracks/covariance is damaged" in run("inspect", "damaged.h5", status=1)
        assert "tracks/covariance is damaged" in run("--input", "damaged.h5", status=1)


def test_a_truth_file_is_listed_and_verified(data, data_copy):
    assert "a truth file with 6 events" in run("inspect", data / "truth.h5")
    flip_bit(data / "truth.h5", list_stored_ranges(data / "truth.h5")["true_particles/pt"], random.Random(1))
    shutil.move("damaged.h5", data_copy / "truth.h5")
    assert "true_particles/pt is damaged" in run("inspect", data_copy / "truth.h5", status=1)
    assert "true_particles/pt is damaged" in run("validate", "--data", data_copy, status=1)


def test_a_long_text_has_a_checksum():
    events = ", ".join(str(event) for event in range(20_000))
    Path("long.toml").write_text(
        f"workflow.extends = 'triplets'\npick.type = 'skim/ListedEvents'\npick.events = [{events}]"
    )
    run("--config", "long.toml", "--maxEvents", 1, "--set", "source.pileup=0", "--output", "long.h5")
    Path("damaged.h5").write_bytes(Path("long.h5").read_bytes().replace(b", 12345,", b", 12346,"))
    assert "'_config' is damaged" in run("inspect", "damaged.h5", status=1)


def test_a_column_that_was_edited_opens_without_its_checksums(results):
    with h5py.File(results, "r+") as file:
        file["tracks/chi2"][0] = 0
    assert "delete its attribute '_xxh3'" in run("inspect", results, status=1)
    with h5py.File(results, "r+") as file:
        del file["tracks/chi2"].attrs["_xxh3"]
    run("--input", results)


@pytest.mark.parametrize("modifies_in_place", [False, True])
def test_a_wrong_unit_is_rejected_by_name(results, modifies_in_place):
    with h5py.File(results, "r+") as file:
        attributes = file["tracks/zip"].attrs
        (attributes.modify if modifies_in_place else attributes.create)("unit", "mm")
    for command in ("--input", "display"):
        assert "tracks/zip: has the unit 'mm', but 'cm' is expected" in run(command, results, status=1)


def test_damage_to_the_global_heap_does_not_crash_a_reader(results):
    original = results.read_bytes()
    start = original.rindex(b"GCOL")
    generator = random.Random(2)
    for _ in range(20):
        content = bytearray(original)
        content[start + generator.choice([8, 12, 16, 24, 28, 31])] = generator.randrange(256)
        Path("damaged.h5").write_bytes(content)
        assert "with 6 events" in run("inspect", "damaged.h5")


def test_unknown_content_is_reported_and_the_rest_is_read(results, original_results):
    with h5py.File(results, "r+") as file:
        track_count = len(file["tracks/pt"])
        file["tracks/label"] = np.array([b"track"] * track_count)
        file["notes/scores"] = np.arange(3)
        file["tracks/selection"] = np.arange(5)
        replace_dataset(file["hits"], "charge", file["hits/charge"][:], compression="lzf")
    listing = run("inspect", results)
    assert "skipped: tracks/label is not a column of numbers" in listing
    assert "skipped: notes is not a table" in listing
    assert "skipped: tracks/selection has 5 rows" in listing
    assert "hits/charge needs the HDF5 filter 'lzf'" in listing
    assert "Not compared" in run("compare", results, original_results, status=1)
    assert "tracks/label" in run("--input", results, "--output", "again.h5")
    assert np.array_equal(read_dataset("again.h5", "vertices/z"), read_dataset(results, "vertices/z"))


def test_a_required_column_with_an_unknown_filter_is_reported(results):
    with h5py.File(results, "r+") as file:
        replace_dataset(file["tracks"], "pt", file["tracks/pt"][:], compression="lzf")
    assert "tracks/pt needs the HDF5 filter 'lzf'" in run("--input", results, status=1)


def test_a_column_that_h5py_has_compressed_keeps_its_checksums(results, original_results):
    with h5py.File(results, "r+") as file:
        replace_dataset(file["tracks"], "pt", file["tracks/pt"][:], compression="gzip", chunks=(7,))
    assert_files_agree(results, original_results)


@requires_no_sanitizer
def test_a_file_system_needs_no_locks_and_a_rename_is_synced(data):
    environment = {**os.environ, "LD_PRELOAD": str(BUILD / "lib/test_plugins/mocks/libfile_system_mock.so")}
    environment.pop("HDF5_USE_FILE_LOCKING", None)
    for shard in range(2):
        output = run("--data", data, "--shard", f"{shard}/2", "--output", f"{shard}.h5", env=environment)
        assert "synced a directory" in output
    assert "Wrote 6 events" in run("merge", "0.h5", "1.h5", "--output", "merged.h5", env=environment)
    run("--input", "merged.h5", env=environment)
    run("simulate", "--output", "simulated", "--events", 1, "--pileup", 0, env=environment)


def test_every_reader_opens_the_output_of_version_0_1():
    results = VERSION_0_1 / "results.h5"
    assert "tracks: 324 rows" in run("inspect", results)
    assert "tracks: " in run("inspect", results, "--event", 2)
    assert "<svg" in run("display", results)
    assert find_digest(run("--input", results, "--output", "again.h5", "--digest")) == "9783191dcef13b05"
    assert_files_agree(results, "again.h5")

    output = run("merge", VERSION_0_1 / "shard1.h5", VERSION_0_1 / "shard0.h5", "--output", "merged.h5")
    assert find_digest(output) == "9783191dcef13b05"
    for name in ("tracks/offsets", "tracks/pt", "vertices/z"):
        assert np.array_equal(read_dataset("merged.h5", name), read_dataset(results, name))


def test_every_reader_opens_the_truth_and_the_metrics_of_version_0_1():
    Path("data").mkdir()
    Path("data/truth.h5").write_bytes(lzma.decompress((VERSION_0_1 / "truth.h5.xz").read_bytes()))
    assert "a truth file with 3 events" in run("inspect", "data/truth.h5")
    assert_files_agree("data/truth.h5", "data/truth.h5")
    arguments = ["--input", VERSION_0_1 / "results.h5", "--start-from", "tracks", "--data", "data"]
    run(*arguments, "--set", "truth.type=truth/Reader", "--output", "joined.h5")
    for name in ("true_particles/pt", "true_hits/offsets", "true_vertices/z"):
        assert np.array_equal(read_dataset("joined.h5", name), read_dataset("data/truth.h5", name))

    output = run("validate", "--events", 20, "--pileup", 5, "--baseline", VERSION_0_1 / "validation.json")
    assert "No significant loss" in output
