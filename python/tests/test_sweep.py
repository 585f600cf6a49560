"""Experiments."""

import dataclasses
import functools
import os
import pickle
import signal
import subprocess
import sys
import time
import traceback
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import swept
from swept import dawdle, fail, walk

import quoin

sweep = functools.partial(quoin.sweep, progress=False)


class PicklingExecutor(Executor):
    """As a cluster's might, it brings back a pickle of the outcome, and nothing else."""

    def submit(self, function, /, *arguments):
        future = Future()
        try:
            future.set_result(pickle.loads(pickle.dumps(function(*arguments))))
        except Exception as error:
            future.set_exception(pickle.loads(pickle.dumps(error)))
        return future


def test_the_table_is_tidy_and_the_same_however_it_is_run(tmp_path):
    run = functools.partial(sweep, walk, {"count": range(1, 3), "pace": 0.5}, seeds=[7, 3], steps=4)
    table = run(workers=1)
    assert list(table) == ["count", "pace", "seed", "step", "x"]
    assert table[["count", "seed"]][::4].to_numpy().tolist() == [[1, 7], [1, 3], [2, 7], [2, 3]]
    alone = walk(2, 0.5, seed=3)
    alone.world.run(4)
    assert table["x"][-4:].tolist() == alone.to_pandas()["x"].tolist()
    with ThreadPoolExecutor(3) as threads:
        others = [run(workers=2), run(executor=threads), run(executor=threads, folder=tmp_path)]
    for other in [*others, run(folder=tmp_path)]:
        pd.testing.assert_frame_equal(other, table, check_exact=True)


def test_a_model_may_return_a_number_a_dict_or_a_table():
    def results(model, parameters):
        return sweep(model, parameters, workers=1).to_dict("list")

    assert results(lambda a, seed: a * 2, {"a": np.array([1, 2])})["value"] == [2, 4]
    listed = results(lambda seed, a, b="-": {"sum": a + b}, [{"a": "x"}, {"a": "y", "b": "z"}])
    assert listed["sum"] == ["x-", "yz"]
    assert listed["b"] == ["-", "z"]
    frames = results(lambda n, seed: pd.DataFrame({"v": [5] * n}).rename_axis("i"), {"n": [0, 2]})
    assert frames == {"n": [2, 2], "seed": [0, 0], "i": [0, 1], "v": [5, 5]}


@pytest.mark.parametrize(
    "values",
    [[None, 1], [None, "a"], [2**60 + 1, 0.5], [True, 2], [(1, 2), (3, 4)], [signal.SIGINT]],
)
def test_parameters_keep_their_values_and_types(values):
    table = sweep(lambda a, seed: 0, {"a": values}, workers=1)
    assert [repr(value) for value in table["a"]] == [repr(value) for value in values]


def test_numbers_and_times_make_columns_of_their_own_kind():
    parameters = {"a": [0, 0.5], "b": 3, "at": np.array(["2020-01-01"], "datetime64[ns]")}
    table = sweep(lambda a, b, at, seed: 0, parameters, workers=1)
    assert [dtype.kind for dtype in table.dtypes] == list("fiMii")


def test_workers_that_see_other_globals_are_noticed_and_fill_no_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(swept, "SCALE", 3)
    with pytest.warns(RuntimeWarning, match="not the same in the workers"):
        sweep(swept.scaled, seeds=2, workers=2, folder=tmp_path)
    assert sweep(swept.scaled, seeds=2, workers=1, folder=tmp_path)["value"].tolist() == [0, 3]


def test_a_run_cannot_change_the_arguments_of_the_next():
    table = sweep(lambda items, seed: items.pop(), {"items": [[1, 2]]}, seeds=2, workers=1)
    assert table["value"].tolist() == [2, 2]


def test_the_progress_bar_counts_the_runs(capsys):
    quoin.sweep(fail, {"rate": 1}, seeds=3, workers=1)
    assert "3/3" in capsys.readouterr().err


@pytest.mark.parametrize("way", [{"workers": 1}, {"workers": 2}, {"executor": PicklingExecutor()}])
def test_a_failure_names_its_run_and_keeps_its_traceback(way):
    with pytest.raises(quoin.RunError, match=r"fail\(rate=2, seed=1\).*this and that") as caught:
        sweep(fail, {"rate": [1, 2]}, seeds=2, **way)
    assert caught.value.settings == {"rate": 2, "seed": 1}
    line = 'raise UnpicklableError("this", "that")'
    assert line in caught.value.traceback
    assert line in "".join(traceback.format_exception(caught.value))


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (walk, {"parameters": {"cuont": [1]}}, "cuont"),
        (walk, {"parameters": {"count": []}}, "no values"),
        (walk, {"parameters": {"count": {1, 2}}}, "no order"),
        (walk, {"parameters": {"seed": [1]}}, "as `seeds`"),
        (walk, {"seeds": 0}, "one seed"),
        (walk, {"workers": 0}, "at least 1"),
        (walk, {}, "give the sweep `steps`"),
        (lambda seed: 1, {"seeds": 2, "workers": 2}, "top level"),
        (lambda seed: 1, {"steps": 2}, "must return a Recorder"),
        (lambda seed: None, {}, "not NoneType"),
        (lambda seed: {"seed": 1}, {}, "name of a parameter"),
    ],
)
def test_a_mistake_is_named(model, options, message):
    with pytest.raises(quoin.Error, match=message):
        sweep(model, **options)


