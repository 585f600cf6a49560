"""The figure that each model makes: its space at the end, beside its series.

It is shown in a window, or saved to the file that the command line names.
"""

import contextlib
import sys

import matplotlib.pyplot as plt


@contextlib.contextmanager
def figure(recorder, steps):
    """Runs the model, and gives its world with the axes on which to draw that."""
    recorder.world.run(steps)
    names = list(recorder.to_pandas().columns[1:])
    layout = [["space", name] for name in names]
    page, axes = plt.subplot_mosaic(layout, figsize=(9, 4.2), dpi=90, layout="constrained")
    for name in names:
        recorder.plot(name, ax=axes[name]).label_outer()
        axes[name].set_ylabel(name)
        axes[name].tick_params(labelleft=True)
    yield recorder.world, axes["space"]
    if len(sys.argv) > 1:
        page.savefig(sys.argv[1])
    else:
        plt.show()
