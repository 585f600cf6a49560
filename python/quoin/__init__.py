"""Agent-based models on an entity component system, with NumPy arrays over its memory.

world = quoin.World(seed=1)
world.component("Position", "x: f32, y: f32")
world.spawn_many(1000, Position={"x": np.arange(1000)})

@world.system("mut Position")
def drift(query, dt):
    for batch in query.batches():
        batch["Position"]["y"] += dt

world.run(100)
table = world.query("Position").to_pandas()
"""

from quoin._arrays import positions
from quoin._callbacks import Event
from quoin._files import save_table
from quoin._native import version as __version__
from quoin._pictures import plot_series, plot_space
from quoin._recorder import Recorder
from quoin._relations import Links
from quoin._state import Checkpoint, Prefab, Scene
from quoin._sweep import RunError, sweep
from quoin._systems import Clock
from quoin.batch import Batch, Columns
from quoin.cluster import Cluster
from quoin.errors import (
    ClosedError,
    ConflictError,
    CycleError,
    DeadEntityError,
    Error,
    FileError,
    InvalidError,
    LimitError,
    LostDataWarning,
    LostWriteWarning,
    NotFoundError,
    OutOfMemoryError,
    ReadOnlyError,
    StaleBatchError,
    StateError,
    UnknownFieldError,
    WrongTypeError,
)
from quoin.grid import Grid
from quoin.inspector import Inspector
from quoin.pairs import Pairs
from quoin.query import Query
from quoin.ref import Ref
from quoin.values import Entity, Length, Record, f32, f64, i8, i16, i32, i64, u8, u16, u32, u64
from quoin.world import Stats, World

__all__ = [
    "Batch",
    "Checkpoint",
    "Clock",
    "ClosedError",
    "Cluster",
    "Columns",
    "ConflictError",
    "CycleError",
    "DeadEntityError",
    "Entity",
    "Error",
    "Event",
    "FileError",
    "Grid",
    "Inspector",
    "InvalidError",
    "Length",
    "LimitError",
    "Links",
    "LostDataWarning",
    "LostWriteWarning",
    "NotFoundError",
    "OutOfMemoryError",
    "Pairs",
    "Prefab",
    "Query",
    "ReadOnlyError",
    "Record",
    "Recorder",
    "Ref",
    "RunError",
    "Scene",
    "StaleBatchError",
    "StateError",
    "Stats",
    "UnknownFieldError",
    "World",
    "WrongTypeError",
    "__version__",
    "f32",
    "f64",
    "i8",
    "i16",
    "i32",
    "i64",
    "plot_series",
    "plot_space",
    "positions",
    "save_table",
    "sweep",
    "u8",
    "u16",
    "u32",
    "u64",
]
