"""Pictures of a space and of a series, with matplotlib."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from quoin._base import name_of
from quoin._files import flatten
from quoin._support import suggestion
from quoin.errors import InvalidError, NotFoundError
from quoin.values import Component
from quoin.world import World

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.axes import Axes

Numbers = NDArray[np.float64]

_MOST_PIXELS = 4096 * 4096
_MOST_CATEGORIES = 20


def plot_space(
    world: World,
    position: Component,
    *,
    where: str = "",
    color: str | None = None,
    arrows: Component | None = None,
    cells: bool | None = None,
    fields: Sequence[str] = (),
    label: str = "",
    ax: Axes | None = None,
    **style: Any,
) -> Axes:
    """Draws entities where they are, and returns the axes, so that you can draw more on top.

    Args:
        position: The component with the coordinates.
        where: A filter, such as "Sheep Animal.energy > 2".
        color: A color, or a field such as "Animal.energy". Numbers get a color bar, and bools,
            enums and texts a legend.
        arrows: A component such as a velocity. Each entity is an arrow along its first two numbers.
        cells: Whether each entity fills its cell, or is a dot. By default whole numbers are cells.
        fields: The two coordinates. By default they are the space's, or the first two numbers.
        label: For the legend.
        style: Passed on to matplotlib's `scatter`, `quiver` or `imshow`.
    """
    from matplotlib.colors import is_color_like

    name = name_of(position)
    field = None if color is None or is_color_like(color) else color
    fetched = [
        name,
        *([name_of(arrows)] if arrows else []),
        *([field.split(".")[0]] if field else []),
    ]
    text = " ".join(dict.fromkeys(fetched)) + (f", {where}" if where else "")
    table = world.query(text).to_pandas()
    space_fields, lengths = world._spaces.get(name, ((), ()))
    at = _two_numbers(table, name, fields or space_fields[:2])
    table = table[np.isfinite(at.to_numpy(float)).all(axis=1)]
    x, y = (table[column].to_numpy(float) for column in at.columns)
    if lengths and not fields:
        x, y = (v % length if length else v for v, length in zip((x, y), lengths, strict=False))
    if cells is None:
        cells = arrows is None and all(dtype.kind in "iu" for dtype in at.dtypes)
    values = _column(table, field) if field else None
    way = _two_numbers(table, name_of(arrows), ()).to_numpy(float).T if arrows else None

    ax = _axes(ax)
    shades, colors, entries = _shade(ax, values, len(table), color, label)
    style = colors | style
    if way is not None:
        picture: Any = ax.quiver(x, y, *way, shades, **{"angles": "xy", "pivot": "middle", **style})
    elif cells and len(x) and (np.ptp(x) + 1) * (np.ptp(y) + 1) <= _MOST_PIXELS:
        picture = _fill_cells(ax, x, y, shades, style)
    else:
        size = np.clip(8000 / max(len(x), 1), 0.5, 24)
        picture = ax.scatter(x, y, c=shades, **{"s": size, "linewidths": 0, **style})

    for number, entry in enumerate(entries):
        ax.plot([], [], "s" if cells else "o", color=picture.to_rgba(number), label=entry)
    if entries:
        ax.legend(loc="upper center", bbox_to_anchor=(0.5, -0.07), ncols=3, frameon=False)
    elif field:
        ax.figure.colorbar(picture, ax=ax, label=label or field, shrink=0.8)
    for limit, length in zip(("xlim", "ylim"), lengths, strict=False):
        if length and not fields:
            ax.set(**{limit: (0, length)})
    ax.set_aspect("equal")
    return ax


def _axes(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    import matplotlib.pyplot as plt

    return plt.subplots(layout="constrained")[1]


def _column(table: pd.DataFrame, name: str) -> pd.Series[Any]:
    if name not in table.columns:
        hint = suggestion(name, [str(known) for known in table.columns], "there are")
        raise NotFoundError(f"there is no column {name!r} to plot{hint}")
    return table[name]


def _two_numbers(table: pd.DataFrame, component: str, fields: Sequence[str]) -> pd.DataFrame:
    names = [str(_column(table, f"{component}.{field}").name) for field in fields]
    if not names:
        numbers = table.select_dtypes("number").columns
        names = [name for name in numbers if name.startswith(f"{component}.")][:2]
    if len(names) != 2:
        raise InvalidError(f"a picture needs two numbers of {component}")
    return table[names]


def _shade(
    ax: Axes, values: pd.Series[Any] | None, count: int, color: str | None, label: str
) -> tuple[Numbers, dict[str, Any], list[str]]:
    """Gives a number for each entity, how those become colors, and the legend's entries."""
    import matplotlib as mpl
    from matplotlib.colors import ListedColormap

    if values is None:
        plain = color or f"C{len(ax.collections) + len(ax.images)}"
        return np.zeros(count), {"cmap": ListedColormap([plain])}, [label] if label else []
    if values.dtype.kind in "iuf":
        return values.to_numpy(float), {}, []
    groups = values.astype("category").cat
    kinds = [False, True] if values.dtype.kind == "b" else list(groups.categories)
    if len(kinds) > _MOST_CATEGORIES:
        raise InvalidError(f"{values.name} has {len(kinds)} values, too many to tell by color")
    codes = np.asarray(groups.set_categories(kinds).cat.codes, np.float64)
    palette = mpl.colormaps["tab10" if len(kinds) <= 10 else "tab20"]
    colors = ListedColormap([palette(number) for number in range(max(len(kinds), 1))])
    entries = [f"{label or values.name} = {kind}" for kind in kinds]
    return codes, {"cmap": colors, "clim": (-0.5, colors.N - 0.5)}, entries


