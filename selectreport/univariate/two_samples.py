"""One feature in the development rows and in the validation rows, on the same bins."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from selectreport.results import ComparedBin, Estimate, FeatureValidation, SampleFigures
from selectreport.results.psi import is_shift, psi
from selectreport.stats.column import Column, Floats, Ints, kish, rows_worth
from selectreport.stats.disclosure import fewest_shown
from selectreport.stats.scorecard import Binning, class_table, gini, weigh
from selectreport.stats.tails import Z95
from selectreport.wording import number

FADED_Z, TURNED_Z = 3.0, 2.58
"""Standard errors: under the development effect, and under none."""
FEWEST_ROWS = 10


def ranks_of(values: Floats) -> Floats:
    """Midranks, from 0 to 1."""
    ordered = np.sort(values)
    both = np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")
    return np.asarray(both / (2 * len(values)), float)


class Binned(NamedTuple):
    codes: Ints
    target: Floats
    """A row for each of the target's series: one, or an indicator for each unordered class."""
    weight: Floats
    over: Floats
    """Each row's exposure or duration, or 1."""

    @classmethod
    def of(cls, codes: Ints, target: Column, *, ranks: bool) -> Binned:
        values, extras, ones = target.values, target.extras, np.ones(len(codes))
        if target.type == "binary":
            series = [values == target.positive]
        elif target.type == "categorical":
            series = [values == level for level in range(len(target.levels))]
        else:
            series = [ranks_of(values) if ranks and target.exposure is None else values]
        over = extras.get("exposure", extras.get("duration", ones))
        return cls(codes, np.array(series, float), extras.get("weight", ones), over)

    def mass(self, size: int) -> Floats:
        return np.asarray(np.bincount(self.codes, self.weight, size), float)

    def means(self, size: int) -> Floats:
        total = np.bincount(self.codes, self.weight * self.over, size)
        sums = np.array([np.bincount(self.codes, self.weight * y, size) for y in self.target])
        return np.where(total > 0, sums / np.where(total > 0, total, 1), self.overall)

    @property
    def overall(self) -> Floats:
        return (self.target @ self.weight)[:, None] / (self.weight @ self.over or 1.0)

    @property
    def residuals(self) -> Floats:
        return self.target - self.overall * self.over

    @property
    def worth(self) -> float:
        return rows_worth(self.weight, self.residuals)

    @property
    def spread(self) -> float:
        return math.sqrt((np.square(self.residuals) @ self.weight).sum() / self.weight.sum())


def _correlation(
    sample: Binned, scores: Floats, design_effect: float
) -> tuple[float, float] | None:
    """With its standard error: the larger of the robust one and that under independence."""
    x, y, share = scores[:, sample.codes], sample.residuals, sample.weight / sample.weight.sum()
    x = x - (x @ share)[:, None]
    scale = math.sqrt((np.square(x) @ share).sum()) * sample.spread
    if len(share) < FEWEST_ROWS or scale <= 1e-12 * np.abs(scores).max():
        return None
    products = (x * y).sum(axis=0) / scale
    r = float(products @ share)
    robust = float(np.square(share * (products - r)).sum())
    return r, math.sqrt(max(robust, 1 / len(y) / sample.worth) * design_effect)


def _figures(
    sample: Binned, scores: Floats, effect: tuple[float, float] | None, *, binary: bool
) -> SampleFigures:
    found = SampleFigures()
    if effect:
        r, half = effect[0], Z95 * effect[1]
        estimate = Estimate(value=r, low=max(r - half, -1), high=min(r + half, 1))
        found = SampleFigures(effect=estimate)
    if not binary or not np.ptp(sample.target) or len(sample.codes) < FEWEST_ROWS:
        return found
    table = class_table(sample.codes, sample.target[0] > 0, sample.weight, scores.shape[1])
    update = {"information_value": float(weigh(table)[0]), "gini": gini(table, scores[0])}
    return found.model_copy(update=update)


def _effect_faults(
    first: tuple[float, float], second: tuple[float, float], chance: float, room: float
) -> dict[str, str]:
    """The development effect is fitted to its own rows, so what chance gives is taken off.

    Rarer events lower any correlation, by the factor `room`.
    """
    (r, error), (later, later_error) = first, second
    fair = room * math.sqrt(max(r * r - chance, 0))
    figures = f"from {r:z.2f} to {later:z.2f}"
    if later < -TURNED_Z * later_error and fair > 0:
        return {"turns": f"Its effect turns in the validation rows, {figures}."}
    if later < fair / 2 and fair - later > FADED_Z * math.hypot(error, later_error):
        return {"fades": f"Its effect fades in the validation rows, {figures}."}
    return {}


def _bins(labels: list[str], samples: list[Binned], counts: Sequence[Ints]) -> list[ComparedBin]:
    fewest = fewest_shown(sum(len(sample.codes) for sample in samples))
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
        [Binned.of(own, y, ranks=ranks) for own, y in zip(codes, targets, strict=True)]
        for ranks in (True, False)
    )
    scores, counts = samples[0].means(size), [np.bincount(own, minlength=size) for own in codes]
    first, second = (_correlation(sample, scores, design_effects[0]) for sample in samples)
    chance = binning.chance_df * design_effects[0] / samples[0].worth
    room = min(samples[1].spread / (samples[0].spread or 1.0), 1)
    faults = _effect_faults(first, second, chance, room) if first and second else {}
    index = psi(*(s.mass(size)[counts[0] + counts[1] > 0].tolist() for s in samples))
    if is_shift(index, size - 1, *(kish(s.weight).item() / design_effects[1] for s in samples)):
        faults["shifts"] = (
            f"Its distribution shifts in the validation rows (PSI {number(index, 2)})."
        )
    binary = targets[0].family == "binary"
    return FeatureValidation(
        development=_figures(samples[0], scores, first, binary=binary),
        validation=_figures(samples[1], scores, second, binary=binary),
        psi=index,
        bins=_bins(labels, unranked, counts),
        faults=faults,
    )
