"""Confidence intervals for effect sizes, and the common scale of strength."""

import math
from typing import NamedTuple

from selectreport.results import Estimate
from selectreport.stats.overlap import Overlap
from selectreport.stats.tails import Z95

STRENGTH_LABELS = ((0.5, "strong"), (0.3, "moderate"), (0.1, "weak"), (0.0, "negligible"))
"""Cohen's (1988) conventions for a correlation."""


RISK_RATIOS, RARE_EVENT = (3.0, 1.5, 1.2, 0.0), 0.1
"""Monson's (1990) conventions for the same labels. They serve for a rare event, where even a
tenfold risk gives a small correlation."""


def strength_label(strength: float, risk_ratio: float = 0.0) -> str:
    bands = zip(STRENGTH_LABELS, RISK_RATIOS, strict=True)
    return next(
        label for (floor, label), ratio in bands if strength >= floor or risk_ratio >= ratio
    )


def fisher_interval(r: float, standard_error: float) -> tuple[float, float]:
    if abs(r) >= 1:
        return r, r
    z, half = math.atanh(r), Z95 * standard_error
    return math.tanh(z - half), math.tanh(z + half)


def score_interval(value: float, variance: float) -> tuple[float, float]:
    """For a measure from -1 to 1 whose variance at t is `variance` × (1 - t²), as Wilson's is."""
    k = Z95**2 * variance
    half = math.sqrt(k * (1 + k - value**2))
    low, high = (value - half) / (1 + k), (value + half) / (1 + k)
    return max(-1.0, min(value, low)), min(1.0, max(value, high))


def variance_inflation(overlap: Overlap) -> float:
    """How much wider than for normal data an interval must be; never less than 1."""
    null = overlap.null.variance * overlap.n**2 / (2 * overlap.df)
    # Sparse counts inflate the null variance, which matters only while the effect is small.
    noise = overlap.df / max(overlap.n * overlap.trace / 2, overlap.df)
    return max(1.0, overlap.variance_ratio, 1 + (null - 1) * noise)


class Explained(NamedTuple):
    """The share that a test explains, less what chance would, with what its interval needs."""

    value: float
    adjusted: float
    """Less what chance would give on dependent rows too; it moves only the interval."""
    offset: float
    rows: float
    standard_error: float

    @classmethod
    def of(cls, overlap: Overlap, design_effect: float = 1.0) -> Explained:
        rows = (overlap.n - 1) * overlap.dimensions
        return cls.from_share(
            overlap.r2, rows, overlap.df, variance_inflation(overlap), design_effect
        )

    @classmethod
    def from_share(
        cls, r2: float, rows: float, df: float, inflation: float = 1.0, design_effect: float = 1.0
    ) -> Explained:
        if not 0 < df < rows:
            return cls(0.0, 0.0, 0.0, rows, 10.0)
        chance = min(df * design_effect / rows, max(df / rows, 0.5))
        offset = chance * (1 - 1 / df) / (2 * (1 - chance))
        variance = (1 + offset) * inflation * design_effect / max(rows - 2, 1)
        value = max(0.0, (r2 * rows - df) / (rows - df))
        return cls(value, (r2 - chance) / (1 - chance), offset, df / chance, math.sqrt(variance))

    @property
    def strength(self) -> Estimate:
        value, low, high = (v**0.5 for v in (self.value, self.limit(-Z95), self.limit(Z95)))
        return Estimate(value=value, low=low, high=high)

    def limit(self, z: float) -> float:
        """The confidence limit `z` standard errors away.

        On the scale atanh √((share + offset) / (1 + offset)) the estimate is close to normal with a
        constant variance, whatever the degrees of freedom. With one degree it is Fisher's z.
        """
        centre = self.value if z > 0 and self.offset else self.adjusted
        share = (centre + (1 - centre) / max(self.rows, 1) + self.offset) / (1 + self.offset)
        root = math.sqrt(min(max(share, 0.0), 1 - 1e-15))
        moved = math.tanh(max(0.0, math.atanh(root) + z * self.standard_error))
        bound = max(0.0, moved**2 * (1 + self.offset) - self.offset)
        return min(1.0, max(bound, self.value)) if z > 0 else min(bound, self.value)

    def around(self, raw: float) -> tuple[float, float]:
        """The 95% interval, stretched to hold the uncorrected figure that textbooks print."""
        return min(raw, self.limit(-Z95)), max(raw, self.limit(Z95))
