"""A horizontal scale with round ticks. Positions are percentages of a panel's width."""

import math
from collections.abc import Iterable, Sequence
from datetime import date
from itertools import pairwise
from sys import float_info
from typing import Literal, NamedTuple

from selectreport import wording
from selectreport.report import figures

Unit = Literal["number", "share", "date"]

MARGIN = 3.0
"""Room at each side for a dot that lies on the end of the scale."""
LETTER = 0.5
"""The width of a digit in a tick's label, in em of the table around it."""


class Tick(NamedTuple):
    x: float
    text: str
    length: float
    """The label's width."""

    @property
    def centre(self) -> float:
        """Labels near an edge move inwards, so that they are not cut off."""
        return round(min(max(self.x, self.length / 2), 100 - self.length / 2), 1)


class Axis(NamedTuple):
    low: float
    high: float
    unit: Unit = "number"

    @classmethod
    def around(cls, values: Iterable[float], unit: Unit = "number") -> Axis:
        """The shortest scale that holds the values; it starts at 0 if they come close to it."""
        values = list(values) or [0]
        low, high = min(values), max(values)
        if unit != "date" and 0 < low < high / 4:
            low = 0
        if high / 2 - low / 2 <= max(abs(high) * 1e-14, 1e-300):
            pad = 1 if unit == "date" or not high else max(abs(high) / 10, 1e-299)
            pad = max(pad, abs(high) * 1e-13)
            low, high = max(low - pad, -float_info.max), min(high + pad, float_info.max)
        if unit == "share" and low < 0.5 and 0.9 < high < 1:
            high = 1
        return cls(low, high, unit)

    def x(self, value: float) -> float:
        """A value beyond the scale stays at its end."""
        share = (value / 2 - self.low / 2) / (self.high / 2 - self.low / 2)
        return round(MARGIN + (100 - 2 * MARGIN) * min(max(share, 0), 1), 1)

    def ticks(self, room: float, at: Sequence[float] = ()) -> list[Tick]:
        """Round values whose labels stay apart in `room` em; at least two, to give the scale."""

        def placed(labels: list[tuple[float, str]]) -> list[Tick]:
            unit = 100 * LETTER / room
            return [
                Tick(self.x(v), text, min(unit * figures.width(text), 100)) for v, text in labels
            ]

        def apart(ticks: list[Tick]) -> bool:
            gap = 150 * LETTER / room
            return all(
                b.centre - a.centre > (a.length + b.length) / 2 + gap for a, b in pairwise(ticks)
            )

        if at:
            return placed([(value, f"{value:g}") for value in at])
        labels = self._dates if self.unit == "date" else self._numbers
        ends: list[Tick] = []
        for most in range(int(min(max(room / 4, 5), 7)), 1, -1):
            ticks = placed(labels(most))
            if ticks[1:] and apart(ticks) and len(ticks) <= max(room / 3.5, 3):
                return ticks
            if not ends or ticks[1:]:
                outer = ticks[:1] + ticks[1:][-1:]
                ends = outer if apart(outer) else ends or outer[:1]
        return ends

    def _numbers(self, most: int) -> list[tuple[float, str]]:
        step, steps = _round_steps(self.low, self.high, most)
        size = max(abs(self.low), abs(self.high))
        scale, suffix = 1.0, ""
        if self.unit == "share" and size < 1e12:
            scale, suffix = 0.01, "%"
        elif not 1e-4 <= size < 1e12:
            digits = max(1, math.floor(math.log10(size)) - math.floor(math.log10(step)) + 1)
            return [(i * step, figures.number(i * step, digits)) for i in steps]
        elif size >= 1e6 and step >= 1e5:
            scale, suffix = 1e6, "M"
        elif size >= 1e4 and step >= 1e3:
            scale, suffix = 1e3, "k"
        decimals = max(0, -math.floor(math.log10(step / scale) + 1e-9))
        return [
            (i * step, figures.fixed(i * step / scale, decimals) + suffix if i else "0")
            for i in steps
        ]

    def _dates(self, most: int) -> list[tuple[float, str]]:
        if self.high - self.low > 800 and self.low > -700_000 and self.high < 2_900_000:
            step, steps = _round_steps(1970 + self.low / 365.25, 1970 + self.high / 365.25, most)
            years = sorted({math.ceil(i * step) for i in steps})
            days = [((date(year, 1, 1) - date(1970, 1, 1)).days, str(year)) for year in years]
            return [(day, text) for day, text in days if self.low <= day <= self.high]
        return [(day, wording.date_text(day)) for day in (self.low, self.high)]


def _round_steps(low: float, high: float, most: int) -> tuple[float, range]:
    """The finest step of 1, 2 or 5 times a power of ten with at most `most` multiples inside."""
    power = 10.0 ** math.floor(math.log10(high / (most + 1) - low / (most + 1)))
    for factor in (1, 2, 5, 10, 20):
        step = factor * power
        steps = range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1)
        if len(steps) <= most:
            break
    return step, steps
