"""Matches the names and patterns in a spec to the table's columns."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import translate

from selectreport.data.table import Table
from selectreport.errors import DataError
from selectreport.spec import LoadedSpec
from selectreport.spec.document import KeyPath, Problem
from selectreport.spec.load import MOST_ERRORS
from selectreport.spec.model import FeatureSpec
from selectreport.spec.text import fold, quote, suggest
from selectreport.wording import series

INFERRED = FeatureSpec()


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


class _Names:
    def __init__(self, names: Iterable[str]) -> None:
        self.folded: dict[str, list[str]] = {}
        for name in names:
            self.folded.setdefault(fold(name), []).append(name)

    def called(self, key: str) -> list[str]:
        """The column of just this name, or else those that differ in case or spacing."""
        close = self.folded.get(fold(key), [])
        return [key] if key in close else close

    def is_pattern(self, key: str) -> bool:
        return ("*" in key or "?" in key) and not self.called(key)

    def matching(self, key: str) -> list[str]:
        if not self.is_pattern(key):
            return self.called(key)
        fits = re.compile(translate(fold(key).replace("[", "[[]"))).match
        return [name for folded, names in self.folded.items() if fits(folded) for name in names]

    def keys_of(self, listed: Iterable[str]) -> dict[str, str]:
        """Each column's key: its name, else the pattern with the most fixed characters."""

        def rank(key: str) -> tuple[bool, bool, int]:
            return self.is_pattern(key), self.called(key) != [key], -len(re.sub("[*?]", "", key))

        ranked = sorted(listed, key=rank)[::-1]
        return {name: key for key in ranked for name in self.matching(key)}


def entry_for[Declared](listed: Mapping[str, Declared], name: str) -> Declared | None:
    """A column's entry under `features`."""
    keys = _Names([name]).keys_of(listed)
    return listed[keys[name]] if keys else None


class _Finder(_Names):
    """Gathers the names that it cannot find, so that the user sees all of them at once."""

    def __init__(self, table: Table) -> None:
        super().__init__(table.names)
        self.table = table
        self.problems: list[Problem] = []
        self.notes: list[str] = []
        for name, copies in table.repeated.items():
            self.folded.setdefault(fold(name), copies)

    def called(self, key: str) -> list[str]:
        return self.table.repeated.get(key) or super().called(key)

    def find(self, name: str, path: KeyPath) -> str:
        found, source = self.called(name), self.table.source
        if len(found) == 1:
            if found != [name]:
                self.notes.append(f"The spec's {quote(name)} is the column {quote(found[0])}.")
            return found[0]
        if found in self.table.repeated.values():
            raise DataError(
                f"{source} has {len(found)} columns named {quote(name)}. Give each a name of its "
                f"own, or write {' or '.join(map(quote, found))} in the spec."
            )
        if found:
            message = f"{quote(name)} could be {' or '.join(map(quote, found))}. Write one exactly."
        else:
            message = f"There is no column {quote(name)} in {source}. {self.hint(name)}"
        self.problems.append((path, message))
        return ""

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

    def check_features(self, listed: Mapping[str, FeatureSpec], barred: Mapping[str, str]) -> None:
        """`barred` are the columns that cannot be features, each with what it is."""
        seen: dict[str, str] = {}
        for key, feature in listed.items():
            path, ignored, message = ("features", key), feature.type == "ignore", ""
            if self.is_pattern(key):
                if len(self.problems) <= MOST_ERRORS and not self.matching(key):
                    message = f"No column matches {quote(key)}. {self.hint(key)}"
            elif ignored and self.called(key) in self.table.repeated.values():
                continue
            elif (column := self.find(key, path)) in barred and not ignored:
                message = f"{quote(key)} is {barred[column]}. Remove it from `features`."
            elif column and seen.setdefault(column, key) != key:
                message = f"{quote(seen[column])} and {quote(key)} are the same column. Keep one."
            self.problems += [(path, message)] if message else []


def select_columns(loaded: LoadedSpec, table: Table) -> ColumnRoles:
    spec, finder = loaded.spec, _Finder(table)
    chosen, roles = ColumnRoles(finder.find(spec.target.name, ("target", "name"))), {}
    for role, name in {
        "group": spec.dataset.group,
        "time": spec.dataset.time,
        **spec.extras,
    }.items():
        path = ("target" if role in ("exposure", "duration") else "dataset", role)
        if name is not None:
            roles[role] = finder.find(name, path)
            if roles[role] == chosen.target != "":
                finder.problems.append((path, f"The target cannot be the `{role}`."))
    chosen.group, chosen.time = roles.get("group"), roles.get("time")
    chosen.extras = {role: roles[role] for role in spec.extras}
    chosen.where, chosen.validation = (
        {key: finder.find(key, ("dataset", section, key)) for key in getattr(spec.dataset, section)}
        for section in ("where", "validation")
    )
    listed = spec.features or {}
    aside = table.aside | {name: f"the {role} column" for role, name in roles.items()}
    barred = {name: f"{aside[name]}, so it cannot be a feature" for name in chosen.extras.values()}
    barred[chosen.target] = "the target"
    finder.check_features(listed, {name: what for name, what in barred.items() if name})
    if finder.problems:
        raise loaded.error(finder.problems)
    chosen.keys = {
        name: key
        for name, key in finder.keys_of(listed).items()
        if name != chosen.target and not (name in aside and finder.is_pattern(key))
    }
    for name in (name for name in table.names if name != chosen.target):
        feature = listed[chosen.keys[name]] if name in chosen.keys else None
        if feature and feature.type == "ignore":
            chosen.not_considered[name] = "ignored in the spec"
        elif feature or (spec.infers_others and name not in aside):
            chosen.features[name] = feature or INFERRED
        else:
            chosen.not_considered[name] = aside.get(name, "not listed under features")
    if not chosen.features:
        message = f"No column of {table.source} is left to test against the target. "
        remedy = "Check `features`." if listed else "Check the file, and `dataset.separator`."
        raise loaded.error([(("features",), message + remedy)])
    chosen.notes = list(dict.fromkeys(finder.notes))
    if (count := len(chosen.notes)) > 3:
        chosen.notes = [f"{count:,} names in the spec match columns in another case or spacing."]
    if repeated := series([*map(quote, table.repeated)]):
        chosen.notes.append(
            f"Columns that share a name ({repeated}) are called by their place too."
        )
    return chosen
