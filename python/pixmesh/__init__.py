"""A cycle-level simulator for a SIMD mesh, on NumPy arrays.

    turned = pixmesh.run("warp", photo, rotate=35, mesh=(64, 64), machine="mpp")
    turned.image                        # an array
    turned.report["cycles"]["total"]    # the command's JSON report

`Job` takes video frame by frame, `sweep` runs every combination of some settings, and `view` shows
the data moving. `pixmesh.help("warp")` prints a program's parameters.
"""

from . import _catalogue, _library
from ._catalogue import Description, Parameter, kernels, machines
from ._errors import Error, Note
from ._images import read, write
from ._job import Job, describe, help, run
from ._programs import Source
from ._result import Result
from ._sweep import sweep
from ._view import View, view

__all__ = [
    "Description",
    "Error",
    "Job",
    "Note",
    "Parameter",
    "Result",
    "Source",
    "View",
    "describe",
    "help",
    "kernels",
    "machines",
    "read",
    "run",
    "sweep",
    "view",
    "write",
]
__version__: str = _library.decode(_library.px.version())

__doc__ = f"{__doc__ or ''}\n{_catalogue.overview()}\n"

# Tracebacks and pickles name these as users know them.
for _name in __all__:
    globals()[_name].__module__ = __name__
