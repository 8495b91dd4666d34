"""Figures and lists as they are written in sentences and tables."""

import json
import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta


def number(value: float, digits: int = 3) -> str:
    """About `digits` significant figures; the whole part is never rounded away."""
    if value == 0:
        return "0"
    if not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - math.floor(math.log10(abs(value))))
    text = f"{value:,.{decimals}f}" if abs(value) >= 1e4 else f"{value:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def ratio_decimals(low: float, high: float) -> int:
    """Enough for a ratio in this range. One for each unit of a feature can be very near 1."""
    return max(2, 1 - math.floor(math.log10(max(high - 1, 1 - low, 1e-12))))


def p_text(log10_p: float) -> str:
    """A p-value to three significant figures, however small."""
    if log10_p >= -3:
        return f"{10**log10_p:#.3g}"
    exponent = math.floor(log10_p)
    mantissa, carry = f"{10 ** (log10_p - exponent):.2e}".split("e")
    return f"{mantissa}e{exponent + int(carry)}"


def p_words(log10_p: float, alpha: float) -> str:
    """A p-value for a sentence, which needs no more digits once it is far under the level."""
    return "under 0.0001" if log10_p < -4 and alpha >= 0.001 else p_text(log10_p)


def p_phrase(log10_p: float, alpha: float) -> str:
    """ "p = 0.0312" or "p < 0.0001"."""
    return f"p = {p_words(log10_p, alpha)}".replace("= under", "<")


def percent(share: float) -> str:
    """Never 0% or 100% unless it is exactly that."""
    digits = 2
    while share < 1 and number(100 * share, digits) == "100" and digits < 12:
        digits += 1
    return number(100 * share, digits) + "%"


def date_text(days: float, *, clock: bool = False) -> str:
    """Days since 1970 as an ISO date."""
    moment = datetime(1970, 1, 1) + timedelta(
        seconds=round(min(max(days, -719162), 2932896) * 86400)
    )
    return moment.isoformat(" ") if clock else moment.date().isoformat()


def count(n: int, noun: str, plural: str | None = None) -> str:
    return f"{n:,} {noun if n == 1 else plural or noun + 's'}"


def series(items: Sequence[str], most: int = 6) -> str:
    """ "a, b and c", with a long list cut short."""
    if len(items) > most:
        items = [*items[: most - 1], f"{len(items) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def sentence(clause: str) -> str:
    """For a clause that starts with the product's own words, never with a column's name."""
    return clause[0].upper() + clause[1:] + "."


def yaml_scalar(text: str) -> str:
    """Text that any YAML reader takes as this text."""
    is_word = text.lower() in ("true", "false", "yes", "no", "on", "off", "null")
    if re.fullmatch(r"(\.\./)*[^\W\d]([\w./ -]*\w)?", text) and not is_word:
        return text
    escaped = json.dumps(text, ensure_ascii=False)
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in escaped)
