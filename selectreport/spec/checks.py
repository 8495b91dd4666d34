"""Finds everything that is wrong with a spec in one pass, and says it in the user's terms."""

import codecs
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any, get_args

from pydantic import ValidationError

from selectreport.spec import model
from selectreport.spec.document import KeyPath, Problem
from selectreport.spec.options import TECHNIQUES, able_to
from selectreport.spec.targets import target_problems
from selectreport.spec.text import nearest, quote, suggest
from selectreport.stats.companions import COMPANIONS
from selectreport.stats.methods import NAMED_TESTS

MAX_DECLARED_LEVELS = 10_000
SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " "}
FILTERS = ("where", "validation")
SECTIONS: dict[str, type[model.Section]] = {
    "dataset": model.DatasetSpec,
    "target": model.TargetSpec,
    "features": model.FeatureSpec,
    "tests": model.Tests,
    "decision": model.DecisionSpec,
    "report": model.ReportSpec,
}
EXPECTED = {
    "string": "one piece of text (in quotes, if it holds a colon or brackets)",
    "int": "a whole number",
    "float": "a number, such as 0.05",
    "finite": "a finite number",
    "bool": "true or false",
    "list": "a list, such as [a, b]",
    "dict": "a mapping of `key: value` lines",
    "date": "a date, as YYYY-MM-DD",
    "too": "a list with at least one entry",
}


def keys_at(path: KeyPath) -> list[str]:
    """The keys that the mapping at `path` may have; none if its keys are the user's."""
    if not path:
        return ["extends", *model.Spec.model_fields]
    if len(path) == 2 and path[0] == "tests" and path[1] in model.Tests.model_fields:
        return list(get_args(model.Tests.model_fields[str(path[1])].annotation)[0].model_fields)
    if path[0] in SECTIONS and len(path) == 1 + (path[0] == "features"):
        return list(SECTIONS[str(path[0])].model_fields)
    return []


def without_blanks(values: dict[str, Any], path: KeyPath = ()) -> dict[str, Any]:
    """A known key with no value takes its default."""
    known = keys_at(path)
    return {
        key: without_blanks(value, (*path, key)) if isinstance(value, dict) else value
        for key, value in values.items()
        if value is not None or key not in known
    }


def field_problems(error: ValidationError) -> Iterator[Problem]:
    details = error.errors(include_url=False)
    meant = {
        nearest(str(detail["loc"][-1]), keys_at(detail["loc"][:-1]))
        for detail in details[:200]
        if detail["type"] == "extra_forbidden"
    }
    for detail in details[:200]:
        path, kind, given = detail["loc"], detail["type"], detail["input"]
        name = dotted(path)
        if path[:2] == ("report", "details"):
            yield path[:2], "`report.details` must be a whole number from 0, or `all`."
        elif path[:2] == ("dataset", "independent"):
            yield (
                path[:2],
                "`independent` must be true, false or a list of repeats, group and time.",
            )
        elif len(path) > 2 and path[0] == "dataset" and path[1] in FILTERS:
            forms = "a value, a list of values, or a range with `from`, `before` or both"
            yield path[:3], f"`{dotted(path[:3])}` must be {forms}."
        elif len(path) == 3 and path[2] == "bins":
            yield path, f"`{name}` must list from 1 to 100 cut points."
        elif kind == "extra_forbidden":
            yield path, _unknown_key(path)
        elif kind == "missing":
            if path[-1] not in meant:
                yield path, f"`{name}` is missing. Name the column to predict, as in `target: y`."
        elif kind == "literal_error" and isinstance(given, str):
            choices = re.findall(r"'([^']*)'", detail["ctx"]["expected"])
            hint = suggest(given, choices)
            if path[:2] == ("decision", "by") and given in (*NAMED_TESTS, *COMPANIONS):
                hint = "Write `association`, which covers the tests listed by name."
            if path[0] == "features" and given in ("drop", "keep"):
                hint = f"Write `{{decision: {given}, reason: ...}}`, or `ignore` to leave it out."
            yield path, f"`{name}` cannot be {quote(given)}. {hint}"
        else:
            bound = detail["msg"].removeprefix("Input should be ")
            expected = EXPECTED.get(kind.split("_")[0], bound)
            if kind == "model_type":
                expected = _forms(path)
            plain = (
                isinstance(given, str | int | float) and len(path) > 1 and "://" not in str(given)
            )
            found = f", not {quote(str(given))}" if plain else ""
            yield path, f"`{name}` must be {expected}{found}."


def _forms(path: KeyPath) -> str:
    """How a section may be written."""
    lone = {"dataset": "one path", "target": "one column's name", "features": "a type"}
    keys = ", ".join(keys_at(path))
    mapping = f"a mapping with any of {keys}" if keys else "given without a value"
    return ", or ".join(filter(None, [lone.get(str(path[0])), mapping]))


def dotted(path: KeyPath) -> str:
    return ".".join(step for step in path if isinstance(step, str))


