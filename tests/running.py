"""Short ways to run the product and to find things in its results."""

import subprocess
import sys

import numpy as np
import pandas as pd

import selectreport
from tests.public_data import ROOT

SPECS, EXAMPLES = ROOT / "specs", ROOT / "examples" / "data"


def analyze(columns, target="y", **spec):
    """`columns` is a frame, or a mapping of names to values."""
    return selectreport.analyze({"target": target, **spec}, data=pd.DataFrame(columns))


def feature(results, name="x"):
    return next(found for found in results.features if found.name == name)


def evidence(results, name="x", test=None):
    """One of a feature's tests; by default its main one."""
    return next(t for t in feature(results, name).tests if test in (None, t.test))


def pinned(test, x, y, x_type="infer", y_type="infer"):
    features = {"x": {"type": x_type, "test": test}}
    target = {"name": "y", "type": y_type}
    return evidence(analyze({"x": x, "y": y}, target, features=features, tests=["association"]))


def from_table(table):
    """Rows for a table of counts: x is its row and y its column."""
    table = np.asarray(table)
    x, y = (np.repeat(index.ravel(), table.ravel()) for index in np.indices(table.shape))
    return {"x": x.astype(np.int32), "y": y.astype(np.int32)}


def command(*arguments, cwd=None, env=None):
    """The command in a process of its own."""
    words = [sys.executable, "-m", "selectreport", *map(str, arguments)]
    return subprocess.run(words, cwd=cwd, env=env, capture_output=True, text=True, timeout=120)
