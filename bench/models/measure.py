"""Times 100 steps of each model beside its Mesa twin, with the recording of their series.

Each sample is a fresh process. Building the model is timed apart. If Mesa does not finish in the
time allowed, both sides count only the steps that it did finish. If it finishes none, its figure is
the time allowed, and so the ratio is an upper bound.
"""

import argparse
import json
import multiprocessing
import signal
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from sides import load

STEPS = 100
# A side takes no further sample of a workload once it has had this many seconds.
ENOUGH = 3


class Workload(NamedTuple):
    model: str
    settings: dict
    series: str  # its mean must agree between the sides
    tolerance: float
    target: float
    seconds: float = 120  # allowed to Mesa


WORKLOADS = {
    "model_flocking": Workload("flocking", {"count": 100_000}, "neighbours", 0.05, 0.01, 20),
    "model_forest_fire": Workload("forest_fire", {"size": 317}, "trees", 0.05, 0.01),
    "model_schelling": Workload("schelling", {"size": 354}, "likeness", 0.05, 0.02),
    "model_wolf_sheep": Workload("wolf_sheep", {"size": 317}, "sheep", 0.05, 0.02),
    "model_flocking_1k": Workload("flocking", {"count": 1000}, "neighbours", 0.25, 0.01),
    "model_forest_fire_1k": Workload("forest_fire", {"size": 32}, "trees", 0.25, 0.01),
    "model_schelling_1k": Workload("schelling", {"size": 35}, "likeness", 0.25, 0.02),
    "model_wolf_sheep_1k": Workload("wolf_sheep", {"size": 32}, "sheep", 0.25, 0.02),
}


class Sample(NamedTuple):
    building: float
    ends: list[float]  # of each step, from the start of the first
    series: list[float]


def time_out(number, frame):
    raise TimeoutError


def run(side, workload, seed, seconds):
    build = load(side, workload.model)
    start = time.perf_counter()
    step, read = build(**workload.settings, seed=seed)
    built, ends = time.perf_counter(), []
    signal.signal(signal.SIGALRM, time_out)
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        for _ in range(STEPS):
            step()
            ends.append(time.perf_counter() - built)
        signal.setitimer(signal.ITIMER_REAL, 0)
    except TimeoutError:
        pass
    return Sample(built - start, ends, list(read()[workload.series]) if ends else [])


def take_sample(*arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(run, *arguments).result()


def measure(name, samples, most_seconds):
    workload = WORKLOADS[name]
    seconds = most_seconds or workload.seconds
    ours, theirs, spent = [], [], 0.0
    for seed in range(samples):
        if sum(sample.ends[-1] for sample in ours) < ENOUGH:
            ours.append(take_sample("quoin", workload, seed, 0))
        if spent < ENOUGH:
            theirs.append(take_sample("mesa", workload, seed, seconds))
            spent += theirs[-1].ends[-1] if len(theirs[-1].ends) == STEPS else ENOUGH

    steps = min(len(sample.ends) for sample in theirs)
    if steps > 0:
        means = [
            statistics.fmean(value for sample in side for value in sample.series[:steps])
            for side in (ours, theirs)
        ]
        if not abs(means[0] / means[1] - 1) <= workload.tolerance:
            sys.exit(f"{name}: the mean of {workload.series} is {means[0]}, but {means[1]} in Mesa")
        mesa = statistics.median(sample.ends[steps - 1] for sample in theirs)
        note = (
            "" if steps == STEPS else f"the first {steps} steps, which Mesa made in {seconds:g} s"
        )
    else:
        steps, mesa = 1, seconds
        note = f"the first step, which Mesa had not finished after {seconds:g} s: an upper bound"
    quoin = statistics.median(sample.ends[steps - 1] for sample in ours)
    return {
        "workload": name,
        "unit": "ms",
        "quoin": 1000 * quoin,
        **dict.fromkeys(("plain", "entt", "flecs")),
        "mesa": 1000 * mesa,
        "ratio": quoin / mesa,
        "target": workload.target,
        "steps": steps,
        "quoin_100_steps": 1000 * statistics.median(sample.ends[-1] for sample in ours),
        "quoin_building": 1000 * statistics.median(sample.building for sample in ours),
        "mesa_building": 1000 * statistics.median(sample.building for sample in theirs),
        "note": note,
    }


def print_row(row):
    missed = ", missed" if row["ratio"] > row["target"] else ""
    print(
        f"{row['workload']:21} {row['unit']:5} {row['quoin']:9.1f} {row['mesa']:9.0f}"
        f" {row['ratio']:9.4f}  {row['target']:.2f} mesa{missed}"
        + (f"; {row['note']}" if row["note"] else "")
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("prefixes", nargs="*", help="of the workloads' names; by default all")
    parser.add_argument("--json", action="store_true", help="print one JSON object a workload")
    parser.add_argument("--samples", type=int, default=3, help="how many to take the median of")
    parser.add_argument("--seconds", type=float, default=0, help="to allow Mesa for each sample")
    options = parser.parse_args()
    if options.samples < 1 or not options.seconds >= 0:
        parser.error("--samples must be at least 1, and --seconds must not be negative")
    for prefix in options.prefixes:
        if not any(name.startswith(prefix) for name in WORKLOADS):
            parser.error(f"no workload starts with {prefix!r}")
    sys.stdout.reconfigure(line_buffering=True)
    if not options.json:
        print(f"{'workload':21} {'unit':5} {'quoin':>9} {'mesa':>9} {'ratio':>9}  target")
    for name in WORKLOADS:
        if name.startswith(tuple(options.prefixes) or ""):
            row = measure(name, options.samples, options.seconds)
            if options.json:
                print(json.dumps(row))
            else:
                print_row(row)


if __name__ == "__main__":
    main()
