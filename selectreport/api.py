"""The Python interface. The command and the scikit-learn selector call it too."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import PrivateAttr, ValidationError
lazy import pandas as pd

from selectreport.errors import DataError, SpecError
from selectreport.results import FORMAT, Changes, ResultsFile
from selectreport.results.changes import compare
lazy from selectreport import pipeline
lazy from selectreport.data import load_inputs
lazy from selectreport.execution.cluster import ClusterPool
lazy from selectreport.execution.context import Context
lazy from selectreport.execution.pool import Pool, Progress
lazy from selectreport.report import notebook_html, write_reports
lazy from selectreport.report.formats import table_columns, table_rows
lazy from selectreport.report.plain import decisions_text
lazy from selectreport.spec import Spec

Location = str | os.PathLike[str]


class Results(ResultsFile):
    """Everything that one run found. In a notebook it displays as the decision table."""

    _formats: Sequence[str] = PrivateAttr(("html", "pdf", "json"))
    _templates: Path | None = PrivateAttr(None)
    _inputs: tuple[Path, ...] = PrivateAttr(())

    def to_frame(self) -> pd.DataFrame:
        """One row for each feature, in rank order."""
        return pd.DataFrame(table_rows(self), columns=table_columns(self))

    def write(
        self,
        out: Location = "reports",
        formats: str | Iterable[str] | None = None,
        name: str | None = None,
    ) -> list[Path]:
        """Write `out/<name>.<format>` for each format, and return the paths."""
        name, wanted = name or self.provenance.spec_name, _listed(formats) or self._formats
        return write_reports(self, Path(out), name, wanted, self._templates, self._inputs)

    def changes_since(self, old: ResultsFile | Location) -> Changes:
        return compare(old if isinstance(old, ResultsFile) else load_results(old), self)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ResultsFile) and self.to_dict() == other.to_dict()

    def _headline(self) -> str:
        kept, total = len(self.selected), len(self.features)
        return f"{kept:,} of {total:,} features kept for {self.target.name}"

    def __repr__(self) -> str:
        return f"<Results: {self._headline()}>"

    def __str__(self) -> str:
        return f"{self._headline()}\n{decisions_text(self)}"

    def _repr_html_(self) -> str:
        return notebook_html(self)


def _listed(formats: str | Iterable[str] | None) -> list[str]:
    names = formats.split(",") if isinstance(formats, str) else formats or ()
    return [name.strip().lower() for name in names if name.strip()]


def _with_target(spec: Any, target: Any) -> Any:
    if target is None:
        if spec is None:
            raise SpecError('Give a spec, or name the column to predict, as in `target="y"`.')
        return spec
    if hasattr(spec, "columns"):
        raise SpecError('The first argument is the spec. Write `data=frame, target="y"`.')
    if spec is not None and (not isinstance(spec, Mapping) or "target" in spec):
        raise SpecError("The spec names its own target. Leave out `target=`, or the spec.")
    return {**(spec or {}), "target": target}


def analyze(
    spec: Location | Mapping[Any, Any] | Spec | None = None,
    data: Any = None,
    *,
    target: str | Mapping[str, Any] | None = None,
    against: ResultsFile | Location | None = None,
    jobs: int | None = None,
    client: Any = None,
    progress: Progress | None = None,
) -> Results:
    """Run a spec and return its results. Nothing is written.

    `data` is a path, or a pandas, Polars or Arrow table, in place of the spec's dataset. `against`
    is earlier results to list the changes from. `client` is a Dask client to run on. `target`
    names the column to predict, and makes the spec optional.
    """
    pool = ClusterPool(jobs, progress, client=client) if client else Pool(jobs, progress)
    old = against if against is None or isinstance(against, ResultsFile) else load_results(against)
    pool.announce("Reading the data")
    loaded, dataset = load_inputs(_with_target(spec, target), data)
    found = pipeline.run(Context(loaded, dataset, pool))
    results = Results.model_construct(
        None, **dict(found) | {"changes": old and compare(old, found)}
    )
    report = loaded.spec.report
    results._formats, results._inputs = report.formats, (*loaded.files, *dataset.files)
    results._templates = Path(report.templates) if report.templates else None
    return results


def build(
    spec: Location | Mapping[Any, Any] | Spec | None = None,
    out: Location = "reports",
    *,
    data: Any = None,
    target: str | Mapping[str, Any] | None = None,
    formats: str | Iterable[str] | None = None,
    against: ResultsFile | Location | None = None,
    jobs: int | None = None,
    client: Any = None,
) -> Results:
    """Run a spec as `analyze` does, write its reports to `out`, and return the results."""
    results = analyze(spec, data, target=target, against=against, jobs=jobs, client=client)
    results.write(out, formats)
    return results


def load_results(path: Location) -> Results:
    """Read a results file that `build` wrote."""
    remedy = "Give the .json file that `selectreport build` wrote."
    try:
        values = json.loads(Path(path).read_bytes())
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}. {remedy}") from None
    except (ValueError, RecursionError) as error:
        raise DataError(f"{path} is not JSON, or is cut short ({error}). {remedy}") from None
    version = values.get("format") if isinstance(values, dict) else None
    if not isinstance(version, int):
        raise DataError(f"{path} is not a results file: it has no format number. {remedy}")
    if version > FORMAT:
        raise DataError(
            f"{path} has results format {version}, and this selectreport reads up to format "
            f"{FORMAT}. Upgrade selectreport to open it."
        )
    try:
        return Results.model_validate(values)
    except ValidationError as invalid:
        fault = invalid.errors()[0]
        where = ".".join(map(str, fault["loc"]))
        raise DataError(f"{path} is damaged at {where}: {fault['msg']}. {remedy}") from None
