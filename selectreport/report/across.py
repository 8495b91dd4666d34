"""The pictures that compare features: strengths, and the single-feature techniques."""

from collections.abc import Sequence
from dataclasses import replace

from selectreport import wording
from selectreport.report import figures
from selectreport.report.axis import Axis
from selectreport.report.lookup import measured
from selectreport.report.plot import MOST_ROWS, Panel, Plot, Tone, extent, point
from selectreport.report.summary import line, rank_heading
from selectreport.report.table import HALF, Row
from selectreport.results import Feature, ResultsFile

IV_BANDS = {0.02: "weak", 0.1: "medium", 0.3: "strong", 0.5: "suspiciously strong"}
"""Where each of the bands that are customary in credit scoring starts."""
IV_SCALE = 0.7
MOST_BARS = 20
PAGE_ONE = 60.0
"""The ranking's room, in the larger type of page one."""


def tone(feature: Feature) -> Tone:
    return "solid" if feature.decision == "keep" else "hollow"


def feature_row(feature: Feature, cells: Sequence[str], spoken: str = "") -> Row:
    return Row(feature.name, cells, spoken, link=feature.rank)


def cut_note(shown: int, total: int, which: str) -> str:
    return f" The {shown:,} {which} of {total:,} are shown." if shown < total else ""


def strength_plot(results: ResultsFile, most: int) -> Plot | None:
    """Page one's ranking, with the strongest probe as the noise line."""
    scored = [feature for feature in results.features if feature.strength is not None]
    if not scored:
        return None
    shown, rank_by = scored[:most], results.policy.rank_by
    heading = rank_heading(rank_by)
    points = [point(f.strength, f.strength_low, f.strength_high) for f in shown]
    tones = [tone(feature) for feature in shown]
    rows = []
    for feature in shown:
        entry = line(feature, rank_by)
        decision = "▲ " * bool(feature.flags) + feature.decision.capitalize()
        cells = [decision, *[entry.ranked_on] * bool(heading), figures.fixed(feature.strength)]
        rows.append(feature_row(feature, cells, f"strength and 95% CI {entry.strength}"))

    caption = "Filled dots are kept, hollow ones dropped; lines are 95% intervals."
    if any(feature.flags for feature in shown):
        caption += " ▲ marks a flag."
    probes = [probe for probe in results.probes if probe.strength is not None]
    noise = max(probes, key=lambda probe: probe.strength or 0, default=None)
    if noise:
        points.append(point(noise.strength, noise.strength_low, noise.strength_high))
        tones.append("probe")
        cells = ["", *[""] * bool(heading), figures.fixed(noise.strength)]
        rows.append(Row("Strongest probe", cells, aside=True))
        which = f"strongest of {len(probes):,} probes" if probes[1:] else "probe"
        caption += f" The dashed noise line is the {which}: random data put through the same tests."
    if results.policy.by and "association" not in results.policy.by:
        caption += " Strength is of each feature alone, and is not what the tests decide on."
    caption += cut_note(len(shown), len(scored), "highest ranked")

    top = min(1, max(0.32, *extent(points)) + 0.02)
    panel = Panel("", Axis(0, 1 if top > 0.9 else top), len(rows))
    panel.rule(noise.strength if noise else None)
    for row, (estimate, shade) in enumerate(zip(points, tones, strict=True)):
        panel.dot(row, estimate, shade)
    heads = ["Feature", "Decision", *filter(None, [heading]), "Strength"]
    return Plot(heads, rows, [panel], caption, room=PAGE_ONE)


def information_plot(results: ResultsFile) -> Plot | None:
    found = measured(results, "mutual_information")
    if not found:
        return None
    shown = found[:MOST_BARS]
    noise = max((probe.mutual_information or 0 for probe in results.probes), default=None)
    reach = [max(value, test.chance or 0) for _, test, value in shown]
    # One value far above the others runs off the scale, so that it does not flatten them.
    if reach[2:] and reach[0] > 8 * max(reach[1:]) > 0:
        reach[0] = 1.5 * max(reach[1:])
    panel = Panel("", Axis(0, max(*reach, noise or 0) or 1), len(shown))
    panel.rule(noise)
    rows = []
    for row, (feature, test, value) in enumerate(shown):
        panel.bar(row, value, tone(feature), test.chance)
        cells = [figures.fixed(value, 4), figures.fixed(test.chance, 4), figures.p(test.log10_p)]
        rows.append(feature_row(feature, cells))
    caption = f"Mutual information with {results.target.name}, in nats. Filled bars are kept. "
    caption += "The tick is the feature's chance level"
    caption += "." if noise is None else "; the dashed line is the highest probe."
    caption += cut_note(len(shown), len(found), "highest")
    return Plot(["Feature", "Nats", "Chance", "Raw p"], rows, [panel], caption)


