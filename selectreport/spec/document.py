"""Reads one YAML file into plain values, with every scalar as typed and the line of every key."""

import os
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from selectreport.errors import SpecError
from selectreport.spec.text import encoding_of, quote

MAX_BYTES = 5_000_000
MAX_VALUES = 500_000
MAX_DEPTH = 20

KeyPath = tuple[str | int, ...]
Problem = tuple[KeyPath, str]
Place = tuple[str, int]
"""A file as it is shown to the user, and a line in it."""

Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
NULL_TAG, MERGE_TAG = "tag:yaml.org,2002:null", "tag:yaml.org,2002:merge"
HINTS = {
    "escape": "Write a path with forward slashes, or in single quotes.",
    "hexdecimal": "Write a path with forward slashes, or in single quotes.",
    "alias": 'Put a pattern that starts with * in quotes, as in "*_id".',
    "cannot start any": "Indent with spaces, not tabs, and quote text that starts with %, @ or `.",
    "nesting depth": f"A spec may nest {MAX_DEPTH} deep.",
    "tab character": "Indent with spaces, not tabs.",
    "mapping values": "Check the indentation, and put text that holds a colon in quotes.",
    "single document": "A spec is one document: remove the second `---`.",
}


@dataclass
class Document:
    values: dict[str, Any] = field(default_factory=dict)
    places: dict[KeyPath, Place] = field(default_factory=dict)
    problems: list[tuple[Place, str]] = field(default_factory=list)


def shown(path: Path) -> str:
    """The shorter way to name a file from the working directory."""
    return os.path.relpath(path) if path.is_relative_to(Path.cwd()) else str(path)


def read_document(path: Path) -> Document:
    name = shown(path)
    text = _read_text(path, name)
    try:
        _check_nesting(text, name)
        root = yaml.compose(text, Loader)
    except yaml.MarkedYAMLError as error:
        # The parser's own message quotes the line, which may hold a password.
        cause = ", ".join(filter(None, [error.context, error.problem]))
        unclosed = any(word in cause for word in ("flow", "quoted", "simple key"))
        mark = (error.context_mark if unclosed else None) or error.problem_mark
        hints = (hint for word, hint in HINTS.items() if word in cause)
        hint = next(hints, "Check the indentation, brackets and quotes.")
        line = mark.line + 1 if mark else 1
        raise SpecError(f"{name}:{line}: This is not valid YAML: {cause}. {hint}") from None
    except yaml.YAMLError:
        raise SpecError(f"{name}:1: This is not YAML: it holds control characters.") from None
    if not isinstance(root, yaml.MappingNode):
        found = "is empty" if root is None else "is not a spec"
        raise SpecError(
            f"{name}:1: This file {found}. A spec has lines such as `dataset: data.csv` and "
            "`target: y`; `selectreport init` writes one."
        )
    builder = _Builder(name)
    builder.document.places[()] = (name, root.start_mark.line + 1)
    builder.document.values = builder.build(root, ())
    return builder.document


def _read_text(path: Path, name: str) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise SpecError(f"{name}: Cannot read the spec: {error.strerror}.") from None
    if len(content) > MAX_BYTES:
        raise SpecError(
            f"{name}: A spec may be at most {MAX_BYTES // 10**6} MB. Is this the data file? "
            'If not, cover many columns with a pattern such as "bureau_*".'
        )
    # Text pasted from a web page or a word processor is indented with no-break spaces.
    with suppress(UnicodeError):
        if encoding := encoding_of(content):
            return content.decode(encoding).lstrip("\ufeff").replace("\xa0", " ")
    raise SpecError(f"{name}: This is not a text file. Save the spec as YAML in UTF-8.")


def _check_nesting(text: str, name: str) -> None:
    """Before composing, which recurses without a limit of its own."""
    depth = 0
    for count, event in enumerate(yaml.parse(text, Loader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        _check_size(depth, count, (name, event.start_mark.line + 1 if event.start_mark else 1))


def _check_size(depth: int, values: int, place: Place) -> None:
    if depth > MAX_DEPTH or values > 2 * MAX_VALUES:
        raise SpecError(
            f"{place[0]}:{place[1]}: With its aliases expanded, a spec may nest {MAX_DEPTH} deep "
            f"and hold {MAX_VALUES:,} values. Look for an alias that repeats or contains itself."
        )


def _takes_label(path: KeyPath) -> bool:
    """Where `null` is a name or a cell like any other."""
    return (
        isinstance(path[-1], int)
        or path in (("target",), ("target", "name"), ("target", "positive"), ("dataset", "missing"))
        or (len(path) == 3 and path[:2] in (("dataset", "where"), ("dataset", "validation")))
    )


class _Builder:
    def __init__(self, name: str) -> None:
        self.name = name
        self.document = Document()
        self.sizes: dict[int, int] = {}

    def place(self, node: yaml.Node) -> Place:
        return self.name, node.start_mark.line + 1

    def measure(self, node: yaml.Node, depth: int) -> int:
        """How many keys and values a node expands to, found without expanding it."""
        if isinstance(node, yaml.ScalarNode):
            return 1
        if id(node) not in self.sizes:
            _check_size(depth, 0, self.place(node))
            parts = node.value if isinstance(node, yaml.SequenceNode) else chain(*node.value)
            self.sizes[id(node)] = 1 + sum(self.measure(part, depth + 1) for part in parts)
        _check_size(depth, self.sizes[id(node)], self.place(node))
        return self.sizes[id(node)]

    def build(self, node: yaml.Node, path: KeyPath) -> Any:
        self.measure(node, len(path))
        if not node.tag.startswith("tag:yaml.org,2002:") or "python/" in node.tag:
            self.refuse(node, "A spec takes no YAML tags. Put text that starts with ! in quotes.")
        if isinstance(node, yaml.ScalarNode):
            absent = node.tag == NULL_TAG and not (node.value and _takes_label(path))
            return None if absent else node.value
        if isinstance(node, yaml.SequenceNode):
            for index, item in enumerate(node.value):
                self.document.places[(*path, index)] = self.place(item)
            return [self.build(item, (*path, index)) for index, item in enumerate(node.value)]
        return self.mapping(node, path)

    def mapping(self, node: yaml.Node, path: KeyPath) -> dict[str, Any]:
        values: dict[str, Any] = {}
        lines: dict[str, int] = {}
        for key, value in sorted(node.value, key=lambda pair: pair[0].tag != MERGE_TAG):
            if key.tag == MERGE_TAG:
                values |= self.merged(value, path)
            elif not isinstance(key, yaml.ScalarNode):
                self.refuse(key, "A key must be plain text. Put a name with brackets in quotes.")
            elif key.value in lines:
                self.refuse(
                    key,
                    f"{quote(key.value)} is given twice, on line {lines[key.value]} and on line "
                    f"{self.place(key)[1]}. Keep one.",
                )
            else:
                lines[key.value] = self.place(key)[1]
                self.document.places[(*path, key.value)] = self.place(key)
                values[key.value] = self.build(value, (*path, key.value))
        return values

    def merged(self, node: yaml.Node, path: KeyPath) -> dict[str, Any]:
        """What `<<` brings in; of several mappings, the first wins."""
        values: dict[str, Any] = {}
        for source in reversed(node.value) if isinstance(node, yaml.SequenceNode) else [node]:
            if isinstance(source, yaml.MappingNode):
                values |= self.mapping(source, path)
            else:
                self.refuse(source, "`<<` takes a mapping, or a list of them.")
        return values

    def refuse(self, node: yaml.Node, message: str) -> None:
        self.document.problems.append((self.place(node), message))
