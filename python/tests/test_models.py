"""The four example models, beside their twins in Mesa."""

import ast
import importlib
import runpy
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import pytest

sys.path.append(str(Path(__file__).resolve().parents[2] / "bench" / "models"))
compare = importlib.import_module("compare")
measure = importlib.import_module("measure")
sides = importlib.import_module("sides")

pytestmark = pytest.mark.parametrize("name", sides.MODELS)


def test_statistics_agree_with_mesa_and_a_changed_parameter_is_noticed(name):
    model, control = compare.compare(name, compare.QUICK[name])
    assert model.p >= compare.LEVEL, model
    assert control.p < compare.LEVEL, control


def test_a_seed_decides_the_run(name):
    settings = compare.QUICK[name].settings
    first, again = (compare.sample("quoin", name, settings, 6, seeds=2) for _ in range(2))
    pd.testing.assert_frame_equal(first, again, check_exact=True)
    assert not first.iloc[0].equals(first.iloc[1])


def lines_of_model(path):
    """The lines after the docstring and before the figure, but for blank ones and comments."""
    text = path.read_text()
    start = ast.parse(text).body[0].end_lineno
    lines = text.partition('if __name__ == "__main__":')[0].splitlines()[start:]
    return [line for line in lines if line.strip() and not line.lstrip().startswith("#")]


def test_it_is_no_longer_than_its_twin(name):
    ours, theirs = (lines_of_model(at / f"{name}.py") for at in (sides.EXAMPLES, sides.TWINS))
    assert len(ours) <= len(theirs)


def test_the_example_draws_its_figure(name, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(sides.EXAMPLES)
    monkeypatch.setattr(sys, "argv", [name, str(tmp_path / "figure.png")])
    plt.switch_backend("agg")
    runpy.run_path(str(sides.EXAMPLES / f"{name}.py"), run_name="__main__")
    plt.close("all")
    # The space is on the left, and is far from blank.
    assert (plt.imread(tmp_path / "figure.png")[:, :350, :3].min(axis=2) < 0.9).mean() > 0.03


def test_the_benchmark_counts_only_the_steps_that_mesa_finished(name, monkeypatch):
    def take_sample(side, workload, seed, seconds):
        if side == "quoin":
            return measure.Sample(0, [0.5, 1, 9], [7, 7, 0])
        return measure.Sample(0, ends, [level] * len(ends))

    monkeypatch.setattr(measure, "take_sample", take_sample)
    ends, level = [10, 20], 7
    row = measure.measure(f"model_{name}", 1, 25)
    assert (row["ratio"], row["steps"]) == (1 / 20, 2)
    assert "the first 2 steps" in row["note"]
    level = 8
    with pytest.raises(SystemExit, match="but 8"):
        measure.measure(f"model_{name}", 1, 25)
    ends = []
    row = measure.measure(f"model_{name}", 1, 25)
    assert row["ratio"] == 0.5 / 25
    assert "upper bound" in row["note"]
