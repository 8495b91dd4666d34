"""Figures as tables print them. Each takes None, for a figure that is absent."""

import math
import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from selectreport import results, wording
from selectreport.report.escaping import visible
from selectreport.report.lookup import reason
from selectreport.results import Condition, Decision, Estimate, Feature, Probe, TestResult

ABSENT = "–"
EM = 0.572
"""The width of a digit in the report's type, which is the unit of `width`."""
_WIDTHS = {
    letter: size
    for letters, size in [
        (" \N{NO-BREAK SPACE}.,:;!'|iljI", 0.47),
        ("()[]-/frtJ²", 0.65),
        ("_csz", 0.85),
        ("abdghnopqu", 1.06),
        ("ABCDGHKNOQRUVXw&", 1.28),
        ("mMW%@…✓✗●○▲", 1.6),
    ]
    for letter in letters
}
_END = r"[-−+\d.,:e ]{1,26}"
_RANGE = re.compile(rf"({_END} to )?(under |up to )?{_END}( and over)?")
_FIGURE = re.compile(r"(\d[\d.]*e-\d+)")


def _signed(text: str) -> str:
    return "−" + text[1:] if text.startswith("-") else text


def number(value: float | None, digits: int = 3) -> str:
    return ABSENT if value is None else _signed(wording.number(value, digits))


def fixed(value: float | None, decimals: int = 2) -> str:
    """For a column on one scale, so that the decimal points line up."""
    return ABSENT if value is None else _signed(f"{value:z,.{decimals}f}")


def precise(value: float | None, decimals: int = 4) -> str:
    """Enough to check by hand: `decimals` places, or significant figures at the extremes."""
    if value is None or value == 0 or min(10.0 ** (2 - decimals), 0.5) <= abs(value) < 1e13:
        return fixed(value, decimals)
    return _signed(f"{value:#.4g}")


def significant(value: float | None, digits: int = 4) -> str:
    """Like `number`, but trailing zeros stay, to show the precision."""
    if not value or not 1e-4 <= abs(value) < 1e13:
        return number(value, digits)
    return fixed(value, max(0, digits - 1 - math.floor(math.log10(abs(value)))))


def column(values: Sequence[float | None], digits: int = 3, *, apart: bool = True) -> list[str]:
    """Figures in one unit, all to one place: enough for their size, and to tell them `apart`."""
    present = [value for value in values if value is not None]
    size = max(map(abs, present), default=0)
    if not 1e-4 <= size < 1e13:
        return [number(value, digits) for value in values]
    spread = max(present) - min(present)
    if not apart or spread <= size * 1e-13:
        spread = size
    decimals = max(digits - 1 - math.floor(math.log10(size)), 1 - math.floor(math.log10(spread)))
    return [fixed(value, min(max(decimals, 0), 10)) for value in values]


def rate(share: float | None) -> str:
    """To a tenth of a point, but never 0.0% or 100.0% unless it is exactly that."""
    if share is None:
        return ABSENT
    extreme = 0 < share < 0.001 or 0.999 < share < 1
    return wording.percent(share) if extreme else f"{share:.1%}"


def whole(value: float | None) -> str:
    return fixed(value, 0)


def p(log10_p: float | None) -> str:
    return ABSENT if log10_p is None else wording.p_text(log10_p)


def p_value(value: float | None) -> str:
    """For a p-value that comes without its logarithm, and so stops at the smallest float."""
    if value is None:
        return ABSENT
    return "< 1e-300" if value < 1e-300 else p(math.log10(value))


def unbroken(text: str) -> str:
    return text.replace(" ", "\N{NO-BREAK SPACE}")


def statistic(test: TestResult) -> str:
    if test.statistic is None:
        return ABSENT
    text = precise(test.statistic, 1 if test.symbol == "U" else 4)
    return unbroken(f"{test.symbol} = {text}") if test.symbol else text


def df(values: Sequence[float]) -> str:
    return ", ".join(f"{value:.2f}".rstrip("0").rstrip(".") for value in values) or ABSENT


def span(low: float | None, high: float | None, style: Callable[[float], str] = fixed) -> str:
    return "" if low is None or high is None else f"{style(low)} to {style(high)}"


