"""Writes data/credit.csv: made-up loans with planted faults for the report to find."""

from pathlib import Path

import numpy as np
import pandas as pd


def loans(rows=6000, seed=1):
    rng = np.random.default_rng(seed)
    day = np.sort(rng.integers(0, 1096, rows))
    late = day / day.max()
    income = np.exp(rng.normal(10.6, 0.5, rows))
    grade = rng.choice(5, rows, p=[0.2, 0.3, 0.25, 0.15, 0.1])
    age = np.clip(rng.normal(45, 12, rows), 18, 72).round()
    utilisation = rng.beta(2, 3, rows)
    no_record = rng.random(rows) < 0.15
    fixed_rate, rates_rose = rng.integers(2, size=(2, rows))
    partner_score = rng.normal(size=rows)
    risk = (
        -2.7
        + 0.45 * grade
        - 0.9 * (np.log(income) - 10.6)
        + 2.2 * (utilisation - 0.4)
        + 0.4 * ((age - 45) / 12) ** 2  # a U shape
        + 1.0 * no_record  # informative gaps
        + 0.8 * (2 * (fixed_rate == rates_rose) - 1)  # an interaction, and no effect of either
        - 1.3 * partner_score * (1 - late) ** 2  # an effect that fades
    )
    default = rng.random(rows) < 1 / (1 + np.exp(-risk))
    return pd.DataFrame(
        {
            "loan_id": np.arange(100001, 100001 + rows),
            "opened_on": np.datetime64("2023-01-01") + day.astype("m8[D]"),
            "grade": np.array(list("ABCDE"))[grade],
            "income": income.round(-1).astype(int),
            "monthly_income": (income / 12 * rng.normal(1, 0.04, rows))
            .round()
            .astype(int),  # a twin
            "utilisation": utilisation.round(3),
            "age": age.astype(int),
            "months_on_record": pd.Series(rng.integers(6, 240, rows), dtype="Int64").mask(
                no_record
            ),
            "fixed_rate": np.where(fixed_rate, "yes", "no"),
            "rates_rose": np.where(rates_rose, "yes", "no"),
            "partner_score": (600 + 60 * partner_score + 70 * late).round().astype(int),  # drifts
            "collection_calls": default * (1 + rng.poisson(4, rows)),  # a leak
            "channel": rng.choice(["branch", "broker", "web"], rows),
            "region": rng.choice([f"R{n:02}" for n in range(1, 13)], rows),
            "currency": "EUR",
            "default": np.where(default, "yes", "no"),
        }
    )


if __name__ == "__main__":
    loans().to_csv(Path(__file__).parent / "data" / "credit.csv", index=False)
