"""Simulated tables with weights, counts, survival or controls."""

import numpy as np

from benchmarks import nuisances
from tests.running import analyze, feature

SURVIVAL = {"name": "y", "type": "survival", "duration": "days"}


COUNT = {"name": "y", "type": "count", "exposure": "years"}


def table(kind, rows=600, size=2, seed=0):
    return nuisances.SCENARIOS[kind](np.random.default_rng(seed), rows, size)


CONTROL = {"role": "control"}


def figures(results):
    return [v for f in results.features for v in (f.log10_p, f.strength)]


def p_of_x(frame, target="y", **spec):
    return feature(analyze(frame, target, tests=["association"], **spec)).p_value
