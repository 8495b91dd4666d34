"""Feature selection reports that a model reviewer can sign."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from selectreport.errors import DataError, SelectReportError, SetupError, SpecError

if TYPE_CHECKING:
    from selectreport.api import Results, analyze, build, load_results
    from selectreport.selector import Selector
    from selectreport.spec import Spec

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


def __getattr__(name: str) -> Any:
    """Load the numerical libraries on first use, so that the import itself is instant."""
    if name not in __all__:
        raise AttributeError(f"module 'selectreport' has no attribute {name!r}")
    module = {"Selector": "selector", "Spec": "spec"}.get(name, "api")
    return getattr(import_module(f"selectreport.{module}"), name)


def __dir__() -> list[str]:
    return __all__