def value_plot(results: ResultsFile) -> Plot | None:
    """Information values against their bands."""
    found = measured(results, "information_value")
    if not found:
        return None
    shown = found[:MOST_BARS]
    panel = Panel("", Axis(0, IV_SCALE), len(shown), ticks_at=list(IV_BANDS))
    rows = []
    for row, (feature, test, value) in enumerate(shown):
        panel.bar(row, value, tone(feature), test.chance)
        bands = ["unpredictive", *(name for start, name in IV_BANDS.items() if value >= start)]
        cells = [figures.fixed(value, 4), figures.fixed(test.chance, 4), bands[-1]]
        rows.append(feature_row(feature, cells))
    bands_text = wording.series([f"{name} from {start:g}" for start, name in IV_BANDS.items()])
    caption = f"The customary bands are {bands_text}. Filled bars are kept; "
    caption += "the tick is the feature's chance level."
    caption += cut_note(len(shown), len(found), "highest")
    return Plot(["Feature", "IV", "Chance", "Band"], rows, [panel], caption)


def evidence_plots(results: ResultsFile, features: Sequence[Feature]) -> list[Plot]:
    """Weight of evidence by bin, for those of `features` that have it, by information value."""
    plots, ranks = [], {feature.rank for feature in features}
    for feature, _, _ in measured(results, "information_value"):
        if feature.rank not in ranks or not feature.chart:
            continue
        bins = [bin for bin in feature.chart.bins if bin.woe is not None]
        reach = max((abs(bin.woe or 0) for bin in bins), default=0) or 1
        panel, rows = Panel("", Axis(-reach, reach), len(bins)), []
        for row, bin in enumerate(bins):
            panel.bar(row, bin.woe or 0, "solid" if bin.kind == "value" else "hollow")
            negatives = None if bin.positives is None else bin.n - bin.positives
            cells = [*map(figures.whole, (bin.positives, negatives)), figures.fixed(bin.woe, 3)]
            rows.append(Row(bin.label, cells, aside=bin.kind != "value"))
        if bins:
            plots.append(Plot([feature.name, "Pos.", "Neg.", "WoE"], rows, [panel], room=HALF))
    return plots


def frequency_plot(results: ResultsFile) -> Plot | None:
    """How often each feature was selected; the doubtful ones are shown first if some are cut."""
    found = [(f, f.stability) for f in results.features if f.stability]
    if not found:
        return None
    by_doubt = sorted(
        found, key=lambda e: ("unstable" not in e[0].flags, abs(e[1].frequency - 0.5))
    )
    shown = sorted(by_doubt[:MOST_ROWS], key=lambda e: (-e[1].frequency, e[0].rank))
    drift = any(stability.periods for _, stability in shown)
    panel, rows = Panel("", Axis(0, 1, "share"), len(shown)), []
    for row, (feature, stability) in enumerate(shown):
        panel.bar(row, stability.frequency, tone(feature))
        psi = max((period.psi for period in stability.periods), default=None)
        cells = [*[figures.fixed(psi, 3)] * drift, wording.percent(stability.frequency)]
        rows.append(feature_row(feature, cells))
    caption = "The share of half-samples that selected each feature. Filled bars are kept."
    caption += cut_note(len(shown), len(found), "least settled")
    return Plot(["Feature", *["Largest PSI"] * drift, "Selected"], rows, [panel], caption)


def period_plots(results: ResultsFile, most: int) -> list[Plot]:
    """The effect and the population stability index by period: unstable features first."""
    found = [f for f in results.features if f.stability and f.stability.periods]
    unstable = [f for f in found if any(alert.flag == "unstable" for alert in f.alerts)]
    ranks = {feature.rank for feature in unstable}
    rest = [f for f in found if f.rank not in ranks and "leakage" not in f.flags]
    plots = []
    for feature in (unstable + rest or found)[:most]:
        periods = feature.stability.periods if feature.stability else []
        axis = Axis.around([0, *extent(period.effect for period in periods)])
        panel, rows = Panel("", axis, len(periods)), []
        panel.rule(0)
        for row, period in enumerate(periods):
            panel.dot(row, period.effect)
            effect = figures.fixed(period.effect.value if period.effect else None)
            spoken = f"{period.label}, {period.n:,} rows, effect {figures.estimate(period.effect)}"
            start = period.label.partition(" to ")[0]
            rows.append(Row(start, [figures.fixed(period.psi, 3), effect], spoken))
        panel = replace(panel, joined=list(panel.marks))
        plots.append(Plot([feature.name, "PSI", "Effect"], rows, [panel], room=HALF))
    return plots


def effective_rows_plot(results: ResultsFile) -> Plot | None:
    found = [feature for feature in results.features if feature.effective_rows is not None]
    if not (results.dependence and found):
        return None
    shown = sorted(found, key=lambda feature: feature.effective_rows or 0)[:MOST_BARS]
    reach = max(results.data.rows_used, *(feature.effective_rows or 0 for feature in shown))
    panel, rows = Panel("", Axis(0, reach), len(shown)), []
    panel.rule(results.data.rows_used)
    for row, feature in enumerate(shown):
        panel.bar(row, feature.effective_rows or 0, tone(feature))
        cells = [f"{feature.profile.present:,}", figures.whole(feature.effective_rows)]
        rows.append(feature_row(feature, cells))
    caption = "Effective sample size of each feature's test. Filled bars are kept; "
    caption += "the dashed line is all rows used." + cut_note(len(shown), len(found), "smallest")
    return Plot(["Feature", "Values", "Effective"], rows, [panel], caption)