MODEL = """
import dataclasses, functools

SCALE = 2

@dataclasses.dataclass
class Rule:
    bonus: int = 0
    def apply(self, a):
        return a + self.bonus + 100

@functools.cache
def helper(a):
    return Rule().apply(a) * SCALE if a not in {"x", "y"} else helper(0)

def model(a, seed, offset=0):
    print("ran")
    return helper(a) + seed + offset
"""


def test_only_runs_of_the_same_code_and_settings_are_reused(tmp_path, capsys):
    def count_runs(text, values=(1, 2), seeds=2):
        names = {"__name__": "__main__"}
        exec(text, names)
        table = sweep(names["model"], {"a": values}, seeds=seeds, workers=1, folder=tmp_path)
        count = capsys.readouterr().out.count("ran")
        assert table["value"].tolist() == [
            names["model"](a, s) for a in values for s in range(seeds)
        ]
        capsys.readouterr()
        return count

    assert count_runs(MODEL) == 4
    assert count_runs(f"# A comment moves every line.\n{MODEL}\nunused = bonus = 1") == 0
    next(tmp_path.iterdir()).write_bytes(b"PAR1 cut short")
    assert count_runs(MODEL) == 1
    assert count_runs(MODEL, (2, 1, 3), seeds=3) == 5
    assert count_runs(MODEL, (1.0,)) == 2
    for old, new in [("= 2", "= 3"), ("100", "101"), ("int = 0", "int = 1"), ("t=0", "t=1")]:
        assert count_runs(MODEL.replace(old, new)) == 4


AWKWARD = """
import functools, math, threading

class Rule:
    def __repr__(self):
        return "<Rule>"

locked, cyclic = Rule(), Rule()
locked.lock, locked.rate = threading.Lock(), 11
cyclic.get, cyclic.me, cyclic.rate = (lambda: 22), cyclic, 33

@functools.wraps(math.sqrt)
def disguised():
    return 44

def model(seed):
    print("ran")
    return locked.rate + cyclic.get() + cyclic.rate + disguised()
"""


def test_a_change_behind_a_lock_a_cycle_or_a_borrowed_name_is_noticed(tmp_path, capsys):
    def run(text):
        names = {"__name__": "__main__"}
        exec(text, names)
        return sweep(names["model"], folder=tmp_path)["value"].item()

    assert [run(AWKWARD), run(AWKWARD)] == [110, 110]
    assert capsys.readouterr().out.count("ran") == 1
    for number in 11, 22, 33, 44:
        assert run(AWKWARD.replace(str(number), "0")) == 110 - number


def test_a_run_that_registers_a_class_is_reused_afterwards(tmp_path, capsys):
    class Walker:
        x: float
        pace: float = 1
        path: list[float] = dataclasses.field(default_factory=list)

    def model(seed):
        print("ran")
        return quoin.World().component(Walker).pace

    for _ in range(2):
        sweep(model, folder=tmp_path)
    assert capsys.readouterr().out.count("ran") == 1


def test_steps_and_bound_arguments_tell_runs_apart_too(tmp_path):
    def last(pace, steps):
        table = sweep(functools.partial(walk, pace=pace), steps=steps, folder=tmp_path)
        return len(table), table["x"].iloc[0]

    count, x = last(1, 2)
    assert (count, last(1, 3), last(2, 2)) == (2, (3, x), (2, 2 * x))


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


@pytest.mark.skipif(sys.platform != "linux", reason="it looks at /proc")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_ends_its_workers_and_is_resumed(tmp_path, number):
    options = {"parameters": {"folder": str(tmp_path)}, "seeds": 9, "folder": str(tmp_path)}
    script = (
        "import quoin, signal, swept; signal.signal(signal.SIGINT, signal.default_int_handler);"
        f"quoin.sweep(swept.dawdle, workers=2, **{options})"
    )
    command = [sys.executable, "-c", script]
    with subprocess.Popen(command, cwd=Path(__file__).parent, stderr=subprocess.DEVNULL) as child:
        try:
            wait_until(
                lambda: [len(list(tmp_path.glob(k))) for k in ("*.pid", "*.parquet")] == [2, 2]
            )
            child.send_signal(number)
            assert child.wait(60) == -number
        finally:
            child.kill()
    wait_until(lambda: all(has_ended(path.stem) for path in tmp_path.glob("*.pid")))

    saved = {path: os.stat(path).st_ino for path in tmp_path.glob("*.parquet")}
    (tmp_path / "hurry").touch()
    assert sweep(dawdle, workers=1, **options)["square"].tolist() == [n * n for n in range(9)]
    assert len(list(tmp_path.glob("*.parquet"))) == 9
    assert saved == {path: os.stat(path).st_ino for path in saved}
