"""The pictures of one feature: the target by level or bin, and box plots."""

from selectreport import wording
from selectreport.report import figures
from selectreport.report.axis import Axis
from selectreport.report.plot import Mark, Panel, Plot, extent
from selectreport.report.table import Row
from selectreport.results import Chart, Comparison, Estimate, Feature, Group, ResultsFile


def target_plot(feature: Feature, chart: Chart, results: ResultsFile, room: float) -> Plot:
    """The target's rate or mean in each level or bin, with one panel for each series."""
    rates, single = chart.measure == "rate", len(chart.series) == 1
    every = [estimate for bin in chart.bins for estimate in bin.estimates]
    panels, letters = [], 72 / len(chart.series)
    lead = f"{results.target.name} = " * (max(map(figures.width, chart.series)) > letters)
    for index, (name, overall) in enumerate(zip(chart.series, chart.overall, strict=True)):
        estimates = [bin.estimates[index] for bin in chart.bins]
        axis = Axis.around(
            [overall, *_reach(every if chart.of else estimates, rates)],
            "share" if rates else "number",
        )
        title = "" if single else name.removeprefix(lead)
        panel = Panel(title, axis, len(chart.bins))
        panel.rule(overall)
        for row, (bin, estimate) in enumerate(zip(chart.bins, estimates, strict=True)):
            panel.dot(row, estimate, "solid" if bin.kind == "value" else "hollow")
            if estimate and chart.ordered and bin.kind == "value":
                panel.joined.append(panel.marks[-1])
        panels.append(panel)

    style = figures.rate if rates else lambda value: figures.number(value, 4)
    firsts = [next((e.value for e in bin.estimates if e), None) for bin in chart.bins]
    firsts.append(chart.overall[0])
    *values, overall_text = map(figures.rate, firsts) if rates else figures.column(firsts)
    rows = []
    for bin, value in zip(chart.bins, values, strict=True):
        spoken = "; ".join(
            f"{name}: {style(e.value)}, 95% CI {figures.span(e.low, e.high, style)}"
            for name, e in zip(chart.series, bin.estimates, strict=True)
            if e
        )
        cells = [f"{bin.n:,}", value] if single else [f"{bin.n:,}"]
        rows.append(Row(bin.label, cells, spoken, aside=bin.kind != "value"))

    if chart.of:
        caption = (
            f"{'Rate of ' * rates}{figures.clip(chart.of, 70)} over the pair, with 95% intervals; "
        )
        caption += "dashed: overall. The rows of each line are divided among the panels."
    elif single:
        what = "Rate of " * rates + figures.clip(chart.series[0], 70)
        caption = f"{what} with 95% intervals; dashed: overall, {overall_text}."
    else:
        shown, total = len(chart.series), len(results.target.classes)
        classes = (
            f"the {shown} most common of the {total:,} classes" if shown < total else "each class"
        )
        caption = f"Share of {classes} of {figures.clip(results.target.name)} with 95% intervals; "
        caption += "dashed: overall. Each panel has its own scale."
    counted = "Rows in all" if chart.of else "Rows"
    heads = [
        chart.by or feature.name,
        counted,
        *["Rate" if rates or results.target.type in ("count", "survival") else "Mean"] * single,
    ]
    return Plot(heads, rows, panels, caption, 30, room)


def _reach(found: list[Estimate | None], rates: bool) -> list[float]:
    """The scale's extent. A tiny group's vast interval may run off it, not flatten the rest."""
    estimates = [estimate for estimate in found if estimate]
    if rates or len(estimates) < 2:
        return extent(estimates)
    values = [estimate.value for estimate in estimates]
    widths = sorted(estimate.high - estimate.low for estimate in estimates)
    room = max(max(values) - min(values), 2 * widths[(len(widths) - 1) // 2])
    if not room:
        return extent(estimates)
    return [min(max(end, min(values) - room), max(values) + room) for end in extent(estimates)]


def _box(group: Group) -> list[float]:
    points = group.whisker_low, group.q1, group.median, group.q3, group.whisker_high
    return [point for point in points if point is not None]


def box_plot(comparison: Comparison, room: float) -> Plot:
    groups, dates = comparison.groups, comparison.scale == "date"
    ends = [end for g in groups for end in (g.mean, *_box(g))]
    panel = Panel("", Axis.around(ends, "date" if dates else "number"), len(groups))
    style = wording.date_text if dates else lambda value: figures.number(value, 4)
    means = figures.column([group.mean for group in groups], 4)
    sds = figures.column([group.sd for group in groups], 4, apart=False)
    rows, x = [], panel.axis.x
    for row, g in enumerate(groups):
        cells = [style(g.mean)] if dates else [means[row], sds[row]]
        if box := _box(g):
            low, q1, median, q3, high = box
            inner = x(q1), x(q3), x(g.mean)
            panel.marks.append(Mark("box", panel.y(row), x(median), x(low), x(high), inner=inner))
            spoken = f"median {style(median)}, quartiles {style(q1)} and {style(q3)}"
        else:
            panel.dot(row, Estimate(value=g.mean, low=g.mean, high=g.mean), "hollow")
            spoken = f"mean {style(g.mean)}"
        rows.append(Row(g.label, [f"{g.n:,}", *cells], spoken))
    of = "The score of " * (comparison.scale == "level") + figures.clip(comparison.of)
    caption = f"{of}: quartiles, whiskers and mean (dot). Whiskers leave out the extremes."
    if not all(map(_box, groups)):
        caption += " A group of under 20 rows shows only its mean."
    if comparison.omitted:
        caption += f" The test also used {wording.count(comparison.omitted, 'smaller group')}."
    heads = [comparison.by, "Rows", *(["Mean"] if dates else ["Mean", "SD"])]
    return Plot(heads, rows, [panel], caption, 24, room)
