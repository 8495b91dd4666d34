"""Stata, SAS and SPSS files, whose numbers may have labels."""

from pathlib import Path
from typing import Any

from selectreport.data.frames import from_pandas
from selectreport.data.table import Table
from selectreport.errors import DataError
from selectreport.spec import Spec

READERS = {
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
}


def read_labelled(path: Path, source: str, spec: Spec) -> Table:
    """A column is read as its labels if every value has one, unless it is declared a number."""
    import pyreadstat

    suffix, encoding = path.suffix.lower(), spec.dataset.encoding
    if suffix not in READERS:
        raise DataError(f"{source} is compressed. Unpack it first.")
    options = {"encoding": encoding} if encoding and suffix != ".por" else {}
    try:
        frame, about = getattr(pyreadstat, READERS[suffix])(path, **options)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError) as error:
        raise DataError(
            f"{source} cannot be read ({error}). Save it again, or set `dataset.encoding`."
        ) from None
    declared: dict[str, Any] = {**(spec.features or {}), spec.target.name: spec.target}
    notes = []
    for name, labels in about.variable_value_labels.items():
        values, own = frame[name], declared.get(name)
        if own and own.type in ("numeric", "ordinal") and not own.levels:
            continue
        if (labelled := values.isin(list(labels))).sum() == values.count():
            frame[name] = values.map(labels).astype("category")
        elif labelled.any():
            notes.append(
                f"{name}: only some values have labels, so all are read as numbers; list any that "
                "mean no value under `missing:`."
            )
    table = from_pandas(frame, spec, source)
    table.notes += notes
    return table
