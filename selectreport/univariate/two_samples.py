"""One feature in the development rows and in the validation rows, on the same bins."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selectreport.results import ComparedBin, Estimate, FeatureValidation, SampleFigures
from selectreport.results.psi import is_shift, psi
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.scorecard import Binning, gini, nameable_rows, weigh
from selectreport.stats.tails import Z95
from selectreport.wording import number

FADED_Z, TURNED_Z = 3.0, 2.58
"""Standard errors: under the development effect, and under none."""
FEWEST_ROWS = 10


class Binned(NamedTuple):
    codes: Ints
    target: Floats
    """A row for each of the target's series: one, or an indicator for each unordered class."""

    def means(self, size: int) -> Floats:
        rows = np.maximum(np.bincount(self.codes, minlength=size), 1)
        return np.array([np.bincount(self.codes, series, size) / rows for series in self.target])


def target_series(target: Column, *, ranks: bool) -> Floats:
    values = target.values
    if target.type == "binary":
        return np.array([values == target.positive], float)
    if target.type == "categorical":
        return np.array([values == level for level in range(len(target.levels))], float)
    if not ranks:
        return values[None]
    ordered = np.sort(values)
    both = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
    return both[None] / (2 * len(values))


def _correlation(
    sample: Binned, scores: Floats, design_effect: float
) -> tuple[float, float] | None:
    """With its standard error: the larger of the robust one and that under independence."""
    x, y = (v - v.mean(axis=1, keepdims=True) for v in (scores[:, sample.codes], sample.target))
    n, scale = len(sample.codes), math.sqrt(np.square(x).sum() * np.square(y).sum())
    if n < FEWEST_ROWS or scale < 1e-12 * n:
        return None
    products = (x * y).sum(axis=0) * n / scale
    variance = max(float(products.var()), 1 / len(y))
    return float(products.mean()), math.sqrt(variance * design_effect / n)


def _figures(
    sample: Binned, scores: Floats, effect: tuple[float, float] | None, *, binary: bool
) -> SampleFigures:
    found = SampleFigures()
    if effect:
        r, half = effect[0], Z95 * effect[1]
        found = SampleFigures(
            effect=Estimate(value=r, low=max(r - half, -1), high=min(r + half, 1))
        )
    if not binary or not np.ptp(sample.target) or len(sample.codes) < FEWEST_ROWS:
        return found
    cells = np.bincount(2 * sample.codes + sample.target[0].astype(int), None, 2 * scores.shape[1])
    table = cells.reshape(-1, 2)
    update = {"information_value": float(weigh(table)[0]), "gini": gini(table, scores[0])}
    return found.model_copy(update=update)


def _effect_faults(
    first: tuple[float, float], second: tuple[float, float], chance: float
) -> dict[str, str]:
    """The development effect is fitted to its own rows, so what chance gives is taken off."""
    (r, error), (later, later_error) = first, second
    fair = math.sqrt(max(r * r - chance, 0))
    figures = f"from {r:z.2f} to {later:z.2f}"
    if later < -TURNED_Z * later_error and fair > 0:
        return {"turns": f"Its effect turns in the validation rows, {figures}."}
    if later < fair / 2 and fair - later > FADED_Z * math.hypot(error, later_error):
        return {"fades": f"Its effect fades in the validation rows, {figures}."}
    return {}


def _bins(labels: list[str], samples: list[Binned], counts: Sequence[Ints]) -> list[ComparedBin]:
    fewest = nameable_rows(sum(len(sample.codes) for sample in samples))
    means = [sample.means(len(labels)) for sample in samples]
    return [
        ComparedBin(
            label=label,
            rows=[None if 0 < rows[i] < fewest else int(rows[i]) for rows in counts],
            means=[
                own[0, i] if rows[i] >= fewest and len(own) == 1 else None
                for own, rows in zip(means, counts, strict=True)
            ],
        )
        for i, label in enumerate(labels)
        if any(rows[i] for rows in counts)
    ]


def compare_samples(
    binning: Binning,
    columns: tuple[Column, Column],
    targets: tuple[Column, Column],
    design_effects: tuple[float, float],
) -> FeatureValidation:
    """`design_effects` are those of its association, and of its distribution."""
    labels = [*(slot.label for slot in binning.slots), "not seen in development"]
    codes, size = [binning.codes(column) % len(labels) for column in columns], len(labels)
    samples, unranked = (
        [Binned(own, target_series(y, ranks=ranks)) for own, y in zip(codes, targets, strict=True)]
        for ranks in (True, False)
    )
    scores, counts = samples[0].means(size), [np.bincount(own, minlength=size) for own in codes]
    scores[:, -1] = samples[0].target.mean(axis=1)
    first, second = (_correlation(sample, scores, design_effects[0]) for sample in samples)
    chance = binning.chance_df * design_effects[0] / len(codes[0])
    faults = _effect_faults(first, second, chance) if first and second else {}
    index = psi(*(rows[counts[0] + counts[1] > 0].tolist() for rows in counts))
    if is_shift(index, size - 1, *(len(own) / design_effects[1] for own in codes)):
        faults["shifts"] = (
            f"Its distribution shifts in the validation rows (PSI {number(index, 2)})."
        )
    binary = targets[0].type == "binary"
    return FeatureValidation(
        development=_figures(samples[0], scores, first, binary=binary),
        validation=_figures(samples[1], scores, second, binary=binary),
        psi=index,
        bins=_bins(labels, unranked, counts),
        faults=faults,
    )
