"""Writes a first spec for a data file: the inferred types, their reasons and the doubts."""

import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from selectreport import pipeline, wording
from selectreport.data import Dataset, load_dataset
from selectreport.data.extras import undeclared_extras
from selectreport.data.infer import read_column
from selectreport.data.privacy import Withheld
from selectreport.data.streams import COMPRESSED_SUFFIXES
from selectreport.errors import DataError, SetupError, SpecError
from selectreport.execution.context import Context
from selectreport.execution.pool import Pool
from selectreport.results import Detected
from selectreport.spec import load_spec
from selectreport.spec.model import DEFAULT_TESTS
from selectreport.spec.text import fold
from selectreport.stats.column import Column
from selectreport.wording import yaml_scalar

LIST_ALL = 100
"""Up to this many features are all listed; past it, only the doubtful ones."""
MOST_DOUBTS = 30
CODE_LIKE = 12
KEY_NAME = re.compile(r"(?i:(^|[\W_])(id|key|uuid|guid|no|number))$|[a-z]I[dD]$")
"""The names that people give to identifiers."""
CODE_NAME = re.compile(r"(?i:zip|postal|code$|class$|type$|category$)")
SCALES = (
    "none, very low, low, medium, med, moderate, high, very high",
    "none, mild, moderate, severe, critical",
    "very bad, very poor, bad, poor, fair, average, good, very good, excellent",
    "po, fa, ta, gd, ex",
    "never, rarely, sometimes, often, usually, always",
    "strongly disagree, disagree, neutral, agree, strongly agree",
    "xs, s, m, l, xl, xxl",
    "tiny, small, medium, large, big, huge",
    "cold, cool, mild, warm, hot",
    "first, second, third, fourth, fifth",
    "bronze, silver, gold, platinum",
    "primary, secondary, high school, bachelor, master, phd, doctorate",
    "a, b, c, d, e, f, g",
)
FOOTER = f"""
# The defaults, to change as needed:
# tests: [{", ".join(DEFAULT_TESTS)}]
# decision: {{alpha: 0.05, correction: storey}}
# For the fewest features that give the best model, add shortlist to the tests, and write:
# decision: {{by: [association, shortlist]}}
"""


@dataclass(frozen=True)
class Entry:
    name: str
    type: str
    reason: str
    doubt: str | None = None


def write_spec(data: Path, target: str, out: Path | None = None) -> Path:
    """Write a spec that gives the same decisions as one with only the data and the target."""
    data = Path(data)
    out = Path(out) if out is not None else Path(f"{_stem(data)}.yaml")
    taken = SpecError(f"{out} already exists. Remove it, or name another file with --out.")
    if os.path.lexists(out):
        raise taken
    try:
        loaded = load_spec({"dataset": str(data), "target": target})
        dataset = load_dataset(loaded)
    except DataError as error:
        if "`dataset." not in str(error):
            raise
        raise DataError(
            f"{error}\nTo give a setting, start the spec by hand:\n"
            f"  dataset:\n    path: {yaml_scalar(data.as_posix())}\n  target: {yaml_scalar(target)}"
        ) from None
    entries = [_entry(dataset, name) for name in dataset.features]
    detected: list[Detected] = []
    with suppress(DataError):  # The entries mark each column that will stop the build.
        _, dataset, detected = pipeline.plan(Context(loaded, dataset, Pool()))
    entries = [entry for entry in entries if entry.name in dataset.features]
    text = _spec_text(dataset, entries, detected, _relative(data, out))
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with out.open("x", encoding="utf-8", newline="\n") as file:
            file.write(text)
    except OSError as error:
        if isinstance(error, FileExistsError) and os.path.lexists(out):
            raise taken from None
        raise SetupError(f"Cannot write {out}: {error.strerror}.") from None
    return out


def _stem(data: Path) -> str:
    if "*" in data.name or not data.name:
        return data.absolute().parent.name if data.name else Path.cwd().name
    return (data.with_suffix("") if data.suffix.lower() in COMPRESSED_SUFFIXES else data).stem


def _relative(data: Path, out: Path) -> str:
    whole = data.expanduser().parent.resolve() / data.name
    try:
        return Path(os.path.relpath(whole, out.parent.resolve())).as_posix()
    except ValueError:  # Another drive.
        return whole.as_posix()


def _comment(text: str) -> str:
    return "# " + "".join(character if character.isprintable() else " " for character in text)


def _spec_text(dataset: Dataset, entries: list[Entry], detected: list[Detected], path: str) -> str:
    target = dataset.target
    lines = [
        "# Build the report with `selectreport build` and this file's name.",
        "# The types were inferred. Look at the lines marked CHECK.",
        "dataset:",
        f"  path: {yaml_scalar(path)}",
        *(f"  {_comment(note)}" for note in dataset.notes),
        '  # missing: ["?", -999]  # further cells that mean "no value"',
    ]
    for found in detected:
        lines.append(f"  {_comment(f'CHECK: {found.evidence}')}")
        lines.append(f"  {found.kind}: {yaml_scalar(found.column) if found.column else 'true'}")
    lines += [f"  {_comment(f'CHECK: {doubt}')}" for doubt in undeclared_extras(dataset)]
    dates = [entry.name for entry in entries if entry.type == "datetime"]
    if dates and dataset.time is None:
        lines.append(f"  # time: {yaml_scalar(dates[0])}  # if the rows are a series in time")
    lines += ["", "target:", *_aligned(_target_lines(dataset, target)), ""]

    listed = entries
    if len(entries) > LIST_ALL:
        doubtful = sorted((e for e in entries if e.doubt), key=lambda entry: bool(entry.reason))
        listed = doubtful[:MOST_DOUBTS]
        kinds = Counter(entry.type for entry in entries).most_common()
        counts = wording.series([f"{number:,} {kind}" for kind, number in kinds])
        lines.append(f"# {len(entries):,} features: {counts}.")
        if doubtful:
            lines.append(f"# Listed: {len(listed):,} of the {len(doubtful):,} in doubt.")
        lines.append('# A pattern such as "x_*" types many at once.')
    lines.append("features:  # numeric, binary, categorical, ordinal, datetime, infer or ignore")
    lines += _aligned([_line(entry.name, entry) for entry in listed])
    lines.append("other_features: infer  # or ignore, to test only the columns above")
    return "\n".join(lines) + "\n" + FOOTER


