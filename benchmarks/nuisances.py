"""Null features tied to a weight, an exposure, censoring or a control.

python -m benchmarks.nuisances
"""

import argparse
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import expit

import selectreport

REAL = [f"real{i}" for i in range(8)]


class Scenario(NamedTuple):
    frame: pd.DataFrame
    spec: dict[str, Any]


def _features(rng: np.random.Generator, nuisance: np.ndarray) -> pd.DataFrame:
    """Eight independent numbers, and sixteen columns that follow the nuisance and nothing else."""
    n, columns = len(nuisance), {}
    for i, sign in enumerate((1, -1)):
        tied = sign * nuisance + rng.normal(size=(8, n))
        columns |= {
            f"number{i}": tied[0],
            f"skewed{i}": np.exp(tied[1]),
            f"flag{i}": tied[2] > 0,
            f"rare_flag{i}": tied[3] > 2.9,
            f"levels{i}": np.char.add("L", np.digitize(tied[4], [-1, 0, 1]).astype(str)),
            f"rare_levels{i}": np.char.add("L", np.round(2 * tied[5]).astype(int).astype(str)),
            f"gaps{i}": np.where(tied[6] > 1, np.nan, rng.normal(size=n)),
            f"zeros{i}": np.maximum(tied[7] - 1.5, 0),
        }
    return pd.DataFrame(columns | {name: rng.normal(size=n) for name in REAL})


def _signal(frame: pd.DataFrame, size: float) -> np.ndarray:
    """Each effect is of about the size that can just be found."""
    return frame[REAL].sum(axis=1).to_numpy() * size / len(frame) ** 0.5


def weights(rng: np.random.Generator, rows: int, size: float) -> Scenario:
    nuisance = rng.normal(size=4 * rows)
    frame = _features(rng, nuisance)
    frame["y"] = rng.random(len(frame)) < expit(-2.5 + _signal(frame, 18 * size))
    chance = np.where(frame["y"], 1, np.where(nuisance > 0, 0.08, 0.3))
    frame = frame.assign(w=1 / chance)[rng.random(len(frame)) < chance]
    return Scenario(frame, {"target": "y", "dataset": {"weight": "w"}})


def counts(rng: np.random.Generator, rows: int, size: float) -> Scenario:
    frame = _features(rng, nuisance := rng.normal(size=rows))
    years = np.exp(0.8 * nuisance)
    claims = rng.poisson(0.2 * years * np.exp(_signal(frame, 7 * size)) * rng.gamma(2, 0.5, rows))
    target = {"name": "y", "type": "count", "exposure": "years"}
    return Scenario(frame.assign(years=years, y=claims), {"target": target})


def survival(rng: np.random.Generator, rows: int, size: float) -> Scenario:
    frame = _features(rng, nuisance := rng.normal(size=rows))
    event = rng.weibull(1.3, rows) * np.exp(-_signal(frame, 4 * size))
    end = rng.exponential(np.exp(nuisance - 0.3))
    target = {"name": "y", "type": "survival", "duration": "days"}
    return Scenario(frame.assign(days=np.minimum(event, end), y=event <= end), {"target": target})


def controls(rng: np.random.Generator, rows: int, size: float) -> Scenario:
    frame = _features(rng, nuisance := rng.normal(size=rows))
    risk = -1.5 + 0.8 * nuisance + 0.3 * nuisance**2 + _signal(frame, 8 * size)
    frame = frame.assign(age=50 + 10 * nuisance, y=rng.random(rows) < expit(risk))
    return Scenario(frame, {"target": "y", "features": {"age": {"role": "control"}}})


SCENARIOS: dict[str, Callable[[np.random.Generator, int, float], Scenario]] = {
    make.__name__: make for make in (weights, counts, survival, controls)
}


def kept(scenario: Scenario) -> set[str]:
    spec = scenario.spec | {"tests": ["association"]}
    return set(selectreport.analyze(spec, data=scenario.frame, jobs=1).selected) - {"age"}


def one_fit_each(scenario: Scenario) -> set[str]:
    """A Cox or quasi-Poisson fit of each number, with Benjamini-Hochberg over all features."""
    import statsmodels.api as sm
    from scipy.stats import false_discovery_control

    frame, p = scenario.frame, {}
    for name in frame.columns[:24]:
        if frame[name].dtype.kind != "f":
            p[name] = 1.0
            continue
        x = frame[[name]].fillna(0).to_numpy()
        if "days" in frame:
            fit = sm.PHReg(frame["days"], x, frame["y"], ties="efron").fit()
        else:
            model = sm.GLM(
                frame["y"], sm.add_constant(x), sm.families.Poisson(), exposure=frame["years"]
            )
            fit = model.fit(scale="X2")
        p[name] = float(np.asarray(fit.pvalues)[-1])
    return {
        name for name, q in zip(p, false_discovery_control([*p.values()]), strict=True) if q <= 0.05
    }


def false_share(found: set[str], real: set[str]) -> float:
    return len(found - real) / max(len(found), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=60)
    parser.add_argument("--peer-tables", type=int, default=10)
    options, real = parser.parse_args(), set(REAL)
    warnings.simplefilter("ignore")
    print("| Scenario | Rows | FDR, all noise | FDR, mixed | Recall | Recall: ours, one fit each |")
    for name, make in SCENARIOS.items():
        for rows in (400, 4000):
            seeds = range(options.tables)
            null = [kept(make(np.random.default_rng([0, s]), rows, 0)) for s in seeds]
            tables = [make(np.random.default_rng([1, s]), rows, 1) for s in seeds]
            found = [kept(table) for table in tables]
            shares = [
                np.mean([false_share(f, set()) for f in null]),
                np.mean([false_share(f, real) for f in found]),
                np.mean([len(f & real) for f in found]) / len(real),
            ]
            paired = ""
            if make in (counts, survival):
                both = (
                    found[: options.peer_tables],
                    map(one_fit_each, tables[: options.peer_tables]),
                )
                paired = ", ".join(
                    f"{np.mean([len(f & real) for f in side]) / len(real):.1%}" for side in both
                )
            print(
                f"| {name} | {rows:,} |", *(f"{s:.1%} |" for s in shares), paired, "|", flush=True
            )


if __name__ == "__main__":
    main()
