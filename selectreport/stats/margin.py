"""One column on its own: its distinct values and how often each occurs.

The planner sees only margins, which shuffling the target cannot change.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from selectreport.results import ColumnType
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.disclosure import fewest_shown

QUANTITIES = ("numeric", "datetime")
LARGEST = 1e150
"""Numbers beyond this count as infinite: their squares would overflow."""
BLOCK = 1 << 16


def fewest_rows(total: int) -> int:
    """The fewest rows that evidence may rest on: five, or over 5% of a table of under 100."""
    return min(5, total // 20 + 1)


def strays(counts: Ints, fewest: int) -> np.ndarray:
    """Which levels are tiny, if they are a handful of rows even when taken together."""
    tiny = counts < fewest
    return tiny & (counts[tiny].sum() < fewest)


def blocks(length: int) -> Iterator[slice]:
    """Slices short enough for their temporary arrays to stay in the processor's cache."""
    return (slice(start, start + BLOCK) for start in range(0, length, BLOCK))


def dot(a: np.ndarray, b: np.ndarray) -> float:
    """A sum of products that, unlike BLAS, gives the same bits on any number of threads."""
    return float(np.einsum("i,i", a, b))


@dataclass(frozen=True, eq=False)
class Side:
    """How a test sees a column: as unordered groups, or as scores with mean 0 and variance 1."""

    counts: Ints
    scores: Floats | None = None
    mean: float = 0.0
    sd: float = 1.0
    """The scores were (original - mean) / sd, with the divisor n."""
    ranked: bool = False

    @cached_property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def df(self) -> int:
        return len(self.counts) - 1 if self.scores is None else 1

    @cached_property
    def powers(self) -> tuple[float, float, float]:
        """The mean third, fourth and sixth powers of the scores."""
        assert self.scores is not None
        third = fourth = sixth = 0.0
        for part in blocks(len(self.counts)):
            score = self.scores[part]
            cube = score * score * score
            weighted = cube * self.counts[part]
            third += float(weighted.sum())
            fourth += dot(weighted, score)
            sixth += dot(weighted, cube)
        return third / self.n, fourth / self.n, sixth / self.n

    @property
    def skewness(self) -> float:
        return self.powers[0]

    @property
    def kurtosis(self) -> float:
        """Excess kurtosis: 0 for a normal distribution."""
        return self.powers[1] - 3


