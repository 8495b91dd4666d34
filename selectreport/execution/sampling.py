"""Samples and folds that depend on the rows' values, never on their order in the file."""

from collections.abc import Iterator

import numpy as np

from selectreport.data import Dataset
from selectreport.stats.bins import quantile_bins
from selectreport.stats.column import Column, Ints
from selectreport.stats.margin import encode, usable
from selectreport.stats.pair import Coded
from selectreport.stats.permutation import seeded
from selectreport.stats.subsets import Subsets

BLOCKS = 100
HALVES = 100
FOLDS = 3
SAMPLE_ROWS, LARGEST_SAMPLE = 20_000, 200_000
"""Analyses across features use a sample of the first size, or up to the second for a rare class."""
RARE_ROWS = 1_000
"""A sample grows until it can be expected to hold this many rows outside the largest class."""


def _columns(dataset: Dataset) -> Iterator[Column]:
    yield dataset.target
    for values in dataset.target.extras.values():
        yield Column("", "numeric", values)
    if dataset.time is not None:
        yield Column("", "numeric", dataset.time)
    yield from map(dataset.column, sorted(dataset.features))
    if dataset.group is not None:
        yield Column("", "numeric", dataset.group.astype(float))


def _stir(keys: np.ndarray) -> None:
    """One step of a multiplicative hash of unsigned 64-bit keys, in place."""
    keys *= np.uint64(0x9E3779B97F4A7C15)
    keys ^= keys >> np.uint64(29)


def shuffled_rows(dataset: Dataset, seed: int) -> Ints:
    """Every row once, in a seeded random order of their contents.

    Columns are hashed in the order of their names until no two rows look alike. Rows that still do
    are equal, so it cannot matter which comes first.
    """
    n = len(dataset.target.values)
    key, combinations = np.zeros(n, np.uint64), 1
    for column in _columns(dataset):
        present = usable(column.values)
        margin, codes, rows = encode(column, None if present.all() else np.flatnonzero(present))
        if not margin.ordered:
            # Numbering levels by their size keeps the order when they are relabelled.
            codes = np.argsort(np.argsort(margin.counts, kind="stable"))[codes]
        key[slice(None) if rows is None else rows] += codes.astype(np.uint64) + np.uint64(1)
        _stir(key)
        combinations *= max(len(margin), 1)
        if combinations >= n * n and np.diff(np.sort(key)).all():
            break
    order = np.argsort(key).astype(np.int32)
    seeded(seed, "rows").shuffle(order)
    return order


def _group_places(group: Ints, shuffled: Ints) -> Ints:
    """Each row's group, renumbered in the order in which the shuffled rows meet the groups."""
    _, first, inverse = np.unique(group[shuffled], return_index=True, return_inverse=True)
    places = np.empty(len(group), np.intp)
    places[shuffled] = np.argsort(np.argsort(first))[inverse]
    return places


def _spans(time: np.ndarray, wanted: int) -> Ints:
    """Consecutive stretches of about equal size that never split a tied time."""
    _, inverse, counts = np.unique(time, return_inverse=True, return_counts=True)
    middle = (np.cumsum(counts) - counts / 2) / len(time)
    return np.unique((middle * wanted).astype(int), return_inverse=True)[1][inverse]


def blocks_of(dataset: Dataset, shuffled: Ints, most: int) -> Ints:
    """At most `most` nearly independent blocks: whole groups, stretches of time, or random rows."""
    if dataset.group is not None:
        return _group_places(dataset.group, shuffled) % most
    if dataset.time is not None:
        return _spans(dataset.time, min(most, max(10, int(len(np.unique(dataset.time)) ** 0.5))))
    block = np.empty(len(shuffled), np.int16)
    block[shuffled] = np.arange(len(shuffled)) % most
    return block


def half_samples(dataset: Dataset, shuffled: Ints, seed: int) -> Subsets:
    """Random halves of the blocks, in complementary pairs (Shah and Samworth 2013)."""
    block = blocks_of(dataset, shuffled, BLOCKS)
    count = int(block.max()) + 1
    picks = seeded(seed, "halves").permuted(np.tile(np.arange(count) % 2, (HALVES // 2, 1)), axis=1)
    return Subsets(block, np.concatenate([picks, 1 - picks]).astype(float))


def periods_of(dataset: Dataset) -> Subsets | None:
    if dataset.time is None:
        return None
    time = Coded.of(Column("", "datetime" if dataset.time_is_date else "numeric", dataset.time))
    bins, place = quantile_bins(time.margin)
    return Subsets(place[time.codes], np.eye(len(bins)), tuple(bins.levels))


def folds_of(dataset: Dataset, shuffled: Ints) -> tuple[list[tuple[Ints, Ints]], str]:
    """Training and held-out rows, each in shuffled order; and the scheme in words."""
    if dataset.group is not None:
        fold, scheme = (_group_places(dataset.group, shuffled) % FOLDS)[shuffled], "whole groups"
    else:
        strata = np.argsort(dataset.target.values[shuffled], kind="stable")
        fold, scheme = np.empty(len(shuffled), int), "random rows, balanced on the target"
        fold[strata] = np.arange(len(shuffled)) % FOLDS
    masks = [(fold != k, fold == k) for k in range(FOLDS)]
    if dataset.time is not None:
        # The first fold trains on two spans of five, so that it has enough rows to select on.
        span = _spans(dataset.time, FOLDS + 2)[shuffled] - 2
        forward = [(span < k, span == k) for k in range(FOLDS)]
        scheme = "later rows than the training rows"
        if dataset.group is not None:
            forward = [(a & c, b & d) for (a, b), (c, d) in zip(forward, masks, strict=True)]
            scheme += ", from other groups"
        masks = forward
    return [(shuffled[train], shuffled[held]) for train, held in masks], scheme
