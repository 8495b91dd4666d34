"""Reads the columns that qualify a target: its weight, its exposure and its duration."""

import re
from dataclasses import replace

import numpy as np

from selectreport import wording
from selectreport.data.cells import Cells
from selectreport.data.dataset import Dataset, Rows
from selectreport.data.infer import required_numbers, type_column
from selectreport.stats.column import Column, Floats

_NAMES = {
    "weight": r"p?w|wts?|weights?|\w*wgt|(sampl\w*|survey|design|case|final|row)[ ._]?w(eigh)?ts?",
    "exposure": r"\w*expo(sure)?s?|holders|((policy|person|insured|car)[ ._]?)?years|offset",
    "duration": r"((surv\w*|fu|os|event)[ ._]?)?(time|days|months)|follow[ ._-]?up\w*|duration",
}
LOOKS_LIKE = {role: re.compile(pattern, re.IGNORECASE) for role, pattern in _NAMES.items()}
"""Names that people give to such columns. They only prompt a question, and change no result."""
DESIGN_WEIGHTS = 20
ADVICE = {
    "weight": "a sampling weight. If it is, set dataset.weight to {}",
    "exposure": "an exposure. If it is, give the target `type: count` and `exposure: {}`",
    "duration": "a follow-up time. If it is, give the target `type: survival` and `duration: {}`",
}


def _refuse(cells: Cells, bad: np.ndarray, fault: str, remedy: str) -> None:
    if bad.any():
        rows, first = wording.count(int(bad.sum()), "row"), cells.locate(int(bad.argmax()))
        raise cells.error(f"{fault} in {rows}, first in {first}. {remedy}.")


def _read(cells: Cells, role: str) -> Floats:
    remedy = "Correct the cells, or leave those rows out with `where`"
    values = required_numbers(cells, f"is the {role}", f"{remedy}.")
    if type_column(cells).type == "datetime":
        raise cells.error(f"is the {role}, but holds dates. Give it as a number, such as of days.")
    _refuse(cells, ~np.isfinite(values), f"is the {role}, but has no value", remedy)
    _refuse(cells, values < 0, f"is the {role}, but is negative", remedy)
    return values


def with_extras(
    target: Column, rows: Rows, names: dict[str, str], *, counts: bool
) -> tuple[Column, np.ndarray]:
    """The target on the rows that carry information, and which rows those are."""
    found = {role: _read(rows.cells(name), role) for role, name in names.items()}
    if counts:
        remedy = "Correct the cells, or give the target `type: numeric`"
        _refuse(rows.cells(target.name), target.values < 0, "is a count, but is negative", remedy)
        exposure = found.setdefault("exposure", np.ones(len(target.values)))
        if (bad := (exposure == 0) & (target.values > 0)).any():
            remedy = "Give those rows their exposure, or leave them out with `where`"
            _refuse(rows.cells(names["exposure"]), bad, "is 0 although there is an event", remedy)
    kept, notes = np.ones(len(target.values), bool), list(target.notes)
    for role in ("weight", "exposure"):
        if role in found and (empty := kept & (found[role] == 0)).any():
            notes.append(
                f"{names[role]}: left out {wording.count(int(empty.sum()), 'row')} of zero {role}."
            )
            kept &= ~empty
    if not kept.any() or not np.ptp(target.values[kept]):
        raise rows.cells(target.name).error(
            "has under two values once rows of zero weight or exposure are left out. Check those."
        )
    target = replace(
        target,
        notes=tuple(notes),
        weight=found.get("weight"),
        exposure=found.get("exposure"),
        duration=found.get("duration"),
    )
    target = target.take(None if kept.all() else np.flatnonzero(kept))
    if (weight := target.weight) is not None:
        # Equal weights are no weights.
        target = replace(target, weight=weight / weight.mean() if np.ptp(weight) else None)
    return target, kept


def _role(target: Column, column: Column) -> str | None:
    """The role that a column suggests, if the target could have it."""
    if column.type not in ("numeric", "binary") or not (column.values >= 0).all():
        return None
    whole = target.two_readings or (not target.levels and not (target.values % 1).any())
    # A body's weight has many values, and a design's weights have few.
    weighs = column.name.lower() != "weight" or len(np.unique(column.values)) <= DESIGN_WEIGHTS
    fits = {"weight": weighs, "exposure": whole, "duration": target.type == "binary"}
    return next(
        (r for r, name in LOOKS_LIKE.items() if fits[r] and name.fullmatch(column.name)), None
    )


def undeclared_extras(dataset: Dataset) -> list[str]:
    """A sentence for each column that looks like a weight, an exposure or a follow-up time."""
    roles = dataset.roles
    names = {*roles.features, *roles.not_considered} - {
        *roles.extras.values(),
        roles.time,
        roles.group,
    }
    named = (name for name in sorted(names) if any(p.fullmatch(name) for p in LOOKS_LIKE.values()))
    found = ((c.name, _role(dataset.target, c)) for c in map(dataset.peek, named) if c)
    return [
        f"{name} looks like {ADVICE[role].format(name)}."
        for name, role in found
        if role and role not in roles.extras
    ]
