"""Feature selection reports that a model reviewer can sign."""

from selectreport.errors import DataError, SelectReportError, SetupError, SpecError
lazy from selectreport.api import Results, analyze, build, load_results
lazy from selectreport.selector import Selector
lazy from selectreport.spec import Spec

__version__ = "0.1.0"
__all__ = [
    "DataError",
    "Results",
    "SelectReportError",
    "Selector",
    "SetupError",
    "Spec",
    "SpecError",
    "analyze",
    "build",
    "load_results",
]
