"""Detectors from a module table, and events in the TrackML layout."""

import csv
import gzip
import json
import random
import re
import shutil
from collections import Counter
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import assert_files_agree, find_digest, read_dataset, run

HITS = "event000000001-hits.csv"


def read_rows(path):
    with gzip.open(path, "rt") if path.suffix == ".gz" else path.open() as file:
        return list(csv.DictReader(file))


def write_rows(path, rows, **dialect):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)


def reconstruct(directory, *arguments, **options):
    return run("--config", "trackml", "--data", directory, "--digest", *arguments, **options)


def validate(config, directory, *arguments):
    """Returns the efficiency and the fake rate in per cent."""
    run("validate", "--config", config, "--data", directory, "--force", *arguments)
    metrics = json.loads(Path("validation.json").read_text())["configurations"][0]["figures"]
    return tuple(metrics[name]["bins"][0]["value"] for name in ("efficiency", "fake_rate"))


@pytest.fixture(scope="session")
def sample(tmp_path_factory):
    """Two simulated events in the built-in TrackML detector. Tests must not modify it."""
    directory = tmp_path_factory.mktemp("trackml") / "data"
    run("simulate", "--config", "trackml", "--output", directory, "--events", 2, "--pileup", 10)
    return directory


@pytest.fixture
def sample_copy(sample, tmp_path):
    return Path(shutil.copytree(sample, tmp_path / "copy"))


@pytest.mark.parametrize("start", ["hits", "digis"])
def test_row_order_dialect_and_compression_do_not_change_the_digest(sample, sample_copy, start):
    generator = random.Random(1)
    for path in sorted(sample_copy.iterdir()):
        rows = [{name: value.replace(".", ",") for name, value in reversed(row.items())} for row in read_rows(path)]
        generator.shuffle(rows)
        write_rows(path, rows, delimiter=";")
        path.with_suffix(".csv.gz").write_bytes(gzip.compress(path.read_bytes(), 1))
        path.unlink()
    expected = find_digest(reconstruct(sample, "--start-from", start))
    assert find_digest(reconstruct(sample_copy, "--start-from", start, "--batch", 2)) == expected


def test_track_hits_lists_each_track_from_the_inside_out(sample):
    reconstruct(sample, "--output", "out.h5", "--maxEvents", 1)
    with h5py.File("out.h5") as file:
        hits, tracks, listed = ({k: v[:] for k, v in file[name].items()} for name in ("hits", "tracks", "track_hits"))
        assert file["events/number"][:].tolist() == [1]
    assert sorted(hits["hit_id"]) == [int(row["hit_id"]) for row in read_rows(sample / HITS)]
    assert listed["track"].tolist() == np.repeat(np.arange(len(tracks["pt"])), tracks["hit_count"]).tolist()
    assert tracks["layer_count"].max() > 6
    assert (tracks["hit_count"] > tracks["layer_count"]).any()
    for track, fitted in enumerate(tracks["hits"]):
        rows = listed["hit"][listed["track"] == track]
        layers = hits["layer"][rows]
        assert (np.diff(np.hypot(hits["x"][rows], hits["y"][rows])) > -0.01).all()
        assert len(set(layers)) == tracks["layer_count"][track]
        fitted = fitted[fitted >= 0]
        assert set(fitted) <= set(rows)
        assert len(set(hits["layer"][fitted])) == min(6, len(set(layers)))
        assert (hits["layer"][fitted[0]], hits["layer"][fitted[-1]]) == (layers[0], layers[-1])


@pytest.mark.parametrize("start", ["digis", "hits", "tracks"])
def test_a_job_from_an_output_file_takes_its_settings_and_gives_the_same_results(sample, start):
    reconstruct(sample, "--start-from", "digis", "--output", "first.h5", "--set", "candidates.min_pt=0.8")
    data = [] if start == "tracks" else ["--data", sample]
    run("--input", "first.h5", *data, "--start-from", start, "--output", "second.h5")
    assert_files_agree("first.h5", "second.h5")


def test_stored_hits_are_refused_with_other_volumes_or_another_detector(sample, data):
    reconstruct(sample, "--output", "out.h5")
    output = reconstruct(sample, "--input", "out.h5", "--set", "conditions.volumes=[8, 9]", status=2)
    assert re.search("made for the volumes 7, 8, 9 of a module table.*the workflow has the volumes 8, 9", output)
    output = reconstruct(sample, "--input", "out.h5", "--set", "conditions.beam_position=[0.1, 0, 0]", status=2)
    assert "with the beam at (0.1, 0, 0)" in output
    assert "needs its directory as --data" in run("--input", "out.h5", "--start-from", "hits", status=2)
    assert "but the workflow has CMS Phase-1" in run(
        "--input", "out.h5", "--config", "triplets", "--data", data, status=2
    )


