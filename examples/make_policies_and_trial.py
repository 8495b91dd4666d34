"""Writes data/policies.csv and data/trial.csv, both made up."""

from pathlib import Path

import numpy as np
import pandas as pd


def policies(rows=5000, seed=2):
    """Members stay insured for longer, so they have more claims but no higher claim rate."""
    rng = np.random.default_rng(seed)
    member = rng.random(rows) < 0.4
    years = np.where(member, rng.uniform(1.5, 3, rows), rng.uniform(0.1, 1.2, rows)).round(2)
    age, area = rng.integers(18, 80, rows), rng.integers(3, size=rows)
    power = rng.lognormal(4.4, 0.3, rows).round()
    rate = 0.09 * np.exp(0.9 * (age < 26) + 0.3 * area + 0.006 * (power - 85))
    return pd.DataFrame(
        {
            "years": years,
            "member": np.where(member, "yes", "no"),
            "driver_age": age,
            "area": np.array(["rural", "town", "city"])[area],
            "power_kw": power.astype(int),
            "colour": rng.choice(["black", "blue", "grey", "red", "white"], rows),
            "claims": rng.poisson(years * rate * rng.gamma(2, 0.5, rows)),
        }
    )


def trial(rows=600, seed=3):
    """One site follows its patients for longer, and walking speed only follows age."""
    rng = np.random.default_rng(seed)
    age, stage = rng.normal(64, 9, rows).round(), rng.choice(3, rows, p=[0.4, 0.35, 0.25])
    treated, early_site = rng.random((2, rows)) < 0.5
    albumin = rng.normal(40, 4, rows).round(1)
    hazard = np.exp(0.05 * (age - 64) + 0.55 * stage - 0.5 * treated - 0.07 * (albumin - 40))
    death = 1300 * (rng.exponential(size=rows) / hazard) ** 0.8
    end = np.where(early_site, rng.uniform(900, 1500, rows), rng.uniform(200, 700, rows))
    return pd.DataFrame(
        {
            "age": age.astype(int),
            "arm": np.where(treated, "treatment", "placebo"),
            "stage": np.array(["I", "II", "III"])[stage],
            "albumin": albumin,
            "walking_speed": (1.2 - 0.02 * (age - 64) + rng.normal(0, 0.12, rows)).round(2),
            "site": np.where(early_site, "north", "south"),
            "days": np.ceil(np.minimum(death, end)).astype(int),
            "died": (death <= end).astype(int),
        }
    )


if __name__ == "__main__":
    for make in (policies, trial):
        make().to_csv(Path(__file__).parent / "data" / f"{make.__name__}.csv", index=False)
