"""Mutual information against its chance level."""

from collections.abc import Mapping
from typing import Any

from selectreport.report import figures
from selectreport.report.axis import Axis
from selectreport.report.coverage import notable
from selectreport.report.lookup import measured
from selectreport.report.plot import MOST_BARS, bar_plot, cut_note
from selectreport.results import ResultsFile


def part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    found = measured(results, "mutual_information")
    if not found:
        return None
    shown = found[: min(len(notable([f for f, _, _ in found], limits)), MOST_BARS)]
    noise = max((probe.mutual_information or 0 for probe in results.probes), default=None)
    reach = [max(value, test.chance or 0) for _, test, value in shown]
    # One value far above the others runs off the scale, so that it does not flatten them.
    if reach[2:] and reach[0] > 8 * max(reach[1:]) > 0:
        reach[0] = 1.5 * max(reach[1:])
    bars = [
        (f, v, t.chance, [figures.fixed(v, 4), figures.fixed(t.chance, 4), figures.p(t.log10_p)])
        for f, t, v in shown
    ]
    axis = Axis(0, max(*reach, noise or 0) or 1)
    caption = f"Mutual information with {results.target.name}, in nats. Filled bars are kept. "
    caption += "The tick is the feature's chance level"
    caption += "." if noise is None else "; the dashed line is the highest probe."
    caption += cut_note(len(shown), len(found), "highest")
    return {"plot": bar_plot(["Nats", "Chance", "Raw p"], bars, axis, caption, noise)}
