"""The two sides of each model, behind one pair of calls."""

import importlib
import sys
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "models"
TWINS = Path(__file__).resolve().parent / "twins"
MODELS = ("flocking", "forest_fire", "schelling", "wolf_sheep")


def load(side, name):
    """Imports a model. Returns a function that builds it, and gives its `step` and its `table`."""
    if side == "quoin":
        if str(EXAMPLES) not in sys.path:
            sys.path.append(str(EXAMPLES))
        function = getattr(importlib.import_module(name), name)

        def build(**settings):
            recorder = function(**settings)
            return recorder.world.step, lambda: recorder.to_pandas().drop(columns="step")

    else:
        twin = getattr(importlib.import_module(f"twins.{name}"), name.title().replace("_", ""))

        def build(**settings):
            model = twin(**settings)
            return model.step, model.datacollector.get_model_vars_dataframe

    return build
