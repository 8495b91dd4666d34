"""The rows that a run uses, and typed columns on demand."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from selectreport import results
from selectreport.data.arrays import Bools, is_date, is_number, simplified, to_mask
from selectreport.data.cells import Cells
from selectreport.data.infer import type_column
from selectreport.data.names import ColumnRoles
from selectreport.data.special import type_feature
from selectreport.data.table import Table
from selectreport.errors import DataError
from selectreport.spec.model import DatasetSpec, FeatureSpec
from selectreport.spec.text import quote
from selectreport.stats.column import Column, Floats, Ints

RELEASE_ROWS = 2_000_000
"""From this many rows, Arrow's freed memory goes back to the system after each column."""


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a table, with the spec's settings for reading cells."""

    table: Table
    settings: DatasetSpec
    mask: pa.BooleanArray | None = None

    def __len__(self) -> int:
        return self.table.rows if self.mask is None else int(self.mask.true_count)

    def keep(self, wanted: Bools) -> Rows:
        if wanted.all():
            return self
        if self.mask is not None:
            whole = to_mask(self.mask)
            whole[whole.copy()] = wanted
            wanted = whole
        return replace(self, mask=pa.array(wanted))

    def locate(self, row: int) -> str:
        if self.mask is not None:
            row = int(np.flatnonzero(to_mask(self.mask))[row])
        return self.table.locate(row)

    def cells(self, name: str) -> Cells:
        try:
            array = simplified(self.table.read(name))
        except pa.ArrowInvalid, pa.ArrowNotImplementedError:
            raise DataError(
                f"Column {quote(name)} holds lists, records or bytes, which cannot be tested. "
                "Give it the type `ignore`."
            ) from None
        return Cells(
            name,
            array if self.mask is None else array.filter(self.mask),
            self.locate,
            missing=self.settings.missing,
            decimal=self.settings.decimal,
            usual_decimal=self.table.decimal,
            date_format=self.settings.date_format,
            lenient=self.settings.unreadable == "missing",
            categorical=name in self.table.categorical,
        )


@dataclass(frozen=True, eq=False)
class Dataset:
    target: Column
    group: Ints | None
    """Codes from 0, whatever the row order. A row without a group is its own, numbered last."""
    time: Floats | None
    time_is_date: bool
    rows: Rows = field(repr=False)
    roles: ColumnRoles = field(repr=False)
    rows_filtered: int
    rows_without_target: int
    notes: tuple[str, ...]
    repeats: bool = False
    """The groups are copies of one row each."""
    set_aside: tuple[Rows, Bools] | None = field(default=None, repr=False)
    """With `validation`: the rows of both samples, and which of them are the validation rows."""
    subset: Ints | None = field(default=None, repr=False)
    parsed: dict[str, Column] = field(default_factory=dict, repr=False)
    """Typed columns that replace their text in memory, since they are smaller."""

    @property
    def features(self) -> Mapping[str, FeatureSpec]:
        """The candidates, in the table's order."""
        return self.roles.features

    @property
    def files(self) -> tuple[Path, ...]:
        return self.rows.table.files

    @property
    def shared(self) -> bool:
        """Whether a pickled copy holds no features, and reads them from the files."""
        return self.rows.table.shared

    def column(self, name: str) -> Column:
        """One candidate on the rows used. Thread-safe; its values must not be changed."""
        feature, table = self.features[name], self.rows.table
        try:
            cells = None if name in self.parsed else self.rows.cells(name)
        except KeyError:  # Another thread has just parsed and released it.
            cells = None
        if cells is not None:
            column = type_feature(cells, feature)
            if not table.in_memory or is_number(cells.array.type) or is_date(cells.array.type):
                del cells
                if table.rows >= RELEASE_ROWS:
                    pa.default_memory_pool().release_unused()
                return column.take(self.subset)
            compact = column.values.astype(np.float32) if column.levels else column.values
            self.parsed[name] = replace(column, values=compact)  # type: ignore[arg-type]
            if not self.rows.settings.validation:
                table.release(name)
        column = self.parsed[name].take(self.subset)
        return replace(column, values=column.values.astype(np.float64, copy=False))

    def peek(self, name: str) -> Column | None:
        """Any column, whether it is a candidate or not; None if its cells have no one type."""
        try:
            if name in self.features:
                return self.column(name)
            return type_column(self.rows.cells(name)).take(self.subset)
        except DataError:
            return None

    def take(self, rows: Ints) -> Dataset:
        """Some of the rows used. Types and levels stay those of the whole."""
        return replace(
            self,
            target=self.target.take(rows),
            group=None
            if self.group is None
            else np.unique(self.group[rows], return_inverse=True)[1],
            time=None if self.time is None else self.time[rows],
            subset=rows if self.subset is None else self.subset[rows],
        )

    def with_role(self, role: str, column: Column) -> Dataset:
        """With this column named as the `group` or the `time`, as the spec would name it.

        It then stays a candidate only if the spec lists it, or if it is a measurement.
        """
        roles, name = deepcopy(self.roles), column.name
        setattr(roles, role, name)
        measured = column.type == "numeric" and (column.values % 1 > 0).any()
        if name in roles.features and roles.keys.get(name) != name and not measured:
            del roles.features[name]
            roles.not_considered[name] = f"the {role} column"
        return replace(self, roles=roles)

    def only(self, names: Sequence[str]) -> Dataset:
        """A copy to send to another process, with these candidates alone."""
        return replace(
            self,
            rows=replace(self.rows, table=self.rows.table.only(names)),
            set_aside=None,
            roles=ColumnRoles(features={name: self.features[name] for name in names}),
            parsed={name: self.parsed[name] for name in names if name in self.parsed},
        )

    @property
    def not_considered(self) -> list[results.Skipped]:
        return [results.Skipped(name=n, reason=why) for n, why in self.roles.not_considered.items()]

    def summary(self) -> results.Data:
        """Counts and reading notes, with the hash, for which the whole input is read."""
        table, used = self.rows.table, len(self.target.values)
        return results.Data(
            source=table.source,
            sha256=table.digest(),
            rows=len(self.rows) + self.rows_filtered + self.rows_without_target,
            rows_filtered=self.rows_filtered + len(self.rows) - used,
            rows_without_target=self.rows_without_target,
            rows_used=used,
            columns=len(table.names),
            not_considered=self.not_considered,
            notes=list(self.notes),
        )
