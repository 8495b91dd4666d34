"""Reads new rows of a feature as the numbers that a run tested."""

from typing import Any

from selectreport.data.dataset import Rows
from selectreport.data.frames import read_frame
from selectreport.data.infer import type_column
from selectreport.data.names import entry_for
from selectreport.data.quantities import AS_SECONDS
from selectreport.results import Feature, ResultsFile
from selectreport.spec import Spec
from selectreport.stats.column import Floats

DATE_ORDERS = {"dates were read day first.": "%d/%m/", "dates were read month first.": "%m/%d/"}
DECIMAL_COMMA = (
    "the comma was read as the decimal mark.",
    "the point was read as a thousands separator.",
)


def as_tested(results: ResultsFile, feature: Feature, values: Any) -> Floats:
    """A pandas column as numbers, or for dates as days since 1970.

    A few new rows may not show the order of a date or the decimal mark, so the run's notes do.
    """
    settings = results.spec["dataset"]
    keys = ("missing", "decimal", "date_format", "unreadable")
    given = {key: settings[key] for key in keys if key in settings}
    spec = Spec.model_validate({"target": results.target.name, "dataset": given})
    cells = Rows(read_frame(values.to_frame("x"), spec), spec.dataset).cells("x")
    cells.name = feature.name
    own = entry_for(results.spec.get("features", {}), feature.name) or {}
    cells.missing = [*cells.missing, *own.get("missing", ()), *own.get("special", ())]

    def noted(text: str) -> bool:
        return f"{feature.name}: {text}" in results.data.notes

    cells.timed = noted(AS_SECONDS)
    year = "%y" if noted("two-digit years were read as 1969 to 2068.") else "%Y"
    for note, order in DATE_ORDERS.items():
        if noted(note):
            cells.date_format = order + year
    about_file = (note for note in results.data.notes if note.startswith("The file has "))
    if any(map(noted, DECIMAL_COMMA)) or any("decimal commas" in note for note in about_file):
        cells.usual_decimal = ","
    return type_column(cells, feature.type).values
