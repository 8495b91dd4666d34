"""Are two features the same thing?"""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np
lazy from scipy.sparse import csr_array

from selectreport.results import Cover, Redundancy, Twin
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.margin import Margin, encode, usable
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Coding, Pair
from selectreport.stats.permutation import seeded

MAP_FEATURES = 30
MAP_ROWS = 5_000
SCREEN_WORK = 3e8
"""Rows × categorical features × features that the screen for candidates may add up."""
SCREEN_BLOCK = 256
CANDIDATES, ROUGH_SHARE = 3, 0.7
"""How many look-alikes are compared exactly, and the share of the threshold that they must reach
where the screen is only rough."""
MANY_LEVELS = 30
COVERAGE = 0.8
"""A feature stands in for another only if it has a value on this share of the other's rows."""
ALIKE = 0.3
"""The similarity from which one feature covers for another: Cohen's (1988) medium effect."""
MATCH_ROWS = 5
"""With fewer rows outside a feature's most common value, a match may be luck."""


class _Feature:
    def __init__(self, column: Column) -> None:
        self.name, self.present = column.name, usable(column.values)
        self.complete = bool(self.present.all())
        self.margin, codes, rows = encode(
            column, None if self.complete else np.flatnonzero(self.present)
        )
        self.codes = np.full(len(column.values), -1, codes.dtype)
        self.codes[slice(None) if rows is None else rows] = codes
        self.scored = _scored(self.margin)

    @cached_property
    def scores(self) -> np.ndarray:
        """Ranks, or for a category one random contrast of its levels; 0 where there is no value."""
        counts = self.margin.counts
        if self.scored:
            scores = self.margin.as_ranks.scores
            assert scores is not None
        else:
            scores = np.empty(len(counts))
            scores[np.argsort(counts, kind="stable")] = seeded(0, self.name).normal(
                size=len(counts)
            )
            scores -= scores @ counts / self.margin.n
        scores = scores / (float(np.square(scores) @ counts) or 1) ** 0.5
        return np.append(scores, 0).astype(np.float32)[self.codes]


def presence(column: Column) -> Column:
    return Column(column.name, "binary", usable(column.values).astype(float), ("0", "1"))


def _scored(margin: Margin) -> bool:
    return margin.type != "categorical"


class _Likeness(NamedTuple):
    symmetric: float
    directed: float
    """How far the first feature stands in for the second."""


def _likeness(first: _Feature, second: _Feature) -> _Likeness:
    """On the rows where both have a value, less what chance would give."""
    if first.complete and second.complete:
        (x, x_codes), (y, y_codes) = (first.margin, first.codes), (second.margin, second.codes)
    else:
        both = first.present & second.present
        (x, x_codes), (y, y_codes) = (f.margin.recount(f.codes[both]) for f in (first, second))
    if min(len(x), len(y)) < 2:
        return _Likeness(0.0, 0.0)
    pair = Pair.of(x, y, Coding(None, x_codes, y_codes))
    pair = pair.swapped if _scored(x) and not _scored(y) else pair
    overlap = Overlap(pair, *(m.as_ranks if _scored(m) else m.as_groups for m in (pair.x, pair.y)))
    chance = overlap.df / (pair.n - 1) if overlap.df > 1 else 0.0

    def share(most: int) -> float:
        room = most - chance
        return min(1.0, max(0.0, (overlap.trace - chance) / room)) ** 0.5 if room > 1e-9 else 0.0

    # A coarse category does not stand in for a finer one, although Cramér's V may be 1.
    directed = share(1 if x.ordered or _scored(y) else len(y) - 1)
    enough = pair.n >= COVERAGE * second.margin.n and pair.n - y.counts.max() >= MATCH_ROWS
    # Nor does a near-identifier stand in for a coarser feature that it determines.
    enough &= _scored(x) or len(x) <= MANY_LEVELS or (not _scored(y) and len(x) <= 2 * len(y))
    return _Likeness(share(overlap.dimensions), directed if enough else 0.0)


def _rough_rows(features: Sequence[_Feature]) -> Iterator[np.ndarray]:
    """Each feature's quick likeness to all: exact for complete ordered columns, else rough."""
    scores = np.array([feature.scores for feature in features])
    categories = sum(not feature.scored for feature in features)
    rows = max(500, int(SCREEN_WORK / (max(categories, 1) * len(features))))
    sample = np.ascontiguousarray(scores[:, : rows if categories else 1].T)
    sample = sample - sample.mean(axis=0)
    sample /= np.maximum(np.linalg.norm(sample, axis=0), 1e-20)
    for start in range(0, len(features), SCREEN_BLOCK):
        block = np.abs(scores[start : start + SCREEN_BLOCK] @ scores.T)
        for feature, likeness in zip(features[start:], block, strict=False):
            if feature.scored:
                yield likeness
                continue
            _, codes, counts = np.unique(
                feature.codes[:rows], return_inverse=True, return_counts=True
            )
            layout = (np.argsort(codes, kind="stable"), np.append(0, np.cumsum(counts)))
            weights = np.repeat(counts**-0.5, counts).astype(np.float32)
            sums = csr_array((weights, *layout), shape=(len(counts), len(sample))) @ sample
            chance = min((len(counts) - 1) / len(sample), 0.9)
            found = np.maximum(np.einsum("ij,ij->j", sums, sums) - chance, 0) / (1 - chance)
            yield np.maximum(likeness, np.sqrt(found))


