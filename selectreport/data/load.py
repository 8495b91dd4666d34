"""Opens a spec's data, and settles which rows and columns are used."""

import os
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from selectreport.data.dataset import Dataset, Rows
from selectreport.data.extras import with_extras
from selectreport.data.names import select_columns
from selectreport.data.ranges import meeting
from selectreport.data.roles import read_group, read_target, read_time
from selectreport.data.sources import open_table
from selectreport.data.validation import development_rows
from selectreport.errors import DataError, SelectReportError
from selectreport.spec import InvalidSpec, LoadedSpec, Spec, load_spec


def load_inputs(
    source: str | os.PathLike[str] | Mapping[Any, Any] | Spec, data: Any = None
) -> tuple[LoadedSpec, Dataset]:
    """A spec and its data. A faulty spec's error lists its misspelt columns too."""
    try:
        loaded = load_spec(source)
    except InvalidSpec as error:
        raise InvalidSpec.of([*error.problems, *_column_problems(error.names, data)]) from None
    return loaded, load_dataset(loaded, data)


def _column_problems(names: LoadedSpec | None, data: Any) -> tuple[Any, ...]:
    # A query may be slow or cost money, so it waits for a sound spec.
    if names is not None and (data is not None or ("dataset", "path") in names.portable):
        try:
            select_columns(names, open_table(names, data))
        except SelectReportError as error:
            return getattr(error, "problems", ())
    return ()


def load_dataset(loaded: LoadedSpec, data: Any = None) -> Dataset:
    """`data` is a path or a table that replaces the spec's source."""
    settings = loaded.spec.dataset
    table = open_table(loaded, data)
    chosen = select_columns(loaded, table)
    is_data = np.ones(table.rows, bool)
    is_data[table.skipped] = False
    rows = Rows(table, settings).keep(is_data)
    read = len(rows)
    if not read:
        raise DataError(f"{table.source} has column names but no rows. Check the export.")

    if chosen.where:
        rows = rows.keep(meeting(loaded, "where", chosen.where, rows))
    set_aside = None
    if chosen.validation:
        set_aside = rows, meeting(loaded, "validation", chosen.validation, rows)
        rows = development_rows(loaded, *set_aside)
    kept = len(rows)
    target = read_target(loaded, rows.cells(chosen.target))
    rows = rows.keep(known := ~np.isnan(target.values))
    if len(rows) < kept:
        target = replace(target, values=target.values[known])

    with_target = len(rows)
    if chosen.extras or loaded.spec.target.type == "count":
        target, informative = with_extras(
            target, rows, chosen.extras, counts=loaded.spec.target.type == "count"
        )
        rows = rows.keep(informative)

    notes = [*table.notes, *chosen.notes]
    group, time, time_is_date = None, None, False
    if chosen.group is not None:
        group = read_group(cells := rows.cells(chosen.group))
        notes += cells.notes
    if chosen.time is not None:
        kind = chosen.features[chosen.time].type if chosen.time in chosen.features else "infer"
        time, time_is_date = read_time(cells := rows.cells(chosen.time), kind)
        notes += cells.notes if chosen.time not in chosen.features else []
    return Dataset(
        target=target,
        group=group,
        time=time,
        time_is_date=time_is_date,
        rows=rows,
        roles=chosen,
        rows_filtered=read - kept + with_target - len(rows),
        rows_without_target=kept - with_target,
        notes=tuple(notes),
        set_aside=set_aside,
    )
