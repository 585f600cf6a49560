"""Recorders, their files, and pictures."""

import csv
import pickle

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from things import Position, Velocity

import quoin


def grow(query, dt):
    query.update(".size += 1")


@pytest.fixture
def farm(world):
    world.component("Plant", "kind: string, size: i32")
    world.spawn_many(3, Plant={"kind": ["oak", "fir", "oak"], "size": [0, 10, 20]})
    world.system("mut Plant")(grow)
    return world


def test_each_kind_of_column_is_recorded_after_all_systems(farm):
    farm.start_clock()
    recorder = quoin.Recorder(
        farm,
        {"all plants": "Plant"},
        tall=farm.query("Plant.size > $least", least=11),
        mean=("Plant", "mean( Plant.size )"),
        none=("Plant, Sheep", "max(Plant.size)"),
        born="+Sheep",
        seconds=lambda world: world.clock.seconds,
    )
    farm.system()(lambda dt: farm.spawn("Sheep"))
    recorder.record()
    farm.run(2, dt=0.5)
    expected = {"step": [0, 1, 2], "all plants": 3, "tall": [1, 1, 2], "mean": [10.0, 11, 12]}
    expected |= {"none": np.nan, "born": [0, 1, 1], "seconds": [0, 0.5, 1]}
    pd.testing.assert_frame_equal(recorder.to_pandas(), pd.DataFrame(expected))


def test_groups_that_one_query_lacks_count_zero(farm):
    recorder = quoin.Recorder(farm, by="Plant.kind", tall="Plant, Plant.size > 15", count="Plant")
    farm.step()
    table = recorder.to_pandas()
    assert list(table) == ["step", "Plant.kind", "tall", "count"]
    assert sorted(table.to_numpy().tolist()) == [[1, "fir", 0, 1], [1, "oak", 1, 2]]


def test_rows_are_copies_from_every_nth_step(farm):
    recorder = quoin.Recorder(farm, rows="Plant, Plant.size > 22", every=2)
    assert recorder.to_pandas().empty
    farm.run(7)
    recorder.stop()
    farm.run(2)
    tallest = farm.query("Plant", sort_by="Plant.size", descending=True).first()
    farm.close()
    table = recorder.to_pandas()
    assert list(table) == ["step", "entity", "Plant.kind", "Plant.size"]
    assert table.to_numpy().tolist() == [[4, tallest, "oak", 24], [6, tallest, "oak", 26]]


@pytest.mark.parametrize("has_clock", [False, True])
def test_a_recorder_goes_on_after_pickling_and_after_a_restore(farm, has_clock):
    if has_clock:
        farm.start_clock()
    recorder = quoin.Recorder(farm, most=("Plant", "max(Plant.size)"))
    farm.step()
    copy = pickle.loads(pickle.dumps(recorder))
    checkpoint = farm.checkpoint()
    farm.step()
    farm.restore(checkpoint)
    farm.step()
    copy.world.run(2)
    assert recorder.to_pandas().to_numpy().tolist() == [[1, 21], [2, 22], [3 - has_clock, 22]]
    assert copy.to_pandas().to_numpy().tolist() == [[1, 21], [2, 22], [3, 23]]


def test_a_recorder_changes_nothing_in_the_model():
    def run(is_recorded):
        world = quoin.World(seed=3)
        world.component("Plant", "size: f64")
        world.spawn_many(5, "Plant")
        new = world.query("mut Plant, +Plant")
        shuffled = world.query("Plant", shuffled=True)
        seen = []

        @world.system()
        def sow(dt):
            seen.append((new.update(".size = normal()"), shuffled.entities().tolist()))
            world.spawn("Plant")

        if is_recorded:
            recorders = [quoin.Recorder(world, new=new), quoin.Recorder(world, rows=shuffled)]
        world.run(3)
        if is_recorded:
            assert recorders[0].to_pandas().to_numpy().tolist() == [[1, 1], [2, 1], [3, 1]]
        return seen, world.hash()

    assert run(True) == run(False)


def test_a_recorder_follows_parameters_and_keeps_values_as_they_were(farm):
    tall, log = farm.query("Plant.size > $least", least=100), []
    recorder = quoin.Recorder(farm, tall=tall, log=lambda world: log)
    farm.step()
    tall.bind(least=5)
    log.append("bound")
    farm.step()
    assert recorder.to_pandas().to_numpy().tolist() == [[1, 0, []], [2, 2, ["bound"]]]


def test_a_recorder_that_is_dropped_costs_nothing_more(farm):
    calls = []
    quoin.Recorder(farm, calls=calls.append)
    farm.step()
    assert not calls


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "either `rows`"),
        ({"rows": "Plant", "count": "Plant"}, "either `rows`"),
        ({"size": ("Plant", "mean(Plant.sise)")}, "sise"),
        ({"size": ("Plant", "count, sum(Plant.size)")}, "one measure"),
        ({"size": 3}, "'size' must be"),
        ({"step": "Plant"}, "'step' already"),
        ({"count": "Plant", "every": 0}, "at least 1"),
    ],
)
def test_a_mistake_is_found_before_the_first_step(farm, options, message):
    before = farm.hash()
    with pytest.raises(quoin.Error, match=message):
        quoin.Recorder(farm, **options)
    assert farm.hash() == before