def _scored(values: Floats, counts: Ints, n: int, *, ranked: bool) -> Side:
    # Subtracting one of the column's own values first keeps the digits of values near 1e9.
    anchor, span = float(values[len(values) // 2]), float(values[-1] - values[0]) or 1.0
    scores = values - anchor
    scores /= span
    shift = dot(scores, counts) / n
    scores -= shift
    sd = math.sqrt(float(np.einsum("i,i,i", scores, scores, counts)) / n)
    scores /= sd or 1.0
    return Side(counts, scores, anchor + shift * span, sd * span, ranked)


@dataclass(frozen=True, eq=False)
class Margin:
    name: str
    type: ColumnType
    keys: np.ndarray
    """The distinct values, ascending: numbers, or positions in `levels`."""
    counts: Ints
    levels: Sequence[str] = ()
    positive: int | None = None
    binned: bool = False
    """The groups are ordered bins of a quantity."""
    fewest: int = 1
    """The fewest rows of a value that a report may show, given the size of the whole table."""

    def __len__(self) -> int:
        return len(self.counts)

    @cached_property
    def n(self) -> int:
        return int(self.counts.sum())

    @property
    def quantity(self) -> bool:
        return self.type in QUANTITIES

    @property
    def ordered(self) -> bool:
        return self.quantity or self.type == "ordinal"

    @property
    def event(self) -> int:
        """Of two groups, the one that effects point to: the positive class, else the second."""
        return int(self.positive is None or self.keys[1] == self.positive)

    def label(self, index: int | np.integer) -> str:
        return self.levels[int(self.keys[index])]

    def inner_range(self, rows: int) -> tuple[float, float]:
        """The values of the `rows`-th rows from each end."""
        first, last = (
            min(int(np.cumsum(counts[:rows]).searchsorted(rows)), len(self) - 1)
            for counts in (self.counts, self.counts[::-1])
        )
        return self.values[first], self.values[-1 - last]

    @cached_property
    def values(self) -> Floats:
        """Each distinct value as a number. Ordinal levels that are rising numbers count as such."""
        if self.type == "ordinal":
            try:
                numbers = np.array([float(level) for level in self.levels])
            except ValueError:
                numbers = np.array([np.nan])
            if (np.abs(numbers) < LARGEST).all() and (np.diff(numbers) > 0).all():
                return numbers[self.keys]
            return self.keys + 1.0
        return np.asarray(self.keys, dtype=float)

    @cached_property
    def as_groups(self) -> Side:
        return Side(self.counts)

    @cached_property
    def as_values(self) -> Side:
        return _scored(self.values, self.counts, self.n, ranked=False)

    @cached_property
    def as_clipped(self) -> Side:
        """The values, winsorised so that no handful of rows stands out from all the others."""
        values = np.clip(self.values, *self.inner_range(fewest_rows(self.n)))
        return _scored(values, self.counts, self.n, ranked=False)

    @cached_property
    def as_ranks(self) -> Side:
        return _scored(midranks(self.counts), self.counts, self.n, ranked=True)

    def recount(self, codes: Ints) -> tuple[Margin, Ints]:
        """The margin of some of the rows, and those rows' codes in it."""
        counts = np.bincount(codes, minlength=len(self))
        if counts.all():
            return replace(self, counts=counts), codes
        kept = counts > 0
        renumber = np.cumsum(kept, dtype=codes.dtype) - 1
        return replace(self, keys=self.keys[kept], counts=counts[kept]), renumber[codes]


def midranks(counts: Ints) -> Floats:
    ranks: np.ndarray = counts * -0.5
    ranks += np.cumsum(counts, dtype=counts.dtype)
    ranks += 0.5
    return ranks


def usable(values: Floats) -> np.ndarray:
    """Which rows have a finite value."""
    return (values < LARGEST) & (values > -LARGEST)


def encode(column: Column, rows: Ints | None = None) -> tuple[Margin, Ints, Ints | None]:
    """Sort or count the given rows, all of which have values.

    Returns the margin, a code for each row, and the rows in the order of those codes (None for all
    rows in file order). Sorted columns stay sorted, so later passes read memory in sequence.
    """
    values = column.values if rows is None else column.values[rows]
    margin = Margin(
        column.name,
        column.type,
        values[:0],
        np.zeros(0, int),
        column.levels,
        column.positive,
        fewest=fewest_shown(len(column.values)),
    )
    if not len(values):
        return margin, np.zeros(0, np.int8), rows
    if not margin.quantity or _whole_and_narrow(values):
        low = values.min() if margin.quantity else 0
        codes: Ints = (values - low).astype(np.int32)
        keys = np.arange(int(codes.max()) + 1) + low
        margin, codes = replace(margin, keys=keys, counts=np.zeros(len(keys), np.int8)).recount(
            codes
        )
        return margin, codes.astype(np.int8 if len(margin) < 127 else np.int32, copy=False), rows
    order, values = _sorted(values)
    rows = order if rows is None else rows.take(order)
    del order
    fresh = np.empty(len(values) + 1, bool)
    fresh[0] = fresh[-1] = True
    np.not_equal(values[1:], values[:-1], out=fresh[1:-1])
    if fresh.all():
        margin = replace(margin, keys=values, counts=np.ones(len(values), np.int32))
        return margin, np.arange(len(values), dtype=np.int32), rows
    starts = np.flatnonzero(fresh)
    margin = replace(margin, keys=values[starts[:-1]], counts=np.diff(starts).astype(np.int32))
    codes = fresh[:-1].astype(np.int32)
    codes[0] = 0
    return margin, np.cumsum(codes, out=codes), rows


def _sorted(values: Floats) -> tuple[Ints, Floats]:
    """The order that sorts the values, and the values in it.

    `sort` is four times as quick as `argsort`, so each row's number rides in its value's last bits.
    """
    last_bits = (1 << len(values).bit_length()) - 1
    keys = values.astype(np.float64, copy=False).view(np.int64) & ~last_bits
    keys |= np.arange(len(values), dtype=np.int32)
    keys.view(np.float64).sort()
    keys &= last_bits
    order, values = keys.astype(np.int32), values.take(keys)
    del keys
    if (values[1:] < values[:-1]).any():  # Some differ only in those bits.
        again = np.argsort(values, kind="stable")
        order, values = order.take(again), values.take(again)
    return order, values


def _whole_and_narrow(values: Floats) -> bool:
    head = values[:64]
    return bool(
        (head == np.floor(head)).all()
        and np.ptp(values) <= len(values)
        and np.abs(head[0]) < 2**52
        and (values == np.floor(values)).all()
    )
