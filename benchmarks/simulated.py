"""Seeded tables in which it is known which features are related to the target."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.special import ndtr

Generator = np.random.Generator
Shape = Callable[[np.ndarray, Generator], np.ndarray]


def _labels(codes: np.ndarray) -> np.ndarray:
    return np.char.add("level", codes.astype(str))


def _bins(z: np.ndarray, levels: int, rng: Generator) -> np.ndarray:
    return _labels(rng.permutation(levels)[np.minimum(ndtr(z) * levels, levels - 1).astype(int)])


def _many(z: np.ndarray, rng: Generator, most: int) -> np.ndarray:
    return _bins(z, min(most, len(z) // 5), rng)


def _signs(z: np.ndarray, rng: Generator) -> np.ndarray:
    return rng.choice([-1, 1], len(z))


def _rare_levels(z: np.ndarray, rng: Generator) -> np.ndarray:
    return _labels(np.digitize(ndtr(z), [0.6, 0.85, 0.95, 0.98, 0.99, 0.995, 0.998]))


def _outliers(z: np.ndarray, rng: Generator) -> np.ndarray:
    return z + (rng.random(len(z)) < 0.03) * rng.normal(0, 30, len(z))


# Each shape turns a standard normal series into a column, so one series can carry a signal, a
# group's effect or a drift into any of them.
TARGETS: dict[str, Shape] = {
    "balanced": lambda z, _: (z > 0).astype(int),
    "3% positives": lambda z, _: (z >= np.sort(z)[-max(2, round(0.03 * len(z)))]).astype(int),
    "multiclass": lambda z, _: _labels(np.digitize(z, [-0.25, 0.5, 1.3])),
    "skewed": lambda z, _: np.exp(z),
    "counts": lambda z, _: np.floor(-2.5 * np.log1p(-np.minimum(ndtr(z), 1 - 1e-12))),
}
NOISE: dict[str, Shape] = {
    "normal": lambda z, _: z,
    "lognormal": lambda z, _: np.exp(1.5 * z),
    "heavy-tailed": lambda z, rng: z / np.sqrt(rng.chisquare(2, len(z)) / 2),
    "mostly zero": lambda z, _: np.where(z > 2.05, np.exp(z), 0),
    "rare flag": lambda z, _: (z > 2.33).astype(int),
    "rare levels": _rare_levels,
    "many levels": lambda z, rng: _many(z, rng, 200),
    "gaps": lambda z, rng: np.where(rng.random(len(z)) < 0.3, np.nan, z),
}
SIGNALS: dict[str, Shape] = {
    "linear": lambda z, _: z,
    "monotone": lambda z, _: np.exp(2 * z),
    "outliers": _outliers,
    "U shape": lambda z, rng: _signs(z, rng) * ndtr(z),
    "spread": lambda z, rng: rng.normal(size=len(z)) * np.exp(z),
    "missingness": lambda z, rng: np.where(z > 0.5, np.nan, rng.normal(size=len(z))),
    "categorical": lambda z, rng: _bins(z, 5, rng),
    "many-level": lambda z, rng: _many(z, rng, 40),
}
BOOST = {"U shape": 1.25, "spread": 1.9, "missingness": 1.35, "categorical": 1.2, "many-level": 1.6}
"""Makes up for what a shape loses of its series, so that every kind is about as hard to find."""
TARGET_BOOST = {"balanced": 1.25, "3% positives": 2.5, "multiclass": 1.25}
EACH_NOISE, EACH_SIGNAL = 4, 2


class Table(NamedTuple):
    frame: pd.DataFrame
    signals: set[str]
    spec: dict


def related(z: np.ndarray, own: np.ndarray, correlation: float) -> np.ndarray:
    return correlation * z + (1 - correlation**2) ** 0.5 * own


def _series(structure: str, rows: int, rng: Generator) -> tuple[Callable[[], np.ndarray], dict]:
    """A source of standard normal series with this dependence, and the column that names it."""
    if structure == "clustered":
        group = rng.integers(max(rows // 15, 10), size=rows)

        def clustered() -> np.ndarray:
            effects = rng.normal(size=group.max() + 1)[group]
            return related(effects, rng.normal(size=rows), rng.uniform(0.4, 0.95))

        return clustered, {"group": group}
    if structure in ("drifting", "random walks"):

        def drifting() -> np.ndarray:
            memory = rng.choice([0.8, 0.95, 0.98]) if structure == "drifting" else 1
            walk = lfilter([1], [1, -memory], rng.normal(size=rows + 200))[200:]
            return related((walk - walk.mean()) / walk.std(), rng.normal(size=rows), 0.9)

        return drifting, {"time": np.arange(rows)}
    return lambda: rng.normal(size=rows), {}


def table(target: str, rows: int, mix: str, structure: str, seed: int) -> Table:
    """`mix` is noise, mixed or linear. A signal is 3 to 5.5 standard errors from none."""
    rng = np.random.default_rng([seed, rows, *f"{target}{mix}{structure}".encode()])
    series, keys = _series(structure, rows, rng)
    z = series()
    columns = {
        f"{kind} noise {copy}": shape(series(), rng)
        for kind, shape in NOISE.items()
        for copy in range(1 if kind == "many levels" else EACH_NOISE)
    }
    kinds = {"noise": [], "mixed": list(SIGNALS), "linear": ["linear"] * len(SIGNALS)}[mix]
    signals = {}
    for index, kind in enumerate(kinds * EACH_SIGNAL):
        size = rng.uniform(3, 5.5) * BOOST.get(kind, 1) * TARGET_BOOST.get(target, 1)
        correlation = np.tanh(size * (2.5 if keys else 1) / rows**0.5)
        signals[f"{kind} {index}"] = SIGNALS[kind](related(z, series(), correlation), rng)
    frame = pd.DataFrame(columns | signals | keys | {"y": TARGETS[target](z, rng)})
    kind = "numeric" if target in ("skewed", "counts") else "infer"
    spec = {"target": {"name": "y", "type": kind}, "dataset": {key: key for key in keys}}
    return Table(frame, set(signals), spec)
