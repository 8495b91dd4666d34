"""The validation rows, read with the types and levels that the development rows gave."""

from dataclasses import dataclass, field, replace

import numpy as np

from selectreport.data.arrays import Bools
from selectreport.data.cells import NO_NUMBER, Cells
from selectreport.data.dataset import Dataset, Rows
from selectreport.data.extras import with_extras
from selectreport.data.infer import type_column
from selectreport.data.labels import match_labels
from selectreport.data.privacy import true_labels
from selectreport.data.roles import read_group
from selectreport.data.special import without_codes
from selectreport.spec import LoadedSpec
from selectreport.spec.model import FeatureSpec
from selectreport.stats.column import Column, Ints
from selectreport.stats.margin import usable


def _read_like(known: Column, cells: Cells, feature: FeatureSpec, rows: Ints) -> Column:
    """New levels come after the known ones. The cells are of both samples, since a few rows may
    not show how dates or decimals are written. Its notes are those that the known rows lack."""
    rest, special = without_codes(cells, feature)
    levels = list(known.levels)
    if known.type in ("numeric", "datetime"):
        values = type_column(rest, known.type).values
    elif not levels:
        values = rest.distinct.spread(np.zeros(len(rest.distinct)))
    else:
        found = cells.distinct if known.type == "categorical" else rest.distinct
        at = match_labels(found.texts, true_labels(levels))
        new = (at < 0) & ~found.among(NO_NUMBER)
        values = found.spread(np.where(new, len(levels), np.where(at < 0, np.nan, at)))
        values[(values == len(levels)) & (rest.distinct.codes < 0)] = np.nan
    column = Column(known.name, known.type, values, levels, positive=known.positive)
    notes = tuple(note for note in rest.notes if note not in known.notes)
    return replace(column, special=special, notes=notes).take(rows)


@dataclass(frozen=True, eq=False)
class ValidationSample:
    target: Column
    rows: Ints
    """Positions in `both` of the validation rows that have a target."""
    both: Rows
    aside: Ints
    """Positions of all the validation rows."""
    _noted: dict[str, tuple[str, ...]] = field(default_factory=dict)

    @property
    def notes(self) -> list[str]:
        """What the validation rows add to the reading notes of the columns read so far."""
        found = [*self.target.notes, *(n for _, own in sorted(self._noted.items()) for n in own)]
        return [f"With the validation rows, {note}" for note in found]

    @classmethod
    def of(cls, loaded: LoadedSpec, dataset: Dataset) -> ValidationSample | None:
        if dataset.set_aside is None:
            return None
        both, aside = dataset.set_aside
        rows, known = np.flatnonzero(aside), dataset.target
        target = _read_like(known, both.cells(known.name), FeatureSpec(), rows)
        has = usable(target.values) & (target.values < (len(known.levels) or np.inf))
        if not has.any():
            message = (
                f"No validation row has a value of {known.name} of the kind that the other rows "
                "have. Choose rows whose outcome is known."
            )
            raise loaded.error([(("dataset", "validation"), message)])
        target, used = target.take(np.flatnonzero(has)), rows[has]
        if dataset.roles.extras or known.extras:
            own = both.keep(np.isin(np.arange(len(both)), used))
            counts = known.family == "count"
            target, informative = with_extras(target, own, dataset.roles.extras, counts=counts)
            used = used[informative]
        return cls(target, used, both, rows)

    def column(self, known: Column, feature: FeatureSpec) -> Column:
        column = _read_like(known, self.both.cells(known.name), feature, self.rows)
        self._noted[known.name] = column.notes
        return column

    def group(self, name: str) -> Ints:
        return read_group(self.both.cells(name))[self.rows]


def development_rows(loaded: LoadedSpec, rows: Rows, aside: Bools) -> Rows:
    if aside.all():
        message = "`validation` takes every row, which leaves none to select on. Narrow it."
        raise loaded.error([(("dataset", "validation"), message)])
    return rows.keep(~aside)
