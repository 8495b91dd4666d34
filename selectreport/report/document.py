from typing import Any

from selectreport.report.summary import overview
from selectreport.results import ResultsFile


def document(results: ResultsFile, *, pdf: bool) -> dict[str, Any]:
    return overview(results) | {"pdf": pdf}
