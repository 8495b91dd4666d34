"""Tables that mislead a plain test, each with a known answer: python -m benchmarks.hard_cases"""

import argparse
import warnings

import numpy as np
import pandas as pd
from scipy.signal import lfilter

import selectreport

Generator = np.random.Generator


def noise(rng: Generator, rows: int, columns: int = 10) -> pd.DataFrame:
    return pd.DataFrame(rng.normal(size=(rows, columns)).round(4)).add_prefix("noise")


def _mixed(frame: pd.DataFrame) -> pd.DataFrame:
    """Some of the columns as categories, flags and counts."""
    return frame.assign(
        noise0=np.array(list("abcd"))[np.digitize(frame["noise0"], [-1, 0, 1])],
        noise1=frame["noise1"] > 0.5,
        noise2=np.exp(frame["noise2"] / 2).round(),
    )


def stray_row(rng: Generator) -> pd.DataFrame:
    frame = noise(rng, 500).assign(y=rng.choice(["yes", "no"], 500))
    frame.loc[250] = [np.nan] * 10 + ["unknown"]
    return frame


def stray_levels(rng: Generator) -> pd.DataFrame:
    frame = pd.DataFrame(rng.choice(list("abc"), (1000, 10))).add_prefix("noise")
    frame.loc[:1] = "n/k"
    return frame.assign(y=np.arange(1000) < 20)


def oversampled(rng: Generator) -> pd.DataFrame:
    frame = _mixed(noise(rng, 1000)).assign(y=rng.random(1000) < 0.05)
    copies = frame[frame["y"]].sample(900, replace=True, random_state=rng)
    return pd.concat([frame[~frame["y"]], copies]).assign(row=lambda f: np.arange(len(f)))


def joined(rng: Generator) -> pd.DataFrame:
    frame = _mixed(noise(rng, 300)).assign(y=rng.random(300) < 0.3)
    frame = frame.loc[frame.index.repeat(rng.geometric(0.2, 300))]
    return frame.assign(noise9=rng.normal(size=len(frame)))


def _subjects(rng: Generator, subject: np.ndarray, wobble: float) -> pd.DataFrame:
    own = noise(rng, subject.max() + 1, 11).iloc[subject].reset_index(drop=True)
    return (own + wobble * noise(rng, len(subject), 11)).rename(columns={"noise10": "y"})


def firms(rng: Generator) -> pd.DataFrame:
    firm, year = np.divmod(np.arange(220), 20)
    return _subjects(rng, firm, 0.4).assign(
        firm=np.char.add("F", firm.astype(str)), year=2000 + year
    )


def visits(rng: Generator) -> pd.DataFrame:
    patient = np.repeat(np.arange(120), rng.integers(2, 10, 120))
    frame = _mixed(_subjects(rng, patient, 0.6))
    return frame.assign(y=frame["y"] > 0.3, patient=1000 + patient)


def walks_by_date(rng: Generator) -> pd.DataFrame:
    frame = noise(rng, 300).cumsum().assign(y=rng.normal(size=300).cumsum())
    return frame.assign(day=pd.date_range("2020", periods=300))


def walks_by_year(rng: Generator) -> pd.DataFrame:
    return noise(rng, 80).cumsum().assign(y=rng.normal(size=80).cumsum(), year=1940 + np.arange(80))


def drift_by_date(rng: Generator) -> pd.DataFrame:
    frame = noise(rng, 1000, 11).apply(lambda steps: lfilter([1], [1, -0.9], steps))
    y = frame.pop("noise10") > 0
    return frame.assign(y=y, day=pd.date_range("2020", periods=1000))


NOISE_ONLY = [
    stray_row,
    stray_levels,
    oversampled,
    joined,
    firms,
    visits,
    walks_by_date,
    walks_by_year,
    drift_by_date,
]


def _after(rng: Generator, y: np.ndarray, share: float) -> np.ndarray:
    return y & (rng.random(len(y)) < share)


LEAKS = {
    "amount after the event": lambda rng, y: _after(rng, y, 0.6) * rng.lognormal(7, 1, len(y)),
    "date after the event": lambda rng, y: pd.Series(
        pd.Timestamp("2024") + pd.to_timedelta(rng.integers(700, size=len(y)), "D")
    ).where(_after(rng, y, 0.5)),
    "case number after the event": lambda rng, y: np.where(
        y, np.char.add("c", np.arange(len(y)).astype(str)), None
    ),
    "status": lambda rng, y: np.where(
        _after(rng, y, 0.8),
        rng.choice(["sold", "written off"], len(y)),
        rng.choice(["open", "paid"], len(y)),
    ),
    "signed amount after the event": lambda rng, y: _after(rng, y, 0.3) * rng.normal(size=len(y)),
    "target with 1% errors": lambda rng, y: y ^ (rng.random(len(y)) < 0.01),
    "target with 2% errors": lambda rng, y: y ^ (rng.random(len(y)) < 0.02),
}


def leaking(rng: Generator, kind: str) -> pd.DataFrame:
    y = rng.random(2000) < rng.choice([0.04, 0.1, 0.4])
    return noise(rng, 2000, 3).assign(y=y, real=rng.normal(size=2000) + y, x=LEAKS[kind](rng, y))


def _shaped(rng: Generator, x: object, mean: np.ndarray) -> pd.DataFrame:
    return noise(rng, len(mean)).assign(x=x, y=mean + rng.normal(size=len(mean)))


