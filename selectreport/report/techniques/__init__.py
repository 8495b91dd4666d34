"""Each technique's part of the report. A module here feeds the template of the same name.

A module has `part(results, limits)`, which gives the template's variables, or nothing if there is
nothing to show. It may set `TITLE`, and `figure` to write its statistic in the matrix of verdicts.
"""

import pkgutil
from importlib import import_module

PARTS = {
    found.name: import_module(f"{__name__}.{found.name}")
    for found in pkgutil.iter_modules(__path__)
}
