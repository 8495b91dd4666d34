"""Turns features into the columns of a regression, and finds those that repeat others."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from selectreport.stats.bins import commonest
from selectreport.stats.column import Column, Floats, Ints
from selectreport.stats.margin import QUANTITIES, encode, usable
from selectreport.wording import date_text, number

Span = tuple[float, float] | None
LEVEL_ROWS = 5
"""Rarer levels are pooled: a term for a row or two fits exactly, and robust errors fail."""
ALIASED = 1e-9
"""A column with no more than this share of its variance left is a sum of the others."""


@dataclass(frozen=True, eq=False)
class Block:
    """One feature's terms, one row each, standardised: (original - mean) / sd."""

    name: str
    labels: list[str]
    terms: Floats
    means: Floats
    sds: Floats
    pooled: bool = False
    factor: bool = False
    """Its levels are tested together, as F, even where there are only two."""


def _curve_terms(column: Column, present: np.ndarray, span: Span) -> list[tuple[str, np.ndarray]]:
    """A cubic spline with knots at the quartiles, and a step for a band that stands out."""
    values = np.where(present, column.values, np.median(column.values[present]))
    margin = encode(column, np.flatnonzero(present))[0]
    least, most = margin.inner_range(margin.fewest)

    def text(value: float) -> str:
        return (date_text if column.type == "datetime" else number)(min(max(value, least), most))

    knots = np.unique(np.quantile(values, [0.25, 0.5, 0.75], method="nearest"))
    middle, name = float(np.median(values)), column.name
    # A few far values would take the whole of each power.
    low, high = np.quantile(values, [0.005, 0.995])
    near = np.clip(values, low - (high - low), high + (high - low))
    with np.errstate(over="ignore"):
        terms: list[tuple[str, np.ndarray]] = [
            (f"{name} squared, from {text(middle)}", (near - middle) ** 2),
            (f"{name} cubed, from {text(middle)}", (near - middle) ** 3),
            *((f"{name} cubed, above {text(k)}", np.maximum(near - k, 0) ** 3) for k in knots),
        ]
    terms = [term for term in terms if usable(term[1]).all()]
    if span:
        inside = (values >= span[0]) & (values <= span[1])
        terms.append((f"{column.name} from {text(span[0])} to {text(span[1])}", inside))
    return terms


def _numeric_terms(column: Column, present: np.ndarray) -> list[tuple[str, np.ndarray]]:
    label = f"{column.name} (per day)" if column.type == "datetime" else column.name
    if present.all():
        return [(label, column.values)]
    terms = [(label, np.where(present, column.values, np.median(column.values[present])))]
    if np.count_nonzero(~present) >= LEVEL_ROWS:
        terms.append((f"{column.name} is missing", ~present))
    return terms


def _level_terms(
    column: Column, present: np.ndarray, most: int, fewest: int
) -> tuple[list[tuple[str, np.ndarray]], bool]:
    absent = len(column.levels)
    codes = np.where(present, column.values, absent).astype(np.int32)
    counts = np.bincount(codes, minlength=absent + 1)
    own = counts >= (1 if column.type == "binary" else fewest)
    own[absent] = counts[absent] >= LEVEL_ROWS
    kept = commonest(counts * own, most)
    kept = kept[own[kept]]
    # A few missing values count as the commonest level, just as a number takes its median.
    rest = np.setdiff1d(np.flatnonzero(counts[: absent + own[absent]]), kept)
    if not len(kept):
        return [], True

    def label(level: int) -> str:
        return "missing" if level == absent else column.levels[level]

    base = kept[0] if column.type == "binary" else kept[counts[kept].argmax()]
    terms = [(f"{column.name}: {label(k)} vs {label(base)}", codes == k) for k in kept if k != base]
    if counts[rest].sum() > 1:
        pool = label(rest[0]) if len(rest) == 1 else f"{len(rest):,} rarer levels"
        terms.append((f"{column.name}: {pool} vs {label(base)}", np.isin(codes, rest)))
    return terms, len(rest) > 1 or counts[rest].sum() == 1


