"""Compares the kernel times of `quadrille profile --trace` with those of Nsight Systems for the same job."""

import argparse
import json
import sqlite3
from collections import defaultdict
from pathlib import Path
from statistics import mean

Times = dict[str, list[float]]  # in microseconds, by "MODULE: KERNEL"

# Each kernel, with the innermost NVTX range around the call that launched it.
KERNEL_QUERY = """
    SELECT kernel.end - kernel.start, name.value, (
        SELECT text FROM NVTX_EVENTS AS nvtx
        WHERE nvtx.globalTid = call.globalTid AND call.start BETWEEN nvtx.start AND nvtx.end
        ORDER BY nvtx.start DESC LIMIT 1)
    FROM CUPTI_ACTIVITY_KIND_KERNEL AS kernel
    JOIN CUPTI_ACTIVITY_KIND_RUNTIME AS call USING (correlationId)
    JOIN StringIds AS name ON name.id = kernel.shortName
    ORDER BY kernel.start
"""


def read_trace(path: Path) -> Times:
    gpu_process = 2
    times: Times = defaultdict(list)
    for event in json.loads(path.read_text())["traceEvents"]:
        if event.get("cat") == "kernel" and event["pid"] == gpu_process:
            times[f"{event['args']['module']}: {event['name']}"].append(event["dur"])
    return times


def read_nsight(path: Path) -> Times:
    times: Times = defaultdict(list)
    database = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)
    for nanoseconds, function, nvtx in database.execute(KERNEL_QUERY):
        times[nvtx if ": " in nvtx else f"{nvtx}: {function}"].append(nanoseconds / 1000)
    return times


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trace", type=Path, help="from quadrille profile --trace")
    parser.add_argument("sqlite", type=Path, help="from nsys profile --export sqlite quadrille run")
    arguments = parser.parse_args()
    trace, nsight = read_trace(arguments.trace), read_nsight(arguments.sqlite)

    print(f"{'trace, us':>10}{'Nsight, us':>12}{'difference':>12}  kernel")
    for name, times in sorted(trace.items(), key=lambda entry: -sum(entry[1])):
        reference = mean(nsight[name][-len(times) :])  # skips the warm-up, which Nsight also records
        print(f"{mean(times):10.2f}{reference:12.2f}{mean(times) / reference - 1:12.1%}  {name}")


if __name__ == "__main__":
    main()
