"""The chart of an interaction: one feature's bins, in a panel for each of its partner's."""

import numpy as np

from selectreport.results import Bin, Chart, Effect
from selectreport.stats.bins import fold, quantile_bins
from selectreport.stats.column import Column, Ints
from selectreport.stats.margin import Margin, fewest_rows
from selectreport.stats.pair import Coded, Coding, Pair
from selectreport.stats.score import Contrasts
from selectreport.univariate.chart import Bins, chart
from selectreport.univariate.rates import reweighed
from selectreport.univariate.risk import risk_ratio

PANELS = 4


def _groups(found: Contrasts, most: int) -> tuple[Margin, Ints]:
    """A few bins or levels, and each row's; -1 where it has no value."""
    margin = found.margin
    bins, place = (
        quantile_bins(margin, most=most)
        if margin.quantity or (margin.ordered and len(margin) > most)
        else fold(margin, most)
    )
    return bins, np.append(place.astype(np.intp), -1)[found.codes]


def pair_chart(
    own: Contrasts, partner: Contrasts, target: Coded, column: Column, design_effect: float
) -> tuple[Chart, Effect | None]:
    """The target over the feature's bins, in a panel for each of the partner's; and the risk ratio
    of the cell that stands out."""
    (bins, rows), (panels, columns) = _groups(own, PANELS), _groups(partner, PANELS - 1)
    both = np.flatnonzero((rows >= 0) & (columns >= 0))
    used, codes, counts = np.unique(
        rows[both] * len(panels) + columns[both], return_inverse=True, return_counts=True
    )
    y, y_codes = target.margin.recount(target.codes[both])
    labels = [
        f"{bins.label(i)} and {partner.margin.name} is {panels.label(j)}"
        for i, j in zip(*np.divmod(used, len(panels)), strict=True)
    ]
    cells = Margin(own.margin.name, "categorical", np.arange(len(used)), counts, labels)
    drawn = chart(
        Bins(Pair.of(cells, y, Coding(None, codes, y_codes)), None, target.margin),
        design_effect,
        design_effect,
    )
    risk = risk_ratio([drawn], target.margin, cells.name, design_effect)
    cell_of = np.full(len(rows), len(used))
    cell_of[both] = codes
    drawn = reweighed(drawn, cell_of, column, target, design_effect)
    shown = {
        int(cell): bin
        for cell, bin in zip(used, drawn.bins, strict=True)
        if bin.n >= fewest_rows(len(rows))
    }
    values = [[e.value for e in bin.estimates if e] for bin in drawn.bins if all(bin.estimates)]
    series = int(np.ptp(values, axis=0).argmax()) if values else 0
    table = [[shown.get(i * len(panels) + j) for j in range(len(panels))] for i in range(len(bins))]
    picture = Chart(
        measure=drawn.measure,
        series=[f"{partner.margin.name}: {panels.label(j)}" for j in range(len(panels))],
        of=drawn.series[series],
        overall=[drawn.overall[series]] * len(panels),
        ordered=own.margin.ordered,
        bins=[
            Bin(
                label=bins.label(i),
                n=sum(cell.n for cell in row if cell),
                estimates=[cell.estimates[series] if cell else None for cell in row],
            )
            for i, row in enumerate(table)
            if any(row)
        ],
    )
    return picture, risk
