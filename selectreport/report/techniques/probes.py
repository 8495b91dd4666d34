"""The table of probes."""

from collections.abc import Mapping
from typing import Any

from selectreport.report import figures
from selectreport.report.lookup import shortened
from selectreport.report.table import Row, TextTable
from selectreport.results import Probe, ResultsFile

TITLE = "Random probes"


def _row(probe: Probe) -> Row:
    names = (figures.brief(test.name) for test in probe.tests if test.test == probe.test)
    cells = [next(names, figures.ABSENT), figures.strength(probe)]
    cells += [figures.p_value(probe.p_value), figures.fixed(probe.mutual_information, 4)]
    return Row(probe.name, cells)


def part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    if not results.probes:
        return None
    most = limits["table"]
    heads = ["Probe", "Test", "Strength (95% CI)", "Raw p", "MI (nats)"]
    caption = shortened(most, len(results.probes), "probe", "the first")
    rows = list(map(_row, results.probes[:most]))
    table = TextTable("probes", heads, rows, caption, ["Test"], fills=False)
    strongest = max(results.probes, key=lambda probe: probe.strength or 0)
    return {"table": table.without_empty_columns(), "strongest": _row(strongest)}
