"""Loads a spec, and keeps what is needed to publish it and to point at its lines."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import ValidationError

from selectreport.errors import SpecError
from selectreport.spec.checks import cross_problems, field_problems, keys_at, without_blanks
from selectreport.spec.document import KeyPath, Place, Problem
from selectreport.spec.merge import Merged, merge_file, merge_mapping
from selectreport.spec.model import Spec
from selectreport.spec.text import nearest

MOST_ERRORS = 50


class InvalidSpec(SpecError):
    """Problems with their places. `names` holds the spec's data and column names, if usable."""

    problems: tuple[tuple[Place, str], ...] = ()
    names: LoadedSpec | None = None

    @classmethod
    def of(cls, problems: Iterable[tuple[Place, str]]) -> InvalidSpec:
        ordered = sorted(dict.fromkeys(problems), key=lambda problem: problem[0])
        lines = [f"{file}:{line}: {text}" if file else text for (file, line), text in ordered]
        if len(lines) > MOST_ERRORS:
            lines[MOST_ERRORS:] = ["There are more errors; fix these first."]
        error = cls("\n".join(lines))
        error.problems = tuple(ordered)
        return error


@dataclass(frozen=True)
class LoadedSpec:
    spec: Spec
    """With `extends` merged and paths made absolute."""
    name: str
    files: tuple[Path, ...]
    """The spec's file, then those that it extends."""
    places: Mapping[KeyPath, Place] = field(repr=False)
    portable: Mapping[KeyPath, str] = field(repr=False)

    def public(self) -> dict[str, Any]:
        """The resolved spec with its defaults, without absolute paths, users or passwords."""
        spec = self.spec
        values = spec.model_dump(mode="json", exclude_none=True)
        for (section, key), path in self.portable.items():
            if key in values[str(section)]:
                values[str(section)][key] = path
        if spec.dataset.url:
            values["dataset"]["url"] = public_url(spec.dataset.url)
        for section in (values["dataset"], *values.get("features", {}).values()):
            for key in [key for key, value in section.items() if value in (False, [], {})]:
                del section[key]
        tests = values["tests"].items()
        values["tests"] = [{name: options} if options else name for name, options in tests]
        values["other_features"] = "infer" if spec.infers_others else "ignore"
        values["decision"]["by"] = list(spec.deciders)
        return {key: values[key] for key in Spec.model_fields if key in values}

    def error(self, problems: Iterable[Problem]) -> InvalidSpec:
        """One error with a `file:line: message` line for each key path and message."""
        return InvalidSpec.of((_place(self.places, path), text) for path, text in problems)


def public_url(url: str) -> str:
    """The kind of database, its host and its name; a query string may hold secrets too."""
    if re.fullmatch(r"\$\{\w+\}", url):
        return url
    parts = re.fullmatch(r"([\w+]+)://(.*)", url, re.DOTALL)
    if not parts:
        return "database://"
    scheme, rest = parts.groups()
    if rest.startswith("/"):
        return f"{scheme}:///{PureWindowsPath('/' + rest.partition('?')[0].lstrip('/')).name}"
    credentials, _, address = rest.rpartition("@")
    return f"{scheme}://" + ("" if "?" in credentials else re.split("[?;]", address)[0])


def _place(places: Mapping[KeyPath, Place], path: KeyPath) -> Place:
    """The line of a key, or of the nearest key above it."""
    found = (places[path[:size]] for size in range(len(path), -1, -1) if path[:size] in places)
    return next(found, ("", 0))


def load_spec(source: str | os.PathLike[str] | Mapping[Any, Any] | Spec) -> LoadedSpec:
    if isinstance(source, Spec):
        source = source.model_dump(exclude_none=True)
    if isinstance(source, Mapping):
        merged, name = merge_mapping(source), "report"
    elif isinstance(source, str | os.PathLike):
        merged, name = merge_file(Path(source)), Path(source).stem
    else:
        raise SpecError(f"A spec is a path, a dict or a Spec, not a {type(source).__name__}.")

    values = without_blanks(merged.values)
    contradictions = list(cross_problems(values))
    problems = [*contradictions]
    try:
        spec = Spec.model_validate(values)
    except ValidationError as invalid:
        problems += field_problems(invalid)
    if problems or merged.problems:
        placed = [(_place(merged.places, path), text) for path, text in problems]
        error = InvalidSpec.of([*merged.problems, *placed])
        if not any(path[:1] == ("dataset",) for path, _ in contradictions):
            error.names = _names_only(values, merged)
        raise error
    files = tuple(dict.fromkeys(merged.files))
    return LoadedSpec(spec, name, files, merged.places, merged.portable)


def _names_only(values: dict[str, Any], merged: Merged) -> LoadedSpec | None:
    """Enough of a faulty spec to check its column names against the data."""
    places = dict(merged.places)

    def respelt(section: Any, path: KeyPath) -> Any:
        """With each key replaced by the valid one that it is nearest to."""
        if not isinstance(section, dict):
            return section
        keys = {nearest(key, keys_at(path)): key for key in list(section)[:200]}
        places.update({(*path, k): _place(places, (*path, keys[k])) for k in keys if k})
        return {key: section[typed] for key, typed in keys.items() if key}

    top = respelt(values, ())
    target, features = respelt(top.get("target"), ("target",)), top.get("features")
    try:
        spec = Spec.model_validate(
            {
                "dataset": respelt(values.get("dataset", {}), ("dataset",)),
                "target": target.get("name") if isinstance(target, dict) else target,
                "features": list(features) if isinstance(features, dict) else None,
                "other_features": "infer",
            }
        )
    except ValidationError:
        return None
    return LoadedSpec(spec, "report", (), places, merged.portable)