def _screen(features: Sequence[_Feature], floor: float) -> list[tuple[Ints, np.ndarray]]:
    """For each feature, the others whose quick likeness reaches the floor, and that likeness."""
    # One is added, because a sparse array drops its zeros.
    near = [(at := np.flatnonzero(row >= floor), row[at] + 1) for row in _rough_rows(features)]
    starts = np.cumsum([0, *(len(at) for at, _ in near)])
    places, values = map(np.concatenate, zip(*near, strict=True))
    one_way = csr_array((values, places, starts), shape=(len(features),) * 2)
    both = one_way.maximum(one_way.T).tocsr().sorted_indices()
    return [(both.indices[a:b], both.data[a:b] - 1) for a, b in pairwise(both.indptr)]


def _twins(features: Sequence[_Feature], passing: Collection[str], threshold: float) -> list[Twin]:
    """In order, each feature is held against the earlier ones that are not twins themselves."""
    screen, twins = _screen(features, min(ROUGH_SHARE * threshold, threshold - 1e-4)), []
    rough = np.array([not (feature.scored and feature.complete) for feature in features])
    originals = np.zeros(len(features), bool)
    for i in sorted(range(len(features)), key=lambda i: features[i].name not in passing):
        near, quick = screen[i]
        floor = np.where(rough[near] | rough[i], ROUGH_SHARE * threshold, threshold - 1e-4)
        close = originals[near] & (quick >= floor)
        near = near[close][np.argsort(-quick[close].round(4), kind="stable")[:CANDIDATES]]
        found = [
            (round(_likeness(features[j], features[i]).directed, 12), -j) for j in near.tolist()
        ]
        similarity, j = max(found, default=(-1.0, 0))
        if similarity >= threshold:
            twins.append(
                Twin(feature=features[i].name, of=features[-j].name, similarity=similarity)
            )
        else:
            originals[i] = True
    return twins


def _clustered(matrix: Floats) -> list[int]:
    """Each next feature is the one most like any so far (VAT, Bezdek and Hathaway 2002)."""
    order = [0]
    while len(order) < len(matrix):
        nearest = matrix[order].max(axis=0).round(9)
        nearest[order] = -1
        order.append(int(nearest.argmax()))
    return order


def find_redundancy(
    columns: Sequence[Column],
    presence_only: Collection[str],
    passing: Collection[str],
    threshold: float,
) -> Redundancy:
    """`columns` come in rank order, their rows shuffled. `passing` ones have precedence."""
    if len(columns) < 2:
        notes = ["There are no two features to compare."]
        return Redundancy(threshold=threshold, n=0, twins=[], names=[], matrix=[], notes=notes)
    n, notes = len(columns[0].values), []
    columns = [presence(column) if column.name in presence_only else column for column in columns]
    features = [feature for feature in map(_Feature, columns) if feature.margin.n]
    twins = _twins(features, passing, threshold) if features else []
    by_name = {column.name: column for column in columns}
    names = list(dict.fromkeys([*(name for t in twins for name in (t.of, t.feature)), *by_name]))[
        :MAP_FEATURES
    ]
    shown = [_Feature(by_name[name].take(np.arange(min(n, MAP_ROWS)))) for name in names]
    matrix = np.eye(len(shown))
    for i, j in zip(*np.triu_indices(len(shown), 1), strict=True):
        matrix[i, j] = matrix[j, i] = _likeness(shown[i], shown[j]).symmetric
    if len(columns) > len(names):
        notes.append(
            f"All {len(columns):,} features were compared; the map shows {len(names)}: "
            "twins first, then by rank."
        )
    if n > MAP_ROWS:
        notes.append(f"The map is drawn from a seeded sample of {MAP_ROWS:,} rows.")
    order = _clustered(matrix)
    return Redundancy(
        threshold=threshold,
        n=n,
        twins=twins,
        names=[names[i] for i in order],
        matrix=matrix[np.ix_(order, order)].round(4).tolist(),
        notes=notes,
    )


def closest(chosen: Sequence[Column], others: Sequence[Column]) -> list[Cover]:
    """For each of `others`, the chosen feature that is most like it."""
    if not (chosen and others):
        return []
    rows = np.arange(min(len(chosen[0].values), MAP_ROWS))
    columns = (column.take(rows) for column in (*chosen, *others))
    features = [_Feature(c if usable(c.values).any() else presence(c)) for c in columns]
    rough, covers = _screen(features, 0), []
    for index, other in enumerate(features[len(chosen) :], len(chosen)):
        likely = np.argsort(-rough[index][1][: len(chosen)], kind="stable")
        exact = {
            features[i].name: _likeness(features[i], other).symmetric for i in likely[:CANDIDATES]
        }
        by = max(exact, key=exact.__getitem__)
        covers.append(
            Cover(feature=other.name, by=by, similarity=exact[by], alike=exact[by] >= ALIKE)
        )
    return covers