def _unknown_key(path: KeyPath) -> str:
    key, parent = str(path[-1]), path[:-1]
    known = keys_at(parent)
    if "://" in key:
        return "A URL stands where a key should. Write `url: ...`, with a space after the colon."
    if parent == ("tests",):
        if owners := [test for test in known if key in keys_at(("tests", test))]:
            return f"{quote(key)} is an option. Write it as `- {owners[0]}: {{{key}: ...}}`."
        return f"There is no test {quote(key)}. {suggest(key, known)}"
    if not parent and key in ("exclude", "ignore", "drop"):
        return f"Unknown key {quote(key)}. Leave a column out with `features: {{NAME: ignore}}`."
    if not known:
        return f"`{dotted(parent)}` takes no options, so remove {quote(key)}."
    unknown = f"Unknown key {quote(key)}" + (f" in `{dotted(parent)}`." if parent else ".")
    homes = [name for name, section in SECTIONS.items() if key in section.model_fields]
    if homes and nearest(key, known, 0.8) is None:
        return f"{unknown} It belongs, indented, under `{homes[0]}`."
    if parent and key in keys_at(()):
        return f"{unknown} It belongs at the top level, without indentation."
    return f"{unknown} {suggest(key, known)}"


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def cross_problems(values: dict[str, Any]) -> Iterator[Problem]:
    """Settings that contradict each other. Works on raw values, so a typo hides none of them."""
    yield from _dataset(_mapping(values.get("dataset")))
    target = _mapping(values.get("target"))
    yield from _levels(("target",), target)
    kind = _not_binary(target)
    if kind and kind != "survival" and "positive" in target:
        message = f"`positive` is for a binary target, and this one is {kind}. Remove it."
        yield ("target", "positive"), message
    tests = _mapping(model.entries(values.get("tests", model.DEFAULT_TESTS)))
    yield from _tests(tests, _mapping(values.get("decision")))
    for name, options in TECHNIQUES.items():
        if kind and name in tests and options.target not in (None, kind):
            message = (
                f"`{name}` needs a {options.target} target, and this one is {kind}. Remove it."
            )
            yield ("tests", name), message
    for name, feature in _mapping(values.get("features")).items():
        yield from _feature(name, _mapping(feature))
    features = {name: _mapping(f) for name, f in _mapping(values.get("features")).items()}
    listed = tests if "tests" in values else {}
    yield from target_problems(target, _mapping(values.get("dataset")), features, listed)
    if values.get("other_features") == "ignore" and not values.get("features"):
        message = "`other_features: ignore` leaves nothing to test. List columns under `features`."
        yield ("other_features",), message


def _not_binary(target: dict[str, Any]) -> str | None:
    """The target's type, where the spec alone shows that it is not binary."""
    kind, levels = target.get("type", "infer"), target.get("levels")
    if kind == "infer" and isinstance(levels, list) and len(levels) > 2:
        return "categorical"
    return kind if kind in ("numeric", "categorical", "ordinal", "count", "survival") else None


def _is_true(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "on", "t", "y", "1")


def _dataset(dataset: dict[str, Any]) -> Iterator[Problem]:
    def problem(key: str, message: str) -> Problem:
        return ("dataset", key), message

    if "path" in dataset and ("url" in dataset or "query" in dataset):
        yield problem("path", "`dataset` takes either `path`, or `url` and `query`. Keep one.")
    elif "url" in dataset and "query" not in dataset:
        yield problem("url", "`dataset.url` needs a `query`, such as `SELECT * FROM loans`.")
    elif "query" in dataset and "url" not in dataset:
        yield problem("query", "`dataset.query` needs the database's `url`.")
    denied = dataset.get("independent")
    for kind in ("repeats", "group", "time"):
        declared = _is_true(dataset.get(kind)) if kind == "repeats" else kind in dataset
        if declared and (kind in denied if isinstance(denied, list) else _is_true(denied)):
            message = f"`independent` denies the `{kind}` that the spec declares. Remove one, or "
            yield problem("independent", message + "list only the other kinds, as in `[repeats]`.")
    if "group" in dataset and _is_true(dataset.get("repeats")):
        yield problem("repeats", "`group` already covers repeated rows. Remove `repeats`.")
    path = dataset.get("path")
    if isinstance(path, str) and (not path or "://" in path or "\0" in path):
        message = "`dataset.path` must name a local file. For a database, give `url` and `query`."
        yield problem("path", message)
    for key in FILTERS:
        for column, wanted in _mapping(dataset.get(key)).items():
            blank = isinstance(wanted, dict) and all(end is None for end in wanted.values())
            if wanted is None or wanted == [] or blank:
                yield ("dataset", key, column), f"`{key}` needs a value for {quote(column)}."
    if isinstance(separator := dataset.get("separator"), str):
        separator = SEPARATOR_NAMES.get(separator, separator)
        if len(separator) != 1 or not separator.isascii() or separator in '"\r\n\0':
            yield problem("separator", '`separator` must be one character, such as ";", or `tab`.')
    if isinstance(encoding := dataset.get("encoding"), str):
        try:
            "a".encode(codecs.lookup(encoding).name)
        except LookupError, ValueError:
            hint = suggest(encoding, ["utf-8", "utf-16", "cp1252", "cp1250", "shift_jis"])
            yield problem("encoding", f"There is no encoding {quote(encoding)}. {hint}")
    if isinstance(written := dataset.get("date_format"), str) and not _reads_dates(written):
        message = '`date_format` takes strptime codes with a year, such as "%d/%m/%Y".'
        yield problem("date_format", message)


