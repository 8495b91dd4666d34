"""The pictures that compare features: strengths and effective sample sizes."""

from selectreport.report import figures, plot
from selectreport.report.axis import Axis
from selectreport.report.deciding import deciding_columns
from selectreport.report.plot import MOST_BARS, Panel, Plot, extent, point
from selectreport.report.summary import line
from selectreport.report.table import Row
from selectreport.results import ResultsFile

PAGE_ONE = 60.0
"""The ranking's room, in the larger type of page one."""


def strength_plot(results: ResultsFile, most: int) -> Plot | None:
    """Page one's ranking, with the strongest probe as the noise line."""
    scored = [feature for feature in results.features if feature.strength is not None]
    if not scored:
        return None
    shown, columns = scored[:most], deciding_columns(results)
    points = [point(f.strength, f.strength_low, f.strength_high) for f in shown]
    tones = [plot.tone(feature) for feature in shown]
    rows = []
    for feature in shown:
        entry = line(feature, columns)
        decision = "▲ " * bool(feature.flags) + feature.decision.capitalize()
        cells = [decision, *(c.text for c in entry.deciding), figures.fixed(feature.strength)]
        rows.append(plot.feature_row(feature, cells, f"strength and 95% CI {entry.strength}"))

    caption = "Filled dots are kept, hollow ones dropped; lines are 95% intervals."
    if any(feature.flags for feature in shown):
        caption += " ▲ marks a flag."
    probes = [probe for probe in results.probes if probe.strength is not None]
    noise = max(probes, key=lambda probe: probe.strength or 0, default=None)
    if noise:
        points.append(point(noise.strength, noise.strength_low, noise.strength_high))
        tones.append("probe")
        cells = ["", *[""] * len(columns), figures.fixed(noise.strength)]
        rows.append(Row("Strongest probe", cells, aside=True))
        which = f"strongest of {len(probes):,} probes" if probes[1:] else "probe"
        caption += f" The dashed noise line is the {which}: random data put through the same tests."
    if results.policy.by and "association" not in results.policy.by:
        caption += " Strength is of each feature alone, and is not what the tests decide on."
    caption += plot.cut_note(len(shown), len(scored), "highest ranked")

    top = min(1, max(0.32, *extent(points)) + 0.02)
    panel = Panel("", Axis(0, 1 if top > 0.9 else top), len(rows))
    panel.rule(noise.strength if noise else None)
    for row, (estimate, shade) in enumerate(zip(points, tones, strict=True)):
        panel.dot(row, estimate, shade)
    heads = ["Feature", "Decision", *columns.values(), "Strength"]
    return Plot(heads, rows, [panel], caption, room=PAGE_ONE)


def effective_rows_plot(results: ResultsFile) -> Plot | None:
    found = [feature for feature in results.features if feature.effective_rows is not None]
    if not (results.dependence and found):
        return None
    shown = sorted(found, key=lambda feature: feature.effective_rows or 0)[:MOST_BARS]
    reach = max(results.data.rows_used, *(feature.effective_rows or 0 for feature in shown))
    bars = [
        (
            f,
            f.effective_rows or 0,
            None,
            [f"{f.profile.present:,}", figures.whole(f.effective_rows)],
        )
        for f in shown
    ]
    caption = "Effective sample size of each feature's test. Filled bars are kept; "
    caption += "the dashed line is all rows used." + plot.cut_note(
        len(shown), len(found), "smallest"
    )
    return plot.bar_plot(
        ["Values", "Effective"], bars, Axis(0, reach), caption, results.data.rows_used
    )
