"""Finds features that together give a numeric target exactly, as its parts give a total."""

from collections.abc import Collection, Sequence

import numpy as np

from selectreport.multivariate.design import LEVEL_ROWS, Block, Design, Layout, block_of
from selectreport.multivariate.linear import LinearFit
from selectreport.stats.column import Column
from selectreport.stats.margin import usable
from selectreport.stats.pair import Coded

EXACT_FIT_ROWS, EXACT_FIT_FEATURES = 2_000, 100
MOST_TERMS, MOST_LEVELS = 200, 30


def exact_members(fit: LinearFit, layout: Layout) -> list[str]:
    """The features without which the fit would be far from exact."""
    floor = max(1e3 * (1 - fit.r_squared), 1e-14) * fit.n
    lost = fit.coefficients[0] ** 2 / np.diag(fit.inverse)
    return [name for name, span in layout.spans.items() if lost[span].max() > floor]


def exact_fit(
    columns: Sequence[Column], target: Column, presence_only: Collection[str]
) -> list[str]:
    """`columns` come strongest first. Rows with a missing number are left out, up to half."""
    complete = np.ones(len(target.values), bool)
    for column in columns:
        both = complete & usable(column.values)
        if (
            column.type == "numeric"
            and column.name not in presence_only
            and 2 * both.sum() >= len(both)
        ):
            complete = both
    target, *columns = (column.take(np.flatnonzero(complete)) for column in (target, *columns))
    coded, blocks = Coded.of(target), list[Block]()
    room = min(coded.margin.n // 2, MOST_TERMS)
    for column in sorted(columns, key=lambda column: bool(column.levels[2:])):
        block = block_of(
            column, MOST_LEVELS, LEVEL_ROWS, presence_only=column.name in presence_only
        )
        if block and len(block.labels) <= room:
            blocks.append(block)
            room -= len(block.labels)
    # A target that hardly varies on these rows is fitted exactly by any column that marks a row.
    if not blocks or coded.margin.n - coded.margin.counts.max() < 2 * LEVEL_ROWS:
        return []
    design, scores = Design(blocks, coded.margin.n), coded.margin.as_values.scores
    layout = design.layout(block.name for block in blocks)
    assert scores is not None
    gram = design.gram[np.ix_(layout.columns, layout.columns)]
    fit = LinearFit(design.matrix[layout.columns], gram, scores[coded.codes])
    return exact_members(fit, layout) if fit.exact else []