def estimate(value: Estimate | None) -> str:
    if value is None:
        return ABSENT
    ends = [value.value, value.low, value.high]
    # One place for all three would round the low end of a wide ratio to 0.
    wide = value.high > 1 and 0 < value.low < value.high / 20
    middle, low, high = map(significant, ends, [3] * 3, strict=True) if wide else column(ends)
    return unbroken(f"{middle} ({low} to {high})")


def strength(of: Feature | Probe) -> str:
    interval = span(of.strength_low, of.strength_high)
    return fixed(of.strength) + f" ({interval})" * bool(interval)


def decision(value: Decision) -> str:
    return unbroken("● Keep" if value == "keep" else "○ Drop")


def conditions(listed: Sequence[Condition]) -> str:
    return " ".join(f"{condition.requirement} ({condition.figure})." for condition in listed)


def ticked(listed: Sequence[Condition]) -> str:
    """Conditions that are met. A rate of false alarms says nothing more than its tick."""
    return " ".join(
        f"✓\xa0{c.requirement}{f' ({c.figure})' * ('false alarms' not in c.figure)}."
        for c in listed
    )


def hypothesis(text: str | None) -> str | None:
    """Sets the subscript in a rule or a conclusion, and never in a column's name."""
    return text and re.sub(r"^(Reject )?H0 (?=is |if )", r"\1H₀ ", text)


@lru_cache(maxsize=4096)
def width(text: str) -> float:
    """Roughly, in digits."""
    return sum(
        _WIDTHS.get(letter)
        or (1 if letter < "Ѐ" else 1.8 if unicodedata.east_asian_width(letter) in "WF" else 1.1)
        for letter in text
    )


def clip(text: str, most: float = 40) -> str:
    """Cut from the middle, since long names tend to differ at their ends.

    A range of numbers or dates stays whole, as a cut would show other numbers.
    """
    text = visible(text)
    if (full := width(text)) <= most or _RANGE.fullmatch(text):
        return text
    keep = max(2, int(len(text) * (most - 2) / full))
    return text[: keep - keep // 2] + "…" + text[-(keep // 2) :]


def _shared(texts: Sequence[str]) -> int:
    """How many letters they all start with."""
    differing = (i for i, found in enumerate(zip(*texts, strict=False)) if len(set(found)) > 1)
    return next(differing, min(map(len, texts)))


def clip_apart(labels: Sequence[str], most: float) -> list[str]:
    """Like `clip`, but labels that would then read alike keep the part where they differ."""
    groups: dict[str, set[str]] = {}
    for label in labels:
        groups.setdefault(clip(label, most), set()).add(label)
    short = {}
    for text, alike in groups.items():
        if len(alike) == 1:
            short[alike.pop()] = text
            continue
        names = sorted(alike)
        start = _shared(names)
        end = _shared([name[start:][::-1] for name in names])
        kept = [
            clip(name[max(start - 3, 0) : len(name) - max(end - 3, 0)], most / 2) for name in names
        ]
        edge = max(int(most / 4) - 2, 1)
        for name, middle in zip(names, kept, strict=True):
            short[name] = visible(f"{name[:edge]}…{middle}…{name[-edge:]}")
    if len(set(short.values())) < len(short):
        return list(map(visible, labels))
    return [short[label] for label in labels]


def listable(name: str) -> str:
    """A name for a running list, where right-to-left letters would reorder their neighbours."""
    leftward = any(unicodedata.bidirectional(letter) in ("R", "AL") for letter in name)
    return clip(name) + "\N{LEFT-TO-RIGHT MARK}" * leftward


def brief(name: str) -> str:
    """A test's name for a narrow column; a companion's statement names the test that it used."""
    name = name.partition(" test (")[0] + " test" if " test (" in name else name
    name = name.replace(" of independence", "").replace(" rank correlation", " correlation")
    return name.replace("Cochran-Armitage trend", "Trend")


_BY_OWN_NAME = (number, fixed, whole, p, decision, conditions, hypothesis, listable, clip, brief)
FILTERS: dict[str, Callable[..., Any]] = {
    **{style.__name__: style for style in (*_BY_OWN_NAME, wording.percent, wording.series, reason)},
    "around_figures": _FIGURE.split,
    "rate": rate,
    "ticked": ticked,
    "clip_apart": clip_apart,
    "counted": wording.count,
    "flag": results.FLAGS.__getitem__,
    "technique": results.technique_label,
}
