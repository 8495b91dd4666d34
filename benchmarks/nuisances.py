"""Null features tied to a weight, an exposure, censoring or a control.

python -m benchmarks.nuisances
"""

import argparse
import warnings
from collections.abc import Callable
from itertools import product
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


def counts(rng: np.random.Generator, rows: int, size: float, shape: float = 1e9) -> Scenario:
    frame = _features(rng, nuisance := rng.normal(size=rows))
    years = np.exp(0.8 * nuisance)
    claims = rng.poisson(
        0.2 * years * np.exp(_signal(frame, 7 * size)) * rng.gamma(shape, 1 / shape, rows)
    )
    target = {"name": "y", "type": "count", "exposure": "years"}
    return Scenario(frame.assign(years=years, y=claims), {"target": target})


def overdispersed(rng: np.random.Generator, rows: int, size: float) -> Scenario:
    return counts(rng, rows, size, shape=2)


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
    make.__name__: make for make in (weights, counts, overdispersed, survival, controls)
}


def kept(scenario: Scenario) -> set[str]:
    spec = scenario.spec | {"tests": ["association"]}
    return set(selectreport.analyze(spec, data=scenario.frame, jobs=1).selected) - {"age"}


def one_fit_each(scenario: Scenario) -> set[str]:
    """A Cox or quasi-Poisson fit of each feature, with Wald tests and Benjamini-Hochberg."""
    import statsmodels.api as sm
    from scipy.stats import chi2, false_discovery_control

    warnings.simplefilter("ignore")  # Importing statsmodels turns its warnings on.
    frame, p = scenario.frame, {}
    for name in frame.columns[:24]:
        x = pd.get_dummies(frame[[name]].fillna(0), drop_first=True).to_numpy(float)
        try:
            if "days" in frame:
                fit = sm.PHReg(frame["days"], x, frame["y"], ties="efron").fit(maxiter=8)
            else:
                terms, family = sm.add_constant(x, has_constant="add"), sm.families.Poisson()
                fit = sm.GLM(frame["y"], terms, family, exposure=frame["years"]).fit(scale="X2")
            own = slice(-x.shape[1], None)
            beta, covariance = np.asarray(fit.params)[own], np.asarray(fit.cov_params())[own, own]
            p[name] = np.nan_to_num(
                chi2.sf(beta @ np.linalg.solve(covariance, beta), len(beta)), nan=1
            )
        except np.linalg.LinAlgError, ValueError:  # A level without an event.
            p[name] = 1.0
    return {
        name for name, q in zip(p, false_discovery_control([*p.values()]), strict=True) if q <= 0.05
    }


def false_share(found: set[str], real: set[str]) -> float:
    return len(found - real) / max(len(found), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=60)
    parser.add_argument("--scenarios", nargs="+", default=list(SCENARIOS), choices=SCENARIOS)
    options, real = parser.parse_args(), set(REAL)
    warnings.simplefilter("ignore")

    def rates(found: list[set[str]]) -> list[float]:
        return np.mean([(false_share(f, real), len(f & real) / len(real)) for f in found], axis=0)

    print("| Target | Rows | FDR, all noise | FDR, mixed | Recall | One fit each: FDR | Recall |")
    for name, rows in product(options.scenarios, (400, 4000)):
        null, tables = (
            [
                SCENARIOS[name](np.random.default_rng([size, s]), rows, size)
                for s in range(options.tables)
            ]
            for size in (0, 1)
        )
        shares = [np.mean([bool(kept(table)) for table in null]), *rates([*map(kept, tables)])]
        # statsmodels' Cox fit takes minutes on a table of 4,000 rows with many levels.
        if name in ("counts", "overdispersed") or (name, rows) == ("survival", 400):
            shares.extend(rates([*map(one_fit_each, tables)]))
        print(f"| {name} | {rows:,} |", *(f"{share:.1%} |" for share in shares), flush=True)


if __name__ == "__main__":
    main()
