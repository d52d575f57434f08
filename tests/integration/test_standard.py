"""The default workflow, the scores of its tracks, and quadrille tune."""

import json
from collections import Counter
from itertools import pairwise
from pathlib import Path

import h5py
import numpy as np
import pytest
from support import assert_files_agree, find_digest, read_dataset, run


def validate(*arguments):
    """Returns the summary metrics of each configuration."""
    run("validate", "--force", *arguments)
    configurations = json.loads(Path("validation.json").read_text())["configurations"]
    return [{name: metric["bins"][0]["value"] for name, metric in entry["figures"].items()} for entry in configurations]


def read_tracks(path):
    """Returns for each event a list of the set of hits and the pT of each track."""
    with h5py.File(path) as file:
        hits, pts, offsets = (file["tracks"][name][:] for name in ("hits", "pt", "offsets"))
    tracks = [(set(rows[rows >= 0]), pt) for rows, pt in zip(hits, pts)]
    return [tracks[begin:end] for begin, end in pairwise(offsets)]


def test_standard_is_the_default_except_for_the_benchmark_options(data):
    def compute_digest(*arguments):
        return find_digest(run("--data", data, "--digest", *arguments))

    assert compute_digest() == compute_digest("--config", "standard") != compute_digest("--config", "triplets")
    assert compute_digest("--validation") == compute_digest("--histogram") == compute_digest("--config", "triplets")


def test_standard_has_the_efficiency_of_triplets_with_few_fakes_and_unit_pulls():
    standard, triplets = validate("--config", "standard", "triplets", "--events", 20, "--seed", 201)
    assert standard["efficiency_1_to_10_gev"] > triplets["efficiency_1_to_10_gev"]
    assert standard["fake_rate"] < 2.5
    for name in ("phi", "tip", "q_over_pt", "cot_theta", "zip"):
        assert standard[f"{name}_pull_width"] == pytest.approx(1, abs=0.1)


def test_the_score_is_the_network_applied_to_the_features(data):
    run("--data", data, "--output", "out.h5", "--set", "workflow.write=['...', 'track_features']", "tracks.min_score=0")
    config = run("inspect", "out.h5", "--print-config")
    parameters = np.array(
        json.loads(next(line for line in config.splitlines() if line.startswith("network"))[10:].split("#")[0])
    )
    values = read_dataset("out.h5", "track_features/features").astype(float)
    for unit_count in (32, 16, 1):
        layer, parameters = np.split(parameters, [unit_count * (values.shape[1] + 1)])
        layer = layer.reshape(unit_count, -1)
        values = layer[:, 0] + values @ layer[:, 1:].T
        values = np.maximum(values, 0) if unit_count > 1 else 1 / (1 + np.exp(-values[:, 0]))
    scores = read_dataset("out.h5", "tracks/score")
    assert np.ptp(scores) > 0.8
    assert scores == pytest.approx(values, abs=1e-4)


def test_a_masked_module_is_no_hole():
    def count_holes(*settings):
        settings = ["source.signal=muon", "source.pileup=0", "workflow.write=['tracks', 'track_features']", *settings]
        run("--maxEvents", 300, "--output", "out.h5", "--force", "--set", *settings)
        return read_dataset("out.h5", "track_features/features")[:, 9:12].sum(axis=1).mean()

    assert count_holes("source.dead_modules=0.15") < 0.05
    assert count_holes("source.lost_columns=0.5") > 0.1


@pytest.mark.parametrize("limit", [0, 1])
def test_a_track_shares_at_most_the_allowed_hits_with_better_tracks(data, limit):
    run(
        "--data",
        data,
        "--output",
        "out.h5",
        "--maxEvents",
        1,
        "--set",
        "tracks.min_score=0",
        f"tracks.max_shared_hits={limit}",
    )
    tracks, used, shared_counts = read_tracks("out.h5")[0], set(), Counter()
    for row in np.argsort(-read_dataset("out.h5", "tracks/score"), kind="stable"):
        shared_counts[len(tracks[row][0] & used)] += 1
        used |= tracks[row][0]
    assert max(shared_counts) == limit


def test_a_stored_file_of_standard_is_continued_as_standard(data):
    run("--data", data, "--output", "first.h5")
    run("--input", "first.h5", "--data", data, "--output", "hits.h5")
    run("--input", "first.h5", "--output", "tracks.h5")
    assert_files_agree("first.h5", "hits.h5")
    assert_files_agree("first.h5", "tracks.h5")


def test_match_truth_stores_the_matches(data):
    run("--data", data, "--match-truth", "--output", "out.h5", "--maxEvents", 1)
    particles = read_dataset("out.h5", "track_truth/particle")
    true_pts = read_dataset("out.h5", "true_particles/pt")[particles[particles >= 0]]
    assert np.mean(particles >= 0) > 0.9
    assert np.median(np.abs(read_dataset("out.h5", "tracks/pt")[particles >= 0] / true_pts - 1)) < 0.1
    assert read_dataset("out.h5", "vertex_truth/collision")[0] == 0


def test_standard_keeps_the_quadruplets_of_cms_events_and_rejects_mixed_layers(external_data):
    data = ["--data", external_data / "cms-ttbar"]
    for config in ("standard", "quadruplets"):
        run(*data, "--config", config, "--maxEvents", 2, "--output", f"{config}.h5")
    kept = [
        any(len(hits & other) >= 3 for other, _ in event)
        for event, quadruplets in zip(read_tracks("standard.h5"), read_tracks("quadruplets.h5"))
        for hits, pt in quadruplets
        if pt > 0.9
    ]
    assert np.mean(kept) >= 0.97
    run(*data, "--input", external_data / "regressions/mixed-layers.bin", "--output", "mixed.h5")
    assert np.sum(read_dataset("mixed.h5", "tracks/pt") > 0.9) / 4 <= 15


def test_tune_writes_a_working_workflow_that_depends_only_on_the_seed():
    run("simulate", "--config", "trackml", "--output", "events", "--events", 2, "--pileup", 10)
    options = ["--data", "events", "--volumes", 8, "--field", 2, "--pileup", 10, "--collisions", 150]
    assert "Fake rate" in run("tune", *options, "--output", "first.toml")
    run("tune", *options, "--output", "second.toml", "--numberOfThreads", 1)
    assert Path("first.toml").read_text() == Path("second.toml").read_text()
    metrics = validate("--config", "first.toml", "--data", "events")[0]
    assert metrics["efficiency"] > 90
    assert metrics["fake_rate"] < 5
    assert "needs at least 5 events" in run("tune", *options, "--use-truth", "--output", "third.toml", status=2)