def top_percent(rng: Generator) -> pd.DataFrame:
    return _shaped(rng, x := rng.normal(size=2000), 8.0 * (x > 2.33))


def narrow_band(rng: Generator) -> pd.DataFrame:
    x = rng.random(2000)
    return noise(rng, 2000).assign(
        x=x, y=rng.random(2000) < np.where(abs(x - 0.63) < 0.01, 0.9, 0.1)
    )


def mean_not_median(rng: Generator) -> pd.DataFrame:
    x = rng.integers(2, size=2000)
    y = rng.lognormal(0, 0.5, 2000)
    return noise(rng, 2000).assign(x=x, y=y * np.where(x * y > 2.3, 20, 1))


def target_spread(rng: Generator) -> pd.DataFrame:
    x = rng.normal(size=2000)
    return noise(rng, 2000).assign(x=x, y=rng.normal(size=2000) * np.exp(0.4 * x))


def weekday(rng: Generator) -> pd.DataFrame:
    x = pd.Timestamp("2023") + pd.to_timedelta(rng.integers(700 * 24, size=2000), "h")
    return _shaped(rng, x, 1.0 * np.asarray(x.day_of_week > 4))


def postcodes(rng: Generator) -> pd.DataFrame:
    code = rng.integers(100, size=2000)
    return _shaped(rng, rng.choice(90_000, 100, replace=False)[code], rng.normal(size=100)[code])


def long_tail(rng: Generator) -> pd.DataFrame:
    code = np.where(rng.random(2000) < 0.4, rng.integers(8, size=2000), 8 + np.arange(2000))
    return _shaped(rng, np.char.add("e", code.astype(str)), rng.normal(size=2008)[code])


def class_codes(rng: Generator) -> pd.DataFrame:
    y = rng.integers(26, size=2000)
    return noise(rng, 2000).assign(x=y % 2 + rng.normal(size=2000), y=y)


def product(rng: Generator) -> pd.DataFrame:
    x, z = rng.normal(size=(2, 2000))
    return _shaped(rng, x, x * z).assign(z=z)


def crossed_categories(rng: Generator) -> pd.DataFrame:
    x, z = rng.integers(3, size=(2, 2000))
    y = np.where(rng.random(2000) < 0.5, (x + z) % 3, rng.integers(3, size=2000))
    return noise(rng, 2000).assign(
        **{n: np.array(list("abc"))[v] for n, v in zip("xzy", (x, z, y), strict=True)}
    )


LARGE_EFFECTS = [
    top_percent,
    narrow_band,
    mean_not_median,
    target_spread,
    weekday,
    postcodes,
    long_tail,
    class_codes,
    product,
    crossed_categories,
]


def related_walks(rng: Generator) -> pd.DataFrame:
    real = pd.DataFrame(rng.normal(size=(300, 5)).cumsum(axis=0)).add_prefix("real")
    y = 0.3 * real.sum(axis=1) + rng.normal(size=300).cumsum()
    return real.join(noise(rng, 300).cumsum()).assign(y=y, t=np.arange(300))


def madelon(rng: Generator) -> pd.DataFrame:
    """Clusters at the corners of a 5-cube, labelled at random, with 15 mixes and 480 of noise."""
    corner = rng.integers(32, size=2000)
    axes = 2 * (corner[:, None] >> np.arange(5) & 1) - 1 + rng.normal(0, 0.6, (2000, 5))
    real = pd.DataFrame(np.c_[axes, axes @ rng.uniform(-1, 1, (5, 15))]).add_prefix("real")
    return real.join(noise(rng, 2000, 480)).assign(y=rng.permutation(32)[corner] % 2)


def run(frame: pd.DataFrame, **spec: object) -> selectreport.Results:
    """The tests that only inform are left out; they change no decision."""
    return selectreport.analyze({"target": "y", "tests": ["association"], **spec}, frame, jobs=1)


def noise_kept(results: selectreport.Results) -> int:
    return sum(name.startswith("noise") for name in results.selected)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=20)
    parser.add_argument("--seed", type=int, default=100)
    options = parser.parse_args()
    warnings.simplefilter("ignore")

    def generators() -> list[Generator]:
        return [np.random.default_rng(options.seed + index) for index in range(options.tables)]

    for make in NOISE_ONLY:
        kept = np.mean([noise_kept(run(make(rng))) for rng in generators()])
        print(f"{make.__name__:32} {kept:.2f} of 10 noise columns kept")
    for kind in LEAKS:
        held = sum("x" not in run(leaking(rng, kind)).selected for rng in generators())
        print(f"{kind:32} held back in {held} of {options.tables}")
    for make in LARGE_EFFECTS:
        found = [run(make(rng)) for rng in generators()]
        kept, false = sum("x" in r.selected for r in found), np.mean([*map(noise_kept, found)])
        print(
            f"{make.__name__:32} kept in {kept} of {options.tables}, with {false:.2f} noise columns"
        )
    for make, spec in ((related_walks, {"dataset": {"time": "t"}}), (madelon, {})):
        found = [run(make(rng), **spec) for rng in generators()]
        false = np.mean([*map(noise_kept, found)])
        real = np.mean([len(results.selected) for results in found]) - false
        print(f"{make.__name__:32} {real:.2f} real and {false:.2f} noise columns kept")


if __name__ == "__main__":
    main()