def _line(key: str, entry: Entry) -> tuple[str, str]:
    doubt = f"CHECK: {entry.doubt}" if entry.doubt else ""
    return f"  {yaml_scalar(key)}: {entry.type}", ". ".join(filter(None, [entry.reason, doubt]))


def _aligned(lines: Sequence[tuple[str, str]]) -> list[str]:
    width = min(40, max((len(code) for code, _ in lines), default=0))
    return [f"{code:{width}}  {_comment(remark)}" if remark else code for code, remark in lines]


def _target_lines(dataset: Dataset, target: Column) -> list[tuple[str, str]]:
    doubt = None
    if target.type == "categorical":
        doubt = _order_doubt(target.levels)
        if "whole numbers" in target.reason:
            doubt = "write ordinal if they are ordered, or numeric if they are amounts"
    # Labels such as 1.50 read differently once declared, so only plain ones are pinned.
    cells = dataset.rows.cells(target.name)
    plain = target.type == "numeric" or _same(target, read_column(cells, target.type))
    entry = Entry(
        target.name,
        target.type if plain and not target.two_readings else "infer",
        target.reason,
        doubt,
    )
    lines = [(f"  name: {yaml_scalar(target.name)}", ""), _line("type", entry)]
    if target.positive is not None and not isinstance(target.levels[target.positive], Withheld):
        positive, other = target.levels[target.positive], target.levels[1 - target.positive]
        evident = fold(other) in ("0", "false", "no", "n")
        remark = f"the class of interest; the other is {yaml_scalar(other)}"
        # Survival data take 2 as the event, so these codes are left to the type's own default.
        off = "# " * (list(target.levels) == ["1", "2"])
        lines.append(
            (f"  {off}positive: {yaml_scalar(positive)}", remark if evident else f"CHECK: {remark}")
        )
    return lines


def _same(one: Column, other: Column) -> bool:
    return list(one.levels) == list(other.levels) and np.array_equal(
        one.values, other.values, equal_nan=True
    )


def _entry(dataset: Dataset, name: str) -> Entry:
    try:
        column = read_column(cells := dataset.rows.cells(name))
    except DataError as error:
        return Entry(name, "infer", "", f"the build stops here. {error}")
    # A declared type would turn off the screen for identifiers.
    pinned = not column.identifier and not np.isnan(column.values).all()
    if pinned and column.levels:
        try:
            pinned = _same(column, read_column(cells, column.type))
        except DataError:
            pinned = False
    reason = f"an identifier: {column.reason}" if column.identifier else column.reason
    if column.type == "binary":
        reason += ": " + " and ".join(yaml_scalar(level[:30]) for level in column.levels)
    return Entry(name, column.type if pinned else "infer", reason, _doubt(column))


def _doubt(column: Column) -> str | None:
    keyed = KEY_NAME.search(column.name)
    if column.type == "categorical" and not (column.identifier or keyed):
        if any("`missing:`" in note for note in column.notes):
            remarks = [note.removeprefix(f"{column.name}: ").rstrip(".") for note in column.notes]
            return "; ".join(filter(None, [remarks[-1], _order_doubt(column.levels)]))
        return _order_doubt(column.levels)
    if column.type in ("binary", "datetime"):
        return None
    if column.notes and "`missing:`" in column.notes[-1]:
        return column.notes[-1].removeprefix(f"{column.name}: ").rstrip(".")
    values = column.values[np.isfinite(column.values)]
    if (values[:100] % 1).any() or (values % 1).any():
        return None
    distinct = np.unique(values)
    if (column.identifier or keyed) and 1 < len(distinct) < len(values):
        return "it repeats; if rows that share it are related, name it as `dataset.group`"
    if column.identifier or len(distinct) < 3:
        return None
    few = len(distinct) <= CODE_LIKE and distinct[-1] - distinct[0] <= 2 * CODE_LIKE
    if keyed or CODE_NAME.search(column.name) or (few and len(distinct) < len(values)):
        return f"{len(distinct):,} whole numbers; if they are codes, write categorical or ordinal"
    return None


def _order_doubt(levels: Sequence[str]) -> str | None:
    if not 3 <= len(levels) <= CODE_LIKE:
        return None
    known = [level for level in levels if fold(level) not in ("na", "n/a", "unknown")]
    words = {level: re.sub("[_-]", " ", fold(level)) for level in known}
    for scale in (scale.split(", ") for scale in SCALES):
        if len(known) >= 3 and set(words.values()) <= set(scale):
            ordered = sorted(known, key=lambda level: scale.index(words[level]))
            listed = ", ".join(map(yaml_scalar, ordered))
            return f"if ordered, write {{type: ordinal, levels: [{listed}]}}"
    ranges = sum(
        bool(re.search(r"\d ?(-|–|to) ?\d|[<>≤≥] ?=? ?\d|\d\+", level)) for level in levels
    )
    if ranges > len(levels) / 2:
        return "the levels look like ranges; to use their order, write ordinal with `levels`"
    return None