def block_of(
    column: Column,
    most_levels: int,
    fewest: int,
    *,
    presence_only: bool = False,
    curves: Mapping[str, Span] | None = None,
) -> Block | None:
    """None where nothing varies on these rows."""
    present, pooled = usable(column.values), False
    if presence_only or not present.any():
        terms = [(f"{column.name} is missing", ~present)]
    elif column.type in QUANTITIES:
        terms = _numeric_terms(column, present)
        terms += (
            _curve_terms(column, present, curves[column.name])
            if curves and column.name in curves
            else []
        )
    else:
        terms, pooled = _level_terms(column, present, most_levels, fewest)
    terms = [(label, values) for label, values in terms if values.min() != values.max()]
    if not terms:
        return None
    matrix = np.array([values for _, values in terms], dtype=float)
    # Subtracting one of the column's own values first keeps the digits of values near 1e9.
    anchor = matrix.min(axis=1, keepdims=True)
    matrix -= anchor
    span = matrix.max(axis=1, keepdims=True)
    matrix /= span
    shift = matrix.mean(axis=1, keepdims=True)
    matrix -= shift
    sd = np.sqrt(np.einsum("ij,ij->i", matrix, matrix) / matrix.shape[1])[:, None]
    matrix /= sd
    labels = [label for label, _ in terms]
    means, sds = (anchor + shift * span).ravel(), (sd * span).ravel()
    factor = column.type in ("categorical", "ordinal") and not presence_only
    return Block(column.name, labels, matrix, means, sds, pooled, factor)


@dataclass(frozen=True, eq=False)
class Layout:
    """The independent columns of some features. Column 0 is the intercept."""

    columns: Ints
    """Positions in the design."""
    spans: dict[str, slice]
    """Each fitted feature's place within `columns`."""
    aliased: dict[str, list[str]]
    """Features with no column left, and the features that they are a sum of."""


class Design:
    """All blocks side by side, strongest first, so that of two aliased features the weaker goes."""

    def __init__(self, blocks: Sequence[Block], n: int) -> None:
        self.matrix = np.concatenate([np.ones((1, n)), *(block.terms for block in blocks)])
        self.owners = ["", *(block.name for block in blocks for _ in block.labels)]
        self.factors = {block.name for block in blocks if block.factor}
        self.labels = ["Intercept", *(label for block in blocks for label in block.labels)]
        self.means = np.concatenate([[0.0], *(block.means for block in blocks)])
        self.sds = np.concatenate([[1.0], *(block.sds for block in blocks)])
        self.gram = self.matrix @ self.matrix.T / n

    def layout(self, names: Iterable[str]) -> Layout:
        wanted = {"", *names}
        columns = [i for i, owner in enumerate(self.owners) if owner in wanted]
        columns, sources = self._independent(columns)
        spans: dict[str, slice] = {}
        for place, column in enumerate(columns[1:], 1):
            owner = self.owners[column]
            spans[owner] = slice(spans[owner].start if owner in spans else place, place + 1)
        aliased = {name: list(found) for name, found in sources.items() if name not in spans}
        return Layout(np.array(columns), spans, aliased)

    def _independent(self, columns: list[int]) -> tuple[list[int], dict[str, dict[str, None]]]:
        """A Cholesky factor's inverse, grown a column at a time past the dependent ones."""
        inverse = np.zeros((len(columns), len(columns)))
        kept: list[int] = []
        sources: dict[str, dict[str, None]] = {}
        for column in columns:
            k = len(kept)
            row = inverse[:k, :k] @ self.gram[kept, column]
            weights, left = row @ inverse[:k, :k], self.gram[column, column] - row @ row
            if left > ALIASED:
                inverse[k, : k + 1] = np.append(-weights, 1) / left**0.5
                kept.append(column)
                continue
            found = (self.owners[kept[i]] for i in np.flatnonzero(np.abs(weights) > 1e-4))
            sources.setdefault(self.owners[column], {}).update(dict.fromkeys(filter(None, found)))
        return kept, sources
