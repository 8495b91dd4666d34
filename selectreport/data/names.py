"""Matches the names and patterns in a spec to the table's columns."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import TypeVar

from selectreport.data.table import Table
from selectreport.errors import DataError
from selectreport.spec import LoadedSpec
from selectreport.spec.document import KeyPath, Problem
from selectreport.spec.load import MOST_ERRORS
from selectreport.spec.model import FeatureSpec
from selectreport.spec.text import fold, quote, suggest

INFERRED = FeatureSpec()

Declared = TypeVar("Declared")


@dataclass
class ColumnRoles:
    """What each column is for, by the table's own names."""

    target: str = ""
    group: str | None = None
    time: str | None = None
    extras: dict[str, str] = field(default_factory=dict)
    """The columns of the target's weight, exposure and duration."""
    where: dict[str, str] = field(default_factory=dict)
    """From each key of `where` to its column."""
    validation: dict[str, str] = field(default_factory=dict)
    """The same for `validation`."""
    features: dict[str, FeatureSpec] = field(default_factory=dict)
    keys: dict[str, str] = field(default_factory=dict)
    """From a column to the key of `features` that matched it."""
    not_considered: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class _Finder:
    def __init__(self, table: Table) -> None:
        self.table = table
        self.exact = set(table.names)
        self.folded: dict[str, list[str]] = {}
        for name in table.names:
            self.folded.setdefault(fold(name), []).append(name)
        self.problems: list[Problem] = []
        self.notes: list[str] = []

    def knows(self, name: str) -> bool:
        return name in self.exact or fold(name) in self.folded

    def find(self, name: str, path: KeyPath) -> str | None:
        if name in self.exact:
            return name
        close = self.folded.get(fold(name), [])
        if len(close) == 1:
            self.notes.append(f"The spec's {quote(name)} is the column {quote(close[0])}.")
            return close[0]
        if close:
            message = f"{quote(name)} could be {' or '.join(map(quote, close))}. Write one exactly."
        else:
            message = f"There is no column {quote(name)} in {self.table.source}. {self.hint(name)}"
        self.problems.append((path, message))
        return None

    def hint(self, name: str) -> str:
        names = self.table.names
        if len(self.problems) > MOST_ERRORS:
            return ""
        if len(names) == 1 and fold(name) in fold(names[0]):
            return (
                f"Each row is one field, as in {quote(names[0])}. Set `dataset.separator`, or "
                "save the file without quotes around whole rows."
            )
        return suggest(name, names, 12)

    def matching(self, pattern: str) -> list[str]:
        # Each `*` commits to the first place where the text after it fits, so no pattern is slow.
        first, *rest = (re.escape(part).replace(r"\?", ".") for part in fold(pattern).split("*"))
        middle = "".join(f"(?>.*?{part})" for part in rest[:-1])
        regex = re.compile(first + middle + (f".*{rest[-1]}" if rest else ""))
        return [
            name for key, names in self.folded.items() if regex.fullmatch(key) for name in names
        ]


def entry_for(listed: Mapping[str, Declared], name: str) -> Declared | None:
    """A column's entry under `features`: by its name, else by the most specific pattern."""
    fitting = [key for key in listed if fnmatchcase(fold(name), fold(key).replace("[", "[[]"))]
    fitting.sort(key=lambda key: (key != name, fold(key) != fold(name), -_fixed_length(key)))
    return listed[fitting[0]] if fitting else None


def _fixed_length(pattern: str) -> int:
    return len(re.sub(r"[*?]", "", pattern))


def select_columns(loaded: LoadedSpec, table: Table) -> ColumnRoles:
    spec, finder, chosen = loaded.spec, _Finder(table), ColumnRoles()
    chosen.target = finder.find(spec.target.name, ("target", "name")) or ""
    roles = {}
    for role in ("group", "time"):
        if (name := getattr(spec.dataset, role)) is not None:
            column = finder.find(name, ("dataset", role))
            setattr(chosen, role, column)
            roles[column] = f"the {role} column"
            if column == chosen.target:
                finder.problems.append((("dataset", role), f"The target cannot be the `{role}`."))
    for role, name in spec.extras.items():
        path = ("dataset" if role == "weight" else "target", role)
        chosen.extras[role] = column = finder.find(name, path) or ""
        roles[column] = f"the {role} column"
        if column == chosen.target:
            finder.problems.append((path, f"The target cannot be the `{role}`."))
    for key in spec.dataset.where:
        chosen.where[key] = finder.find(key, ("dataset", "where", key)) or ""

    for key in spec.dataset.validation:
        chosen.validation[key] = finder.find(key, ("dataset", "validation", key)) or ""

    listed = spec.features or {}
    named, patterned = _match_features(finder, listed, chosen.target)
    for name in table.names:
        if name == chosen.target:
            continue
        aside = roles.get(name) or table.aside.get(name)
        matched = named.get(name, None if aside else patterned.get(name))
        if (
            name in chosen.extras.values()
            and matched is not None
            and listed[matched].type != "ignore"
        ):
            message = f"{quote(name)} is {aside}, so it cannot be a feature. Remove it here."
            finder.problems.append((("features", matched), message))
        if matched is not None:
            chosen.keys[name] = matched
        if matched is not None and listed[matched].type == "ignore":
            chosen.not_considered[name] = "ignored in the spec"
        elif matched is not None:
            chosen.features[name] = listed[matched]
        elif aside or not spec.infers_others:
            chosen.not_considered[name] = aside or "not listed under features"
        else:
            chosen.features[name] = INFERRED
    if not chosen.features and not finder.problems:
        message = f"No column of {table.source} is left to test against the target. "
        remedy = "Check `features`." if listed else "Check the file, and `dataset.separator`."
        finder.problems.append((("features",), message + remedy))
    if finder.problems:
        raise loaded.error(finder.problems)
    for name in (chosen.target, *roles, *chosen.where.values(), *chosen.features):
        if name in table.repeated:
            raise DataError(table.repeated[name])
    chosen.notes = list(dict.fromkeys(finder.notes))
    if len(chosen.notes) > 3:
        count = len(chosen.notes)
        chosen.notes = [f"{count:,} names in the spec match columns in another case or spacing."]
    return chosen


def _match_features(
    finder: _Finder, listed: dict[str, FeatureSpec], target: str
) -> tuple[dict[str, str], dict[str, str]]:
    """The key of each column that is named, and of each that a pattern covers."""
    patterns = dict.fromkeys(k for k in listed if re.search(r"[*?]", k) and not finder.knows(k))
    named: dict[str, str] = {}
    for key in (key for key in listed if key not in patterns):
        path = ("features", key)
        column = finder.find(key, path)
        if column == target and listed[key].type != "ignore":
            finder.problems.append(
                (path, f"{quote(key)} is the target. Remove it from `features`.")
            )
        elif column in named:
            message = f"{quote(named[column])} and {quote(key)} are the same column. Keep one."
            finder.problems.append((path, message))
        elif column is not None:
            named[column] = key
    patterned: dict[str, str] = {}
    for key in sorted(patterns, key=lambda key: -_fixed_length(key)):
        if len(finder.problems) > MOST_ERRORS:
            break
        columns = finder.matching(key)
        if not columns:
            hint = finder.hint(key)
            finder.problems.append((("features", key), f"No column matches {quote(key)}. {hint}"))
        for column in columns:
            patterned.setdefault(column, key)
    return named, patterned