@pytest.mark.parametrize(("column", "value"), [("module", 4004), ("row", 336), ("charge", 0)])
def test_an_invalid_stored_digi_is_refused(sample, column, value):
    reconstruct(sample, "--start-from", "digis", "--output", "out.h5", "--maxEvents", 1)
    with h5py.File("out.h5", "r+") as file:
        values = file["digis"][column][:]
        values[-1] = value
        del file["digis"][column]
        file["digis"][column] = values
    output = reconstruct(sample, "--input", "out.h5", "--start-from", "digis", status=1)
    assert re.search(f"out.h5: event 0: row .* of digis has .*{column} = {value}", output)


def test_a_fifth_barrel_layer_needs_only_an_edited_table(sample):
    modules = read_rows(sample / "detectors.csv")
    # The modules of the third layer, moved from r = 116 to 144 mm and widened in proportion.
    scaled = ("cx", "cy", "module_minhu", "module_maxhu")
    modules += [
        row | {"layer_id": 99} | {name: float(row[name]) * 1.25 for name in scaled}
        for row in modules
        if (row["volume_id"], row["layer_id"]) == ("8", "6")
    ]
    Path("table").mkdir()
    write_rows(Path("table/detectors.csv"), modules)
    assert re.search(r"\n +3 +8 +99 +728 +barrel +14.50", run("inspect", "table"))
    run("simulate", "--config", "trackml", "--data", "table", "--output", "events", "--events", 3, "--pileup", 20)
    reconstruct("events", "--output", "out.h5")
    central = np.abs(read_dataset("out.h5", "tracks/eta")) < 1
    assert np.median(read_dataset("out.h5", "tracks/layer_count")[central]) == 5
    efficiency, fake_rate = validate("trackml", "events")
    assert efficiency > 92
    assert fake_rate < 2


@pytest.mark.parametrize("setting", ["beam_position=[0.1, -0.1, 3]", "field=-2"], ids=["beam", "field"])
def test_an_offset_beam_or_a_reversed_field_keeps_efficiency_and_charges(setting):
    settings = ["--set", f"conditions.{setting}"]
    run("simulate", "--config", "trackml", "--output", "events", "--events", 3, "--pileup", 20, *settings)
    assert validate("trackml", "events", *settings)[0] > 90
    metrics = json.loads(Path("validation.json").read_text())["configurations"][0]["figures"]
    assert metrics["q_over_pt_pull_width"]["bins"][0]["value"] < 1.3


def test_the_halves_of_a_layer_form_one_layer_and_inclined_modules_stay_in_the_barrel(sample):
    modules = [row for row in read_rows(sample / "detectors.csv") if row["volume_id"] == "8"]
    for row in modules:
        row["volume_id"] = 1 if float(row["cx"]) > 0 else 2
        if abs(float(row["cz"])) > 100:  # a turn by 90° around the module's u axis
            for axis in "xyz":
                row[f"rot_{axis}v"], row[f"rot_{axis}w"] = row[f"rot_{axis}w"], row[f"rot_{axis}v"]
    Path("table").mkdir()
    write_rows(Path("table/detectors.csv"), modules)
    assert re.findall(r"(\d+) +(barrel|disk)", run("inspect", "table")) == [
        (count, "barrel") for count in ("224", "448", "728", "1092")
    ]


@pytest.mark.parametrize("start", ["hits", "digis"])
def test_a_printed_workflow_keeps_its_start_point(sample, start):
    Path("printed.toml").write_text(
        run("--config", "trackml", "--data", sample, "--start-from", start, "--print-config")
    )
    expected = find_digest(reconstruct(sample, "--start-from", start))
    assert find_digest(run("--config", "printed.toml", "--data", sample, "--digest")) == expected


def write_barrel(layer_count, modules_per_layer, pitch=0.05):
    """Writes the module table of a barrel of flat layers at +x to the directory "table"."""
    names = "volume_id,layer_id,module_id,cx,cy,cz,rot_xu,rot_xv,rot_xw,rot_yu,rot_yv,rot_yw,rot_zu,rot_zv,rot_zw"
    lines = [names + ",module_t,module_maxhu,module_hv,pitch_u,pitch_v"]
    for layer in range(layer_count):
        for module in range(modules_per_layer):
            z = module - modules_per_layer / 2
            lines.append(f"1,{layer},{module},{30 + 10 * layer},0,{z},0,0,1,1,0,0,0,1,0,0.1,20,0.5,{pitch},0.1")
    Path("table").mkdir()
    Path("table/detectors.csv").write_text("\n".join(lines))


def test_a_detector_at_the_limits_is_simulated_and_reconstructed():
    write_barrel(64, 1023)
    settings = ["--config", "generic", "--set", "conditions.field=0.5"]
    run("simulate", "--data", "table", "--output", "events", "--events", 1, "--pileup", 10, *settings)
    run("--data", "events", "--start-from", "digis", "--output", "out.h5", *settings)
    assert read_dataset("out.h5", "hits/layer").max() == 63
    assert read_dataset("out.h5", "tracks/hit_count").max() > 12


