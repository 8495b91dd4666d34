"""Coarser views of a margin: quantile bins of an ordered column, and folded lists of levels."""

import re

import numpy as np

from selectreport.stats.column import Ints
from selectreport.stats.margin import Margin, midranks
from selectreport.wording import date_text, number

BINS = 5
ROWS_PER_BIN = 8
FEW_VALUES = 12
"""Up to this many distinct values may be codes, so a smaller share earns a bin of its own."""
OWN_BIN_SHARE = {True: 0.06, False: 0.15}
"""The share of rows that earns a value its own bin, by whether there are few values."""
EXPECTED_IN_TAIL = 2
MOST_LEVELS = 20


def _starts(margin: Margin, tail: int, most: int) -> Ints:
    """Where each bin starts among the distinct values. Ties are never split.

    A common value gets its own bin and the other rows share the rest evenly, so a column that is
    mostly zero still has bins among its other values.
    """
    counts, size = margin.counts, len(margin)
    share = OWN_BIN_SHARE[size <= FEW_VALUES]
    common = np.flatnonzero(counts >= max(5, share * margin.n))
    rest = margin.n - int(counts[common].sum())
    room = rest // (ROWS_PER_BIN * (3 if len(common) else 1))
    wanted = max(min(most - len(common), room), 1 if len(common) else 2)
    if len(common):
        counts = counts.copy()
        counts[common] = 0
    steps = np.arange(1, wanted)
    # A value that sits exactly on a cut joins the bin nearer the middle, whichever way x runs.
    cuts = steps * rest / wanted + 0.5 + np.where(2 * steps < wanted, -1e-6, 1e-6)
    inner = np.ceil(cuts - 1) if size == margin.n else np.searchsorted(midranks(counts), cuts)
    starts = {0, *inner.astype(int).tolist(), *common.tolist(), *(common + 1).tolist()}
    found = np.array(sorted(start for start in starts if start < size))
    return _with_tails(found, margin.counts, tail) if tail else found


def _with_tails(starts: Ints, counts: Ints, tail: int) -> Ints:
    """Splits about `tail` rows off each end, where the end bin has room for that."""
    first = counts[: starts[1] if len(starts) > 1 else len(counts)]
    cuts = []
    for end, origin, way in ((first, 0, 1), (counts[starts[-1] :][::-1], len(counts), -1)):
        reached = np.cumsum(end)
        taken = int(np.searchsorted(reached, tail))
        if taken < len(end) and reached[-1] - reached[taken] >= 2 * tail:
            cuts.append(origin + way * (taken + 1))
    return np.unique([*starts, *cuts])


def tail_rows(target: Margin) -> int:
    """The size of an end bin that could hold a rare class alone; 0 if the class is not rare.

    In a fifth of the rows, even a perfect predictor of 1% of them would look weak.
    """
    if target.type != "binary" or len(target) != 2:
        return 0
    rare = int(target.counts.min())
    rows = max(rare, -(-EXPECTED_IN_TAIL * target.n // rare))
    return rows if rows <= target.n / (3 * BINS) else 0


def _edge_texts(margin: Margin, edges: list[int]) -> list[str]:
    """The shortest texts that tell the edges apart."""
    if not margin.quantity:
        return [*map(margin.label, edges)]
    values = margin.keys[edges].tolist()
    distinct = len(set(values[::2]))
    if margin.type == "datetime":
        texts = [date_text(value) for value in values]
        if len(set(texts[::2])) < distinct:
            texts = [date_text(value, clock=True) for value in values]
        return texts
    for digits in range(3, 18):
        texts = [number(value, digits) for value in values]
        if len(set(texts[::2])) == distinct:
            break
    if any("," in text for text in texts):
        texts = [re.sub(r"^(-?\d)(?=\d{3}\b)", r"\1,", text) for text in texts]
    return texts


def range_labels(margin: Margin, spans: list[tuple[int, int]]) -> list[str]:
    """For ranges of distinct values. One that reaches a rare smallest or largest value is open."""
    texts, labels = _edge_texts(margin, [edge for span in spans for edge in span]), []
    for (first, last), low, high in zip(spans, texts[::2], texts[1::2], strict=True):
        bottom, top = (
            margin.quantity and beyond.sum() < margin.fewest
            for beyond in (
                margin.counts[: first + 1][: margin.fewest],
                margin.counts[last:][: margin.fewest],
            )
        )
        if bottom or top:
            labels.append(
                f"{low} and over" if not bottom else "any value" if top else f"up to {high}"
            )
        else:
            labels.append(low if low == high else f"{low} to {high}")
    return labels


def quantile_bins(margin: Margin, tail: int = 0, most: int = BINS) -> tuple[Margin, Ints]:
    """The margin of the bins, and each distinct value's bin."""
    starts = _starts(margin, tail, most)
    ends = np.append(starts[1:], len(margin))
    spans = list(zip(starts.tolist(), (ends - 1).tolist(), strict=True))
    labels = range_labels(margin, spans)
    counts = np.add.reduceat(margin.counts, starts, dtype=np.int64)
    index = np.arange(len(starts), dtype=np.int8)
    bins = Margin(margin.name, "categorical", index, counts, labels, binned=True)
    return bins, np.repeat(index, ends - starts)


def commonest(counts: Ints, most: int) -> Ints:
    """The positions of the `most` largest counts, in their own order."""
    if len(counts) <= most:
        return np.arange(len(counts))
    return np.sort(np.argsort(-counts, kind="stable")[:most])


def fold(margin: Margin, most: int = MOST_LEVELS, fewest: int = 1) -> tuple[Margin, Ints]:
    """At most `most` levels, the last for all the rarer ones; and each level's new place.

    Levels of under `fewest` rows are among the rarer ones, if there are several to pool.
    """
    if len(margin) <= most and np.count_nonzero(margin.counts < fewest) < 2:
        return margin, np.arange(len(margin))
    kept = commonest(margin.counts, most - 1)
    kept = kept[margin.counts[kept] >= fewest]
    place = np.full(len(margin), len(kept))
    place[kept] = np.arange(len(kept))
    labels = [*map(margin.label, kept), f"{len(margin) - len(kept):,} other levels"]
    counts = np.bincount(place, margin.counts).astype(np.int64)
    return Margin(margin.name, "categorical", np.arange(len(counts)), counts, labels), place
