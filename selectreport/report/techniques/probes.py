"""The table of probes."""

from collections.abc import Mapping
from typing import Any

from selectreport.report import figures
from selectreport.report.lookup import shortened
from selectreport.report.table import Row, TextTable
from selectreport.results import ResultsFile

TITLE = "Random probes"


def part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    rows, most = [], limits["table"]
    for probe in results.probes[:most]:
        names = (figures.brief(test.name) for test in probe.tests if test.test == probe.test)
        cells = [next(names, figures.ABSENT), figures.strength(probe)]
        cells += [figures.p_value(probe.p_value), figures.fixed(probe.mutual_information, 4)]
        rows.append(Row(probe.name, cells))
    heads = ["Probe", "Test", "Strength (95% CI)", "Raw p", "MI (nats)"]
    caption = shortened(most, len(results.probes), "probe", "the first")
    table = TextTable("probes", heads, rows, caption, ["Test"], fills=False)
    return {"table": table.without_empty_columns()} if rows else None
