"""Turns a spec and the files that it extends into one mapping, with shorthands written out."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from selectreport.errors import SpecError
from selectreport.spec.document import MAX_DEPTH, Document, KeyPath, read_document, shown
from selectreport.spec.model import entries, shorthand
from selectreport.spec.text import quote

MAX_FILES = 50
PATHS = (("dataset", "path"), ("report", "templates"))
DATABASE_FILE = re.compile(r"((?:sqlite|duckdb)[+\w]*:///)(?!/|:memory:|file:|md:|\$)(.+)")


@dataclass
class Merged(Document):
    files: list[Path] = field(default_factory=list)
    portable: dict[KeyPath, str] = field(default_factory=dict)
    """Each path as it may be published: relative to the spec, or else only its last part."""


def merge_file(path: Path) -> Merged:
    if path.suffix.lower() in (".csv", ".tsv", ".parquet", ".xlsx", ".xls", ".feather", ".gz"):
        raise SpecError(
            f"{path} is data, not a spec. Write a spec for it with: selectreport init {path} "
            "--target COLUMN"
        )
    merged = Merged()
    path = _absolute(Path.cwd(), str(path))
    _add(merged, _open(merged, path), path.parent, ".", (path,))
    return merged


def merge_mapping(values: Mapping[Any, Any]) -> Merged:
    merged = Merged()
    _add(merged, Document(_plain(values, 0)), Path.cwd(), ".", ())
    return merged


def _plain(value: Any, depth: int) -> Any:
    """A copy in dicts and lists, with text for keys."""
    if depth > MAX_DEPTH:
        raise SpecError(f"A spec may nest {MAX_DEPTH} deep. Does this one contain itself?")
    if hasattr(value, "model_dump"):
        value = value.model_dump(exclude_none=True)
    if isinstance(value, Mapping):
        return {str(key): _plain(item, depth + 1) for key, item in value.items()}
    if isinstance(value, list | tuple | range):
        return [_plain(item, depth + 1) for item in value]
    if hasattr(value, "tolist"):
        return value.tolist()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _open(merged: Merged, path: Path) -> Document:
    if len(merged.files) == MAX_FILES:
        raise SpecError(
            f"{shown(merged.files[0])}: A spec may extend fewer than {MAX_FILES} files."
        )
    merged.files.append(path)
    return read_document(path)


def _absolute(folder: Path, typed: str) -> Path:
    path = folder / os.path.expanduser(typed)  # noqa: PTH111 (Path.expanduser raises on ~name)
    if "\\" in typed and not os.path.lexists(path):
        path = folder / typed.replace("\\", "/")
    tidy = Path(os.path.normpath(path))
    # Behind a symbolic link, `..` does not undo the step before it.
    return (
        tidy if os.path.realpath(tidy) == os.path.realpath(path) else Path(os.path.realpath(path))
    )


def _portable(route: str | None, typed: str) -> str | None:
    """The way from the spec's folder to a path; None where a step of it is absolute."""
    if route is None or PureWindowsPath(typed).anchor or typed.startswith("~"):
        return None
    return Path(os.path.normpath(Path(route, typed.replace("\\", "/")))).as_posix()


def _add(
    merged: Merged, document: Document, folder: Path, route: str | None, chain: tuple[Path, ...]
) -> None:
    """Add what a document extends, then the document."""
    place = document.places.get(("extends",), ("", 0))
    at = f"{place[0]}:{place[1]}: " if place[0] else ""
    parents = document.values.pop("extends", None) or []
    for typed in parents if isinstance(parents, list) else [parents]:
        if not isinstance(typed, str) or "\0" in typed or "://" in typed:
            raise SpecError(f"{at}`extends` takes the path of a local spec, or a list of them.")
        path = _absolute(folder, typed)
        if os.path.realpath(path) in map(os.path.realpath, chain):
            circle = " -> ".join(shown(step) for step in (*chain, path))
            raise SpecError(f"{at}`extends` goes in a circle: {circle}. Remove one link.")
        if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a long name)
            raise SpecError(f"{at}`extends` names {shown(path)}, and there is no such file.")
        step = _portable(route, typed)
        onward = None if step is None else str(Path(step).parent)
        _add(merged, _open(merged, path), path.parent, onward, (*chain, path))

    _write_out(document)
    _resolve_paths(merged, document.values, folder, route)
    _replace_source(merged.values.get("dataset"), document.values.get("dataset"))
    merged.values = _overlay(merged.values, document.values)
    merged.places |= document.places
    merged.problems += document.problems


def _write_out(document: Document) -> None:
    values = document.values
    for key, inner in (("dataset", "path"), ("target", "name")):
        if key in values:
            values[key] = shorthand(inner)(values[key])
    if isinstance(values.get("tests"), str):
        values["tests"] = [values["tests"]]
    for key in ("features", "tests"):
        if isinstance(values.get(key), list):
            _place_entries(document, key)
    if isinstance(features := entries(values.get("features")), dict):
        values["features"] = {name: shorthand("type")(item) for name, item in features.items()}
    if isinstance(values.get("tests"), dict):
        values["tests"] = entries(values["tests"])


def _place_entries(document: Document, key: str) -> None:
    """File the lines of a list's entries under their names, and refuse a name given twice."""
    names = [list(entries([entry])) for entry in document.values[key]]
    for path, place in list(document.places.items()):
        if len(path) > 1 and path[0] == key and isinstance(index := path[1], int):
            inner = [path[2:]] if len(path) > 2 else [(name,) for name in names[index]]
            document.places |= {(key, *rest): place for rest in inner}
    seen: dict[str, int] = {}
    for index, listed in enumerate(names):
        place = document.places.get((key, index), ("", 0))
        for name in listed:
            if name in seen:
                lines = f", on line {seen[name]} and on line {place[1]}" if place[0] else ""
                message = f"{quote(name)} is in `{key}` twice{lines}. Keep one."
                document.problems.append((place, message))
            seen[name] = place[1]


def _resolve_paths(merged: Merged, values: dict[str, Any], folder: Path, route: str | None) -> None:
    for section, key in PATHS:
        typed = values[section].get(key) if isinstance(values.get(section), dict) else None
        if isinstance(typed, str) and typed and "://" not in typed and "\0" not in typed:
            values[section][key] = str(_absolute(folder, typed))
            merged.portable[section, key] = _portable(route, typed) or PureWindowsPath(typed).name
    dataset = values.get("dataset")
    if isinstance(dataset, dict) and (file := DATABASE_FILE.fullmatch(str(dataset.get("url")))):
        dataset["url"] = file[1] + str(_absolute(folder, file[2]))


def _replace_source(inherited: Any, own: Any) -> None:
    """A path replaces an inherited database, and the other way round."""
    if isinstance(inherited, dict) and isinstance(own, dict):
        for given, replaced in (("path", "url"), ("path", "query"), ("url", "path")):
            if own.get(given):
                inherited.pop(replaced, None)


def _overlay(base: dict[str, Any], own: dict[str, Any], path: KeyPath = ()) -> dict[str, Any]:
    """Mappings merge, anything else replaces, and an empty value restores the default."""
    result = dict(base)
    for key, value in own.items():
        inherited = entries(base.get(key)) if (*path, key) == ("tests",) else base.get(key)
        if isinstance(value, dict):
            start = inherited if isinstance(inherited, dict) else {}
            result[key] = _overlay(start, value, (*path, key))
        else:
            result[key] = value
    return result