def test_csv_holds_no_formula_and_parquet_is_exact(tmp_path):
    texts = ["=1+1", " @x", "-2", "\uff1dx", "a;=b", 'é,"\n']
    table = pd.DataFrame({"+text": texts, "kind": pd.Categorical(texts), "number": -0.1 - 0.2})
    quoin.save_table(table, tmp_path / "t.csv")
    with open(tmp_path / "t.csv", encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    safe = ["'=1+1", "' @x", "'-2", "'\uff1dx", "a;=b", 'é,"\n']
    assert header == ["'+text", "kind", "number"]
    assert rows == [[text, text, "-0.30000000000000004"] for text in safe]
    assert '"a;=b"' in (tmp_path / "t.csv").read_text("utf-8")
    quoin.save_table(table, tmp_path / "t.PARQUET")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "t.PARQUET"), table)


def test_csv_keeps_the_numbers_of_a_column_of_objects(tmp_path):
    columns = {"large": [2**60 + 1, None], "mixed": [np.int64(-3), "-x"]}
    quoin.save_table(pd.DataFrame(columns, index=[7, 7], dtype=object), tmp_path / "t.csv")
    with open(tmp_path / "t.csv", encoding="utf-8-sig", newline="") as file:
        assert list(csv.reader(file))[1:] == [[str(2**60 + 1), "-3"], ["", "'-x"]]


def test_a_save_that_fails_leaves_the_old_file(farm, tmp_path):
    recorder = quoin.Recorder(farm, rows="Plant")
    farm.step()
    path = tmp_path / "t.parquet"
    recorder.save(path)
    with pytest.raises(ValueError, match="object"):
        quoin.save_table(pd.DataFrame({"odd": [object()]}), path)
    with pytest.raises(quoin.InvalidError, match="must end in"):
        recorder.save(tmp_path / "t.xlsx")
    with pytest.raises(FileNotFoundError, match=r"t\.csv"):
        recorder.save(tmp_path / "absent" / "t.csv")
    assert list(tmp_path.iterdir()) == [path]
    pd.testing.assert_frame_equal(pd.read_parquet(path), recorder.to_pandas())


@pytest.fixture
def ax():
    return Figure().subplots()


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_a_space_is_drawn_as_dots_within_its_wrap(world, ax):
    world.space(Position, wrap=(10, 20))
    world.spawn_many(3, Position=[[1, 2], [13, -1], [np.nan, 0]], Velocity={"x": [5, 6, 7]})
    quoin.plot_space(world, Position, color="Velocity.x", ax=ax)
    (dots,) = ax.collections
    assert dots.get_offsets().tolist() == [[1, 2], [3, 19]]
    assert dots.get_array().tolist() == [5, 6]
    assert (ax.get_ylim(), dots.colorbar.ax.get_ylabel()) == ((0, 20), "Velocity.x")
    quoin.plot_space(world, Position, where="Velocity.x > 5", arrows=Velocity, ax=ax)
    assert ax.collections[1].U.tolist() == [6]


def test_whole_numbers_are_drawn_as_cells_with_a_legend(world, ax):
    world.component("Plot", "x: i32, y: i32, wet: bool")
    world.spawn_many(2, Plot={"x": [4, 6], "y": [1, 2], "wet": [True, False]})
    quoin.plot_space(world, "Plot", color="Plot.wet", ax=ax)
    (image,) = ax.images
    assert image.get_array().tolist() == [[1, None, None], [None, None, 0]]
    assert legend_of(ax) == ["Plot.wet = False", "Plot.wet = True"]
    assert ax.lines[1].get_color() == image.to_rgba(1) != image.to_rgba(0)
    quoin.plot_space(world, "Plot", where="Plot.x == 4", color="red", ax=ax)
    quoin.plot_space(world, "Plot", where="Sheep", ax=ax)
    assert ax.get_xlim() == (3.5, 6.5)
    with pytest.raises(quoin.NotFoundError, match=r"Plot\.wet"):
        quoin.plot_space(world, "Plot", color="Plot.wte", ax=ax)


def test_a_series_is_the_mean_of_its_seeds_in_a_band(ax):
    table = pd.DataFrame(
        {"rate": [1] * 4 + [2] * 4, "seed": [0, 0, 1, 1] * 2, "step": [1, 2] * 4, "size": range(8)}
    )
    quoin.plot_series(table, by="rate", ax=ax)
    assert [list(line.get_ydata()) for line in ax.lines] == [[1, 2], [5, 6]]
    assert legend_of(ax) == ["rate = 1", "rate = 2"]
    assert ax.collections[0].get_paths()[0].get_extents().intervaly.tolist() == [0.2, 2.8]


def test_a_recorder_plots_a_line_for_each_group(farm, ax):
    recorder = quoin.Recorder(farm, by="Plant.kind", size=("Plant", "sum(Plant.size)"))
    farm.run(2)
    recorder.plot(ax=ax)
    assert [list(line.get_ydata()) for line in ax.lines] == [[11, 12], [22, 24]]
    assert legend_of(ax) == ["Plant.kind = fir", "Plant.kind = oak"]
