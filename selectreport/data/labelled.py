"""Stata, SAS and SPSS files, whose numbers may have labels."""

from pathlib import Path
from typing import Any

lazy import pyreadstat

from selectreport.data.arrays import strings
from selectreport.data.frames import from_pandas
from selectreport.data.labels import match_labels
from selectreport.data.names import entry_for
from selectreport.data.table import Table
from selectreport.errors import DataError
from selectreport.spec import Spec
from selectreport.spec.text import fold

READERS = {
    ".dta": "read_dta",
    ".sas7bdat": "read_sas7bdat",
    ".xpt": "read_xport",
    ".sav": "read_sav",
    ".zsav": "read_sav",
    ".por": "read_por",
}


def _coded(values: list[Any], codes: list[str]) -> dict[Any, str]:
    """The values that the spec lists as `missing` or `special`. They stay codes, to be matched."""
    if not codes or not values:
        return {}
    codes = list(dict.fromkeys(codes))
    at = match_labels(strings([str(value).removesuffix(".0") for value in values]), codes)
    return {value: codes[index] for value, index in zip(values, at, strict=True) if index >= 0}


def read_labelled(path: Path, source: str, spec: Spec) -> Table:
    """A column is read as its labels if every value has one, unless it is declared a number."""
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
    notes = []
    for name, labels in about.variable_value_labels.items():
        values, is_target = frame[name], fold(name) == fold(spec.target.name)
        feature = None if is_target else entry_for(spec.features or {}, name)
        own = spec.target if is_target else feature
        if own and own.type in ("numeric", "ordinal") and not own.levels:
            continue
        codes = [*spec.dataset.missing, *([*feature.missing, *feature.special] if feature else ())]
        coded = _coded(values.dropna().unique().tolist(), codes)
        rest = values[~values.isin(list(coded))]
        if (labelled := rest.isin(list(labels))).sum() == rest.count():
            frame[name] = values.map(labels | coded).astype("category")
        elif labelled.any():
            notes.append(
                f"{name}: only some values have labels, so all are read as numbers; list any that "
                "mean no value under `missing:`."
            )
    table = from_pandas(frame, spec, source)
    table.notes += notes
    return table
