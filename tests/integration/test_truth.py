"""The optional parts of the truth in stored events."""

import json
from pathlib import Path

import h5py
from support import run


def validate(*arguments):
    """Returns the bins of each metric by its id."""
    run("validate", "--force", *arguments)
    metrics = json.loads(Path("validation.json").read_text())["configurations"][0]["figures"]
    return {name: metric["bins"] for name, metric in metrics.items()}


def test_a_truth_file_without_origins_lacks_only_the_metrics_that_need_them(data, data_copy):
    with h5py.File(data_copy / "truth.h5", "r+") as file:
        del file["true_origins"]
    complete, partial = validate("--data", data), validate("--data", data_copy)
    for name in ("efficiency_b_decays", "efficiency_by_radius"):
        assert complete.pop(name)[0]["entries"] > 0
        assert partial.pop(name)[0]["entries"] == 0
    assert complete == partial


def test_csv_files_keep_the_decay_products_of_b_hadrons():
    sample = ["--config", "trackml", "--events", 2, "--pileup", 0]
    run("simulate", *sample, "--output", "sample")
    stored, simulated = validate("--config", "trackml", "--data", "sample"), validate(*sample)
    assert stored["efficiency_b_decays"][0]["entries"] == simulated["efficiency_b_decays"][0]["entries"] > 0
