"""Results that the report's tests share. Each is analysed, and rendered, once."""

from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import selectreport
from selectreport.report import render
from tests.report.reading import AWKWARD_NAMES, Pdf, parse

SPECS = Path(__file__).parents[2] / "specs"


@pytest.fixture(scope="session")
def example():
    """The results of a spec in `specs/`, by name."""

    @cache
    def results(name):
        return selectreport.analyze(SPECS / f"{name}.yaml")

    return results


@pytest.fixture(scope="session")
def example_page(example):
    """The parsed HTML of a spec in `specs/`, by name."""
    return cache(lambda name: parse(render(example(name), "html")))


@pytest.fixture(scope="session")
def titanic(example):
    return example("titanic")


@pytest.fixture(scope="session")
def titanic_pdf(titanic):
    return Pdf(render(titanic, "pdf"))


@pytest.fixture(scope="session")
def small():
    """One signal and one noise column: the quickest report to render."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"signal": rng.normal(size=120), "noise": rng.normal(size=120)})
    frame["y"] = frame["signal"] + rng.normal(size=120)
    spec = {"target": "y", "tests": ["association"], "report": {"details": 0}}
    return selectreport.analyze(spec, data=frame)


@pytest.fixture(scope="session")
def awkward():
    """Names, levels and a title that are markup, formulas or very long."""
    rng = np.random.default_rng(1)
    y = rng.integers(2, size=200)
    frame = pd.DataFrame({name: y + rng.normal(size=200) for name in AWKWARD_NAMES})
    frame["level"] = np.array(["<script>x</script>", "</svg>&amp;"])[y ^ (rng.random(200) < 0.2)]
    frame["y"] = y
    title, report = '"}</style><b>title</b>', {"purpose": "<i>purpose</i>", "paper": "Letter"}
    spec = {"title": title, "target": "y", "tests": ["association"], "report": report}
    return selectreport.analyze(spec, data=frame)
