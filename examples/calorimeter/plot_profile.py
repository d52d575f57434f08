#!/usr/bin/env python3
"""Plots the profile of a 10 GeV run against G4HepEm's: demo --maxEvents 10000 | plot_profile.py profile.svg

The exit status is 1 if a layer is further off than the model should be with 10,000 events.
"""

import sys

import matplotlib.pyplot as plt

# MeV in each layer, from AdePT (github.com/apt-sim/AdePT, 75dfb2b2, g4_em3_10e6_e-.csv).
REFERENCE = """
11.10 24.51 48.50 83.58 128.9 182.0 239.5 297.4 351.7 399.3
437.8 465.9 483.4 490.9 489.2 479.9 464.3 443.8 419.8 393.5
366.0 337.9 310.0 282.8 256.9 232.2 209.2 187.7 168.0 149.8
133.3 118.3 104.9 92.74 81.83 72.18 63.54 55.85 49.04 43.03
37.73 33.06 28.93 25.31 22.11 19.31 16.83 14.63 12.66 10.37
"""
LAYERS = range(50)
ALLOWED_PERCENT = [8 if layer < 5 else 5 for layer in LAYERS]


def read_layers(text: str) -> list[float]:
    return [float(word) for word in text.split()[: len(LAYERS)]]


def plot(profile: list[float], percent: list[float], path: str) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "profile"})
    figure, (top, bottom) = plt.subplots(2, sharex=True, height_ratios=[3, 1])
    top.step(LAYERS, read_layers(REFERENCE), where="mid", color="gray", label="G4HepEm")
    top.plot(LAYERS, profile, ".", label="this model")
    top.set_ylabel("deposit in Pb and Ar (MeV)")
    top.legend()
    lowest = [-allowed for allowed in ALLOWED_PERCENT]
    bottom.fill_between(LAYERS, lowest, ALLOWED_PERCENT, step="mid", color="0.9")
    bottom.plot(LAYERS, percent, ".")
    bottom.set(xlabel="layer", ylabel="difference (%)")
    figure.savefig(path, metadata={"Date": None})


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    profile = read_layers(sys.stdin.read().partition("deposit by layer, in MeV:")[2])
    if len(profile) != len(LAYERS):
        sys.exit("The standard input has no report of the calorimeter.")
    percent = [100 * (a / b - 1) for a, b in zip(profile, read_layers(REFERENCE))]
    plot(profile, percent, sys.argv[1])
    print(f"layers 0 to 4: {min(percent[:5]):+.1f} to {max(percent[:5]):+.1f} %")
    print(f"the others: {min(percent[5:]):+.1f} to {max(percent[5:]):+.1f} %")
    if any(abs(off) > allowed for off, allowed in zip(percent, ALLOWED_PERCENT)):
        sys.exit("The profile is outside the tolerance.")


if __name__ == "__main__":
    main()
