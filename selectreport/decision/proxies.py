"""Kept features that reveal a protected attribute."""

import math
from collections.abc import Iterator

import numpy as np

from selectreport.decision.selection import Selection
from selectreport.decision.technique import Sign
from selectreport.results import Proxy
from selectreport.stats.bins import MOST_LEVELS, commonest
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.disclosure import fewest_shown
from selectreport.stats.margin import encode, usable
from selectreport.stats.scorecard import FIFTHS, quantile_starts
from selectreport.stats.tails import f_tail

REVEALING = 0.3
"""Cohen's medium effect."""
LOG10_ALPHA = -2
ROWS_PER_BIN = 25


def _groups(column: Column, shares: Floats) -> Ints:
    """Its levels or quantile bins, each special code, the rare ones together, and the missing."""
    present = usable(column.values)
    codes, rows = np.zeros(len(present), np.intp), np.flatnonzero(present)
    margin, own, order = encode(column, rows)
    if margin.ordered and len(rows):
        own = np.searchsorted(quantile_starts(margin, shares), own, "right") - 1
    codes[order] = own + 2
    if column.special is not None:
        codes = np.where(column.special > 0, len(margin) + 1 + column.special.astype(int), codes)
    codes[(np.bincount(codes)[codes] < fewest_shown(len(codes))) & (codes > 0)] = 1
    return np.unique(codes, return_inverse=True)[1]


def _parts(attribute: Column) -> list[Floats]:
    """What could be revealed: being in each of its groups and, if it has an order, its rank."""
    attribute = attribute.take(np.flatnonzero(usable(attribute.values)))
    groups = _groups(attribute, FIFTHS)
    sizes = np.bincount(groups)
    parts = [1.0 * (groups == k) for k in commonest(sizes, MOST_LEVELS) if sizes[k] >= 5]
    if attribute.type not in ("binary", "categorical"):
        parts.append(1.0 * np.searchsorted(np.sort(attribute.values), attribute.values))
    return [part for part in parts if np.ptp(part)]


def _proxy(column: Column, attribute: Column, parts: list[Floats]) -> Proxy:
    """The correlation ratio, less its bias (Kelley 1935), with the F test of the same table."""
    column = column.take(np.flatnonzero(usable(attribute.values)))
    n = len(column.values)
    bins = min(max(n // ROWS_PER_BIN, 3), MOST_LEVELS)
    groups = _groups(column, np.arange(1, bins) / bins)
    sizes = np.bincount(groups)
    df, left = len(sizes) - 1, n - len(sizes)
    if not (parts and df > 0 and left > 0):
        return Proxy(attribute=attribute.name, strength=0, reveals=False)
    share = max(
        float((np.bincount(groups, part - part.mean()) ** 2 / sizes).sum() / (n * part.var()))
        for part in parts
    )
    log10_p = f_tail(share / df / (max(1 - share, 1e-12) / left), df, left)
    strength = round(min(max(1 - (1 - share) * (n - 1) / left, 0), 1) ** 0.5, 9)
    clear = log10_p + math.log10(len(parts)) < LOG10_ALPHA
    reveals = clear and strength >= REVEALING
    return Proxy(attribute=attribute.name, strength=strength, reveals=reveals)


def find_proxies(selection: Selection) -> dict[str, list[Proxy]]:
    context, size = selection.context, selection.context.sample_size
    names = sorted(n for n, f in context.dataset.features.items() if f.role == "protected")
    if not names:
        return {}
    attributes = [(column, _parts(column)) for column in context.sample(names, size)]
    return {
        column.name: [_proxy(column, *attribute) for attribute in attributes]
        for column in context.sample(selection.selected, size)
    }


def proxy_signs(found: dict[str, list[Proxy]]) -> Iterator[Sign]:
    for name, proxies in found.items():
        told = [f"{p.attribute} (strength {p.strength:.2f})" for p in proxies if p.reveals]
        if told:
            text = f"It reveals {' and '.join(told)}, which the spec marks as protected."
            yield Sign("proxy", name, text)