@pytest.mark.parametrize(
    ("shape", "message"),
    [
        ((65, 1), "more than 64 layers"),
        ((64, 1024), "more than 65535 modules"),
        ((3, 1, 0.005), "has 8000 × 10 pixels, but the limit is 4094"),
    ],
    ids=["layers", "modules", "pixels"],
)
def test_a_detector_past_a_limit_is_refused(shape, message):
    write_barrel(*shape)
    assert message in run("inspect", "table", status=1)


def test_a_bad_directory_is_reported(sample, sample_copy):
    assert "needs --config trackml" in run("--data", sample_copy, status=2)
    assert "field is not set" in run("--data", sample_copy, "--config", "generic", status=2)
    assert "has no module in volume 1" in run("--data", sample_copy, "--config", "cms-phase2", status=1)
    hits = sample_copy / HITS
    write_rows(
        sample_copy / "detectors.csv",
        [row for row in read_rows(sample_copy / "detectors.csv") if row["volume_id"] != "7"],
    )
    assert "lists for volume 7" in reconstruct(sample_copy, "--set", "conditions.volumes=[]", status=1)
    shutil.copy(sample / "detectors.csv", sample_copy)
    assert "input" in reconstruct(sample_copy, "--summary", hits, "--force", status=2)
    hits.with_suffix(".csv.gz").write_bytes(gzip.compress(hits.read_bytes())[:-100])
    hits.unlink()
    assert f"{HITS}.gz: unexpected end of file" in reconstruct(sample_copy, status=1)
    hits.with_suffix(".csv.gz").unlink()
    assert f"has neither {HITS} nor {HITS}.gz" in reconstruct(sample_copy, status=1)


def test_particle_ids_that_a_spreadsheet_has_rounded_are_refused(sample_copy):
    path = sample_copy / "event000000001-truth.csv"
    write_rows(path, [row | {"particle_id": 10**17 + 1000 * int(row["particle_id"])} for row in read_rows(path)])
    assert "as by a spreadsheet" in run("validate", "--config", "trackml", "--data", sample_copy, status=1)


def test_validate_agrees_with_an_independent_double_majority(sample):
    reconstruct(sample, "--output", "out.h5", "--maxEvents", 1)
    owners = {row["hit_id"]: row["particle_id"] for row in read_rows(sample / "event000000001-truth.csv")}
    hit_counts = Counter(owners.values())
    layers = {(owners[row["hit_id"]], row["volume_id"], row["layer_id"]) for row in read_rows(sample / HITS)}
    layer_counts = Counter(particle for particle, _, _ in layers)
    targets = set()
    for row in read_rows(sample / "event000000001-particles.csv"):
        pt = np.hypot(float(row["px"]), float(row["py"]))
        if pt > 0.7 and abs(np.arcsinh(float(row["pz"]) / pt)) < 4 and layer_counts[row["particle_id"]] >= 3:
            targets.add(row["particle_id"])
    hit_ids = read_dataset("out.h5", "hits/hit_id")[read_dataset("out.h5", "track_hits/hit")]
    tracks = read_dataset("out.h5", "track_hits/track")
    matched, fakes = set(), []
    for track, pt in enumerate(read_dataset("out.h5", "tracks/pt")):
        particles = [owners[str(hit_id)] for hit_id in hit_ids[tracks == track]]
        particle, count = Counter(particles).most_common(1)[0]
        is_match = particle != "0" and 2 * count > max(len(particles), hit_counts[particle]) and particle not in matched
        matched |= {particle} if is_match else set()
        fakes += [not is_match] if pt > 0.7 else []
    actual = validate("trackml", sample, "--events", 1, "--set", "analysis.min_pt=0.7")
    assert actual == pytest.approx((100 * len(targets & matched) / len(targets), 100 * np.mean(fakes)), abs=1e-3)


def test_the_display_contains_the_entire_detector(sample):
    assert ">150<" in run("display", sample, "--config", "trackml")


@pytest.mark.parametrize(
    ("name", "min_layers", "min_efficiency", "max_fake_rate"), [("trackml", 3, 92, 1.5), ("cms-phase2", 4, 87, 8)]
)
def test_public_events_are_reconstructed(external_data, name, min_layers, min_efficiency, max_fake_rate):
    efficiency, fake_rate = validate(name, external_data / name, "--set", f"analysis.min_layers={min_layers}")
    assert efficiency >= min_efficiency
    assert fake_rate <= max_fake_rate


def test_the_hits_from_the_phase2_cells_are_those_of_cms(external_data):
    directory = external_data / "cms-phase2"
    run("--data", directory, "--config", "cms-phase2", "--start-from", "digis", "--output", "out.h5")
    expected = {
        int(row["hit_id"]): [float(row[axis]) / 10 for axis in "xyz"]
        for row in read_rows(next(directory.glob("*-hits.csv.gz")))
    }
    positions = np.stack([read_dataset("out.h5", f"hits/{axis}") for axis in "xyz"], axis=1)
    distances = np.linalg.norm(
        positions - [expected[hit_id] for hit_id in read_dataset("out.h5", "hits/hit_id")], axis=1
    )
    assert len(positions) == pytest.approx(len(expected), rel=0.005)
    assert np.mean(distances < 50e-4) >= 0.98