def _fill_cells(ax: Axes, x: Numbers, y: Numbers, shades: Numbers, style: dict[str, Any]) -> Any:
    x, y = np.floor(x), np.floor(y)
    left, bottom = x.min(), y.min()
    image = np.full((int(np.ptp(y)) + 1, int(np.ptp(x)) + 1), np.nan)
    image[(y - bottom).astype(int), (x - left).astype(int)] = shades
    extent = (left - 0.5, x.max() + 0.5, bottom - 0.5, y.max() + 0.5)
    options: dict[str, Any] = {"origin": "lower", "interpolation": "nearest", **style}
    picture = ax.imshow(image, extent=extent, **options)
    # An image narrows the view to itself, which would hide what was drawn before.
    ax.set(xlim=ax.dataLim.intervalx, ylim=ax.dataLim.intervaly)
    return picture


def plot_series(
    table: pd.DataFrame,
    *columns: str,
    x: str = "step",
    by: str | Iterable[str] = (),
    ax: Axes | None = None,
) -> Axes:
    """Draws columns of a recorder's or a sweep's table as lines, and returns the axes.

    Where several rows have one `x`, as the seeds of a sweep do, the line is their mean, in a band
    that holds the middle 80% of them.

    Args:
        columns: By default all numbers; in a sweep's table, those after the seed.
        x: The column along the bottom.
        by: One or more columns, each of whose values gets a line of its own.
    """
    from matplotlib.ticker import MaxNLocator

    table = flatten(table)
    keys = [by] if isinstance(by, str) else list(by)
    names = list(columns) or _results_of(table, [x, "step", *keys])
    for name in (x, *keys, *names):
        _column(table, name)
    if not names:
        raise InvalidError("the table has no numbers to plot")

    ax = _axes(ax)
    groups: Any = table.groupby(keys, dropna=False, observed=True) if keys else [((), table)]
    for values, group in groups:
        setting = [f"{key} = {value}" for key, value in zip(keys, values, strict=True)]
        for name in names:
            parts = setting if len(names) == 1 and keys else [name, *setting]
            _draw_line(ax, group[x], group[name].astype(float), ", ".join(parts))
    ax.set_xlabel(x)
    if table[x].dtype.kind in "iu":
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    if len(names) == 1:
        ax.set_ylabel(names[0])
    if len(ax.lines) > 1:
        ax.legend()
    return ax


def _results_of(table: pd.DataFrame, others: list[str]) -> list[str]:
    names = list(table.columns)
    results = names[names.index("seed") + 1 :] if "seed" in names else names
    return [name for name in results if table[name].dtype.kind in "iufb" and name not in others]


def _draw_line(ax: Axes, x: pd.Series[Any], y: pd.Series[Any], label: str) -> None:
    points = y.groupby(x, observed=True)
    means = points.mean()
    (line,) = ax.plot(means.index, means, marker="o" if len(means) <= 15 else "", label=label)
    if len(means) < len(y):
        low, high = points.quantile(0.1), points.quantile(0.9)
        ax.fill_between(means.index, low, high, color=line.get_color(), alpha=0.2, linewidth=0)
