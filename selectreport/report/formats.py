"""Turns results into the bytes of each format."""

import csv
import io
from collections.abc import Callable
from functools import partial
from pathlib import Path

from selectreport.report.deciding import figure_of, stored_figures
from selectreport.report.document import document
from selectreport.report.escaping import spreadsheet_text
from selectreport.report.lookup import lead_test
from selectreport.report.pdf import start_pdf
from selectreport.report.summary import change_groups, overview
from selectreport.report.templating import fill
from selectreport.results import Changes, Format, ResultsFile
from selectreport.results.run import json_bytes

TABLE_COLUMNS = (
    *("rank", "name", "type", "decision", "reason", "flags"),
    *("test", "n", "statistic", "df", "p_value", "p_adjusted", "log10_p", "log10_p_adjusted"),
    *("found_by", "strength", "strength_low", "strength_high", "explanation"),
)


def render(results: ResultsFile, format: Format, templates: Path | None = None) -> bytes:
    """One report. `templates` is a folder that is searched before the built-in templates."""
    match format:
        case "html":
            return fill("report.html", document(results, pdf=False), templates).encode()
        case "pdf":
            return start(results, format, templates)()
        case "json":
            return json_bytes(results)
        case "md":
            return fill("summary.md", overview(results), templates).encode()
        case "csv":
            return _decision_csv(results)
    raise ValueError(f"There is no report format {format!r}.")


def start(results: ResultsFile, format: Format, templates: Path | None) -> Callable[[], bytes]:
    """Returns a function that gives the report. A second process may print a PDF meanwhile."""
    if format != "pdf":
        return partial(render, results, format, templates)
    page = fill("report.html", document(results, pdf=True), templates)
    return start_pdf(page, results, templates)


def notebook_html(results: ResultsFile) -> str:
    """The decision table as a fragment that brings its own style."""
    return fill("notebook.html", overview(results))


def changes_markdown(changes: Changes) -> str:
    """What changed between two runs, for a pull request."""
    return fill("changes.md", {"changes": change_groups(changes), "change_notes": changes.notes})


def table_columns(results: ResultsFile) -> list[str]:
    return [*TABLE_COLUMNS, *stored_figures(results)]


def table_rows(results: ResultsFile) -> list[list[object]]:
    """The decision table's cells, under `table_columns`."""
    rows, codes = [], stored_figures(results).values()
    for feature in results.features:
        cells = dict(feature) | {"flags": " ".join(feature.flags)}
        if test := lead_test(feature):
            cells |= {"test": test.test, "n": test.n, "statistic": test.statistic}
            cells["df"] = " ".join(f"{df:.10g}" for df in test.df)
        rows.append([*map(cells.get, TABLE_COLUMNS), *(figure_of(feature, c).value for c in codes)])
    return rows


def _decision_csv(results: ResultsFile) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(table_columns(results))
    for row in table_rows(results):
        writer.writerow(spreadsheet_text(cell) if isinstance(cell, str) else cell for cell in row)
    # Without the byte-order mark, Excel reads the file in a legacy encoding.
    return text.getvalue().encode("utf-8-sig")
