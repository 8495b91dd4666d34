"""How often 95% intervals hold the true value: python -m benchmarks.coverage

The true value is the same test's estimate on 400,000 rows from the same source.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from itertools import product

import numpy as np
import pandas as pd

import selectreport
from benchmarks.simulated import NOISE, SIGNALS, TARGETS, related
from selectreport.results import Feature

SHAPES = {kind: SIGNALS[kind] for kind in ("linear", "monotone", "U shape", "missingness")} | {
    "flag": lambda z, _: (z > 0.8).astype(int),
    "mostly zero": lambda z, _: np.maximum(z - 1.3, 0),
    "5 levels": SIGNALS["categorical"],
    "rare levels": NOISE["rare levels"],
}
OUTCOMES = TARGETS | {"normal": lambda z, _: z}
POPULATION, COLUMNS = 400_000, 5


def measure(
    target: str, shape: str, correlation: float, rows: int, seed: int, test: str = ""
) -> list[Feature]:
    rng = np.random.default_rng([seed, rows, *f"{target}{shape}{correlation}".encode()])
    z = rng.normal(size=rows)
    columns = {
        f"x{index}": SHAPES[shape](related(z, rng.normal(size=rows), correlation), rng)
        for index in range(1 if test else COLUMNS)
    }
    spec = {
        "target": {"name": "y", "type": "numeric" if target == "counts" else "infer"},
        "features": {
            "x*": {"type": "numeric" if shape == "mostly zero" else "infer", "test": test or None}
        },
        "tests": ["association"],
    }
    frame = pd.DataFrame(columns | {"y": OUTCOMES[target](z, rng)})
    return selectreport.analyze(spec, frame, jobs=1).features


def cover(target: str, shape: str, correlation: float, tables: int) -> list[dict]:
    truth = cache(lambda test: measure(target, shape, correlation, POPULATION, 0, test)[0])
    found = []
    for rows, seed in product((50, 300, 2_000), range(tables)):
        for feature in measure(target, shape, correlation, rows, seed):
            main = feature.tests[0] if feature.tests else None
            if not main or not main.effect or main.test == "missingness":
                continue
            true = truth(main.test)
            none = 1.0 if main.effect.name == "odds_ratio" else 0.0
            effect = true.tests[0].effect.value if correlation and shape != "missingness" else none
            strength = true.strength if correlation else 0.0
            about = {"target": target, "shape": shape, "correlation": correlation, "rows": rows}
            found += [
                about
                | {
                    "interval": main.effect.name,
                    "covered": main.effect.low <= effect <= main.effect.high,
                },
                about
                | {
                    "interval": "strength",
                    "covered": feature.strength_low <= strength <= feature.strength_high,
                },
            ]
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=40, help="for each scenario")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--csv", help="a file for every interval's outcome")
    options = parser.parse_args()
    work = product(OUTCOMES, SHAPES, (0, 0.25, 0.6), [options.tables])
    with ProcessPoolExecutor(options.jobs) as pool:
        found = pd.DataFrame(
            [r for rows in pool.map(cover, *zip(*work, strict=True)) for r in rows]
        )
    if options.csv:
        found.to_csv(options.csv, index=False)
    for key in ("rows", "correlation", "target"):
        table = found.pivot_table("covered", "interval", key, margins=True)
        print(table.to_string(float_format="{:.1%}".format, na_rep=""), end="\n\n")


if __name__ == "__main__":
    main()
