"""Tests whether each model and its Mesa twin give the same statistics over many seeds.

The two sides draw different random numbers, so their runs differ, but must come from one
distribution. Each run gives each of its series at three moments. For each of those, Welch's test
compares the means and Kolmogorov and Smirnov's the whole distributions. With Bonferroni's
correction, twins that truly agree fail for one choice of seeds in a thousand.

To show that it can fail, the same test must also reject Quoin's model with one parameter changed.
"""

import argparse
import sys
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from sides import MODELS, load

LEVEL = 0.001


class Trial(NamedTuple):
    settings: dict
    steps: int
    seeds: int
    control: dict  # the change that must be noticed


FIRE = {"growth": 0.05, "lightning": 0.01}
QUICK = {
    "flocking": Trial({"count": 30}, 9, 30, {"cohesion": 0.2}),
    "forest_fire": Trial({"size": 14, **FIRE}, 24, 40, {"growth": 0.1}),
    "schelling": Trial({"size": 14}, 9, 40, {"wanted": 0.5}),
    "wolf_sheep": Trial({"size": 20}, 30, 40, {"regrowth": 30}),
}
FULL = {
    "flocking": Trial({"count": 60}, 24, 200, {"cohesion": 0.045}),
    "forest_fire": Trial({"size": 24, **FIRE}, 45, 300, {"growth": 0.055}),
    "schelling": Trial({"size": 24}, 24, 300, {"density": 0.83}),
    "wolf_sheep": Trial({"size": 32}, 75, 300, {"regrowth": 25}),
}


class Verdict(NamedTuple):
    p: float  # of the most doubtful test, corrected for their number
    statistic: str  # which that was about
    bound: float  # each difference of means is within so many deviations of a run, at 95%


def sample(side, name, settings, steps, seeds):
    """A table with a row for each seed, and a column for each series and moment."""
    build, rows = load(side, name), []
    for seed in range(seeds):
        step, read = build(**settings, seed=seed)
        for _ in range(steps):
            step()
        table = read()
        moments = (steps // 3, 2 * steps // 3, steps)
        rows.append({f"{s} at step {t}": table[s].iloc[t - 1] for s in table for t in moments})
    return pd.DataFrame(rows, dtype=float)


def judge(first, second):
    """Compares two samples."""
    assert list(first) == list(second), "the sides record different series"
    tests, bound = [], 0.0
    for name in first:
        a, b = first[name], second[name]
        welch = stats.ttest_ind(a, b, equal_var=False)
        tests += [(welch.pvalue, name), (stats.ks_2samp(a, b, method="asymp").pvalue, name)]
        deviation = np.sqrt((a.var() + b.var()) / 2)
        bound = max(bound, np.abs(welch.confidence_interval()).max() / deviation)
    assert not any(np.isnan(p) for p, _ in tests), "a statistic is the same in every run"
    p, name = min(tests)
    return Verdict(min(1.0, p * len(tests)), name, bound)


def compare(name, trial):
    """The verdicts on the model and on its control, each against the twin."""
    theirs = sample("mesa", name, trial.settings, trial.steps, trial.seeds)
    return [
        judge(sample("quoin", name, settings, trial.steps, trial.seeds), theirs)
        for settings in (trial.settings, trial.settings | trial.control)
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", help=f"any of {', '.join(MODELS)}; by default all")
    names = parser.parse_args().models or MODELS
    if unknown := set(names) - set(MODELS):
        parser.error(f"there is no model {unknown.pop()!r}")
    passed = True
    for name in names:
        trial = FULL[name]
        model, control = compare(name, trial)
        agrees, noticed = model.p >= LEVEL, control.p < LEVEL
        passed &= agrees and noticed
        print(
            f"{name}, {trial.seeds} seeds: {'agrees' if agrees else 'DIFFERS'} (p = {model.p:.2g}"
            f" for {model.statistic}; means within {model.bound:.2f} deviations)\n"
            f"  with {trial.control}: {'rejected' if noticed else 'NOT REJECTED'}"
            f" (p = {control.p:.2g} for {control.statistic})",
            flush=True,
        )
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