def _reads_dates(date_format: str) -> bool:
    try:
        example = datetime(2001, 2, 3, tzinfo=UTC).strftime(date_format)
        return datetime.strptime(example, date_format).year == 2001
    except ValueError, re.error:
        return False


def _levels(path: KeyPath, column: dict[str, Any]) -> Iterator[Problem]:
    levels, kind = column.get("levels"), column.get("type")
    if not isinstance(levels, list):
        return
    path, name = (*path, "levels"), f"`{dotted(path)}.levels`"
    labels = [str(level).strip() for level in levels]
    if kind in ("numeric", "datetime"):
        yield path, f"{name} does not go with the type {kind}. Use ordinal, or remove it."
    elif kind in ("binary", "survival") and len(labels) != 2:
        yield path, f"{name} must have two entries for a {kind} column, not {len(labels)}."
    elif not 2 <= len(labels) <= MAX_DECLARED_LEVELS:
        yield path, f"{name} must have from 2 to {MAX_DECLARED_LEVELS:,} entries."
    elif len(set(labels)) < len(labels):
        twice = next(label for index, label in enumerate(labels) if label in labels[:index])
        yield path, f"{name} has {quote(twice)} twice. Keep one."


def _unused(name: str, feature: dict[str, Any]) -> Iterator[Problem]:
    """Keys that would have no effect beside the feature's other keys."""
    state, keys = "", []
    if feature.get("type") == "ignore":
        state, keys = "ignored", ["role", "bins", "special", "expect"]
    elif feature.get("role") == "protected":
        state, keys = "protected", ["bins", "expect", "test"]
        keys += ["decision"] * (feature.get("decision") == "keep")
    for key in (key for key in keys if feature.get(key)):
        message = f"{quote(name)} is {state}, so it takes no `{key}`. Remove one of the two."
        yield ("features", name, key), message
    missing = feature.get("missing")
    absent = {*map(str, missing if isinstance(missing, list) else [missing])}
    for code in _mapping(feature.get("special")).keys() & absent:
        message = f"{quote(code)} is both `missing` and `special` for {quote(name)}. Keep one."
        yield ("features", name, "special"), message


def _feature(name: str, feature: dict[str, Any]) -> Iterator[Problem]:
    path = ("features", name)
    yield from _levels(path, feature)
    yield from _unused(name, feature)
    test = feature.get("test")
    if isinstance(test, str) and test not in NAMED_TESTS:
        yield (*path, "test"), f"There is no main test {quote(test)}. {suggest(test, NAMED_TESTS)}"
    if "decision" in feature and not str(feature.get("reason", "")).strip():
        yield (*path, "decision"), f"The `decision` on {quote(name)} needs a `reason`."
    if feature.get("type") == "ignore":
        if "decision" in feature:
            message = f"{quote(name)} is ignored, so it takes no `decision`. Remove one of the two."
            yield (*path, "decision"), message
    elif feature.get("settles"):
        if "reason" not in feature and "decision" not in feature:
            yield (*path, "settles"), f"`settles` on {quote(name)} needs a `reason`."
    elif "reason" in feature and nearest("decision", feature, 0.8) is None:
        message = f"The `reason` on {quote(name)} needs a `decision`: keep or drop."
        yield (*path, "reason"), message


def _tests(tests: dict[str, Any], decision: dict[str, Any]) -> Iterator[Problem]:
    named = [name for name in tests if name in (*NAMED_TESTS, *COMPANIONS)]
    if named and "association" in tests:
        yield (
            ("tests", named[0]),
            f"`association` chooses the tests itself, so `{named[0]}` cannot stand beside it. "
            "Remove one of the two, or pin a feature's own `test`.",
        )
    # A misspelt test is reported once, not again for each setting that needs it.
    runs = {nearest(name, model.Tests.model_fields) for name in list(tests)[:200]}
    if runs & {*NAMED_TESTS, *COMPANIONS}:
        runs.add("association")
    by = decision.get("by", [])
    for index, name in enumerate(by if isinstance(by, list) else [by]):
        if name in able_to("decide") and name not in runs:
            message = f"`decision.by` names `{name}`, which is not run. Add it to `tests`."
            yield ("decision", "by", index), message
    needs = {name: [name] for name in able_to("rank")}
    needs |= dict.fromkeys(("p_value", "statistic"), able_to("test"))
    if (rank_by := str(decision.get("rank_by"))) in needs and not runs & set(needs[rank_by]):
        message = f"`rank_by: {rank_by}` needs `{needs[rank_by][0]}`. Add it to `tests`."
        yield ("decision", "rank_by"), message
