"""Figures as tables print them. Each takes None, for a figure that is absent."""

import math
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any

from selectreport import wording
from selectreport.report.escaping import visible
from selectreport.report.lookup import FLAGS, TECHNIQUES
from selectreport.results import REASONS, Estimate, TestResult

ABSENT = "–"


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
    middle, low, high = column([value.value, value.low, value.high])
    return f"{middle} ({low} to {high})"


def width(text: str) -> float:
    """Roughly, in average letters."""
    if text.isascii():
        return len(text) + 0.25 * sum(map(str.isupper, text))
    return sum(
        1.9 if unicodedata.east_asian_width(letter) in "WF" else 1.25 if letter.isupper() else 1
        for letter in text
    )


def clip(text: str, most: float = 40) -> str:
    """Cut from the middle, since long names tend to differ at their ends."""
    text = visible(text)
    if (full := width(text)) <= most:
        return text
    keep = max(2, int(len(text) * (most - 2) / full))
    return text[: keep - keep // 2] + "…" + text[-(keep // 2) :]


def brief(name: str) -> str:
    """A test's name for a narrow column."""
    return name.removesuffix(" of independence").replace(" rank correlation", " correlation")


FILTERS: dict[str, Callable[..., Any]] = {
    "number": number,
    "fixed": fixed,
    "precise": precise,
    "significant": significant,
    "whole": whole,
    "p": p,
    "p_value": p_value,
    "rate": rate,
    "statistic": statistic,
    "unbroken": unbroken,
    "df": df,
    "estimate": estimate,
    "clip": clip,
    "brief": brief,
    "percent": wording.percent,
    "counted": wording.count,
    "series": wording.series,
    "reason": lambda code: REASONS.get(code, code.replace("_", " ").capitalize()),
    "flag": FLAGS.__getitem__,
    "technique": TECHNIQUES.__getitem__,
}
