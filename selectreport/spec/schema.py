"""The JSON Schema of a spec as people type it, shorthands included."""

from typing import Any

from selectreport.spec.model import DEFAULT_TESTS, Spec
from selectreport.stats.methods import NAMED_TESTS

Schema = dict[str, Any]
LABEL: Schema = {"type": ["string", "number", "boolean"]}
CELL: Schema = {"type": ["string", "number", "boolean", "null"]}
NULL: Schema = {"type": "null"}


def _array(item: Schema) -> Schema:
    return {"type": "array", "items": item}


def _retype(field: Schema, *forms: Schema) -> None:
    """Replace the forms that a field takes, and keep what is said about it."""
    for key in set(field) - {"description", "default"}:
        del field[key]
    field["anyOf"] = list(forms)


def _forms(field: Schema) -> list[Schema]:
    bare = {key: value for key, value in field.items() if key not in ("description", "default")}
    return list(field.get("anyOf", [bare]))


def spec_schema() -> Schema:
    """For editors. Nothing is required, since a file may be a policy that others extend."""
    schema = Spec.model_json_schema()
    sections = schema["$defs"]
    for section in (schema, *sections.values()):
        section.pop("required", None)
        section.pop("title")
        for field in section["properties"].values():
            field.pop("title", None)
            if field.get("default") is None or isinstance(field["default"], dict):
                field.pop("default", None)
    top = schema["properties"]
    dataset, target, feature, decision, report = (
        sections[f"{name}Spec"]["properties"]
        for name in ("Dataset", "Target", "Feature", "Decision", "Report")
    )
    tests = sections["Tests"]["properties"]
    for section, names in (
        (top, ["title"]),
        (dataset, ["group", "time", "sheet", "weight"]),
        (target, ["name", "positive", "exposure", "duration"]),
        (feature, ["description", "reason"]),
        (report, ["author", "purpose"]),
    ):
        for name in names:
            _retype(section[name], CELL)
    for section in (target, feature):
        _retype(section["levels"], _array(CELL))
    for section in (dataset, feature):
        _retype(section["missing"], _array(CELL), CELL)
    _retype(feature["test"], {"enum": list(NAMED_TESTS)})
    ends = {"from": CELL, "before": CELL}
    span = {"type": "object", "properties": ends, "additionalProperties": False}
    for name in ("where", "validation"):
        dataset[name]["additionalProperties"] = {"anyOf": [_array(CELL), CELL, span]}
    _retype(feature["bins"], _array(LABEL), LABEL)
    codes = {"type": "object", "additionalProperties": CELL}
    _retype(feature["special"], codes, _array(LABEL), LABEL)
    for field in (decision["by"], decision["fail_on"], report["formats"], feature["settles"]):
        _retype(field, *_forms(field), _forms(field)[0]["items"])
    for field in (decision["min_strength"], decision["top_k"]):
        _retype(field, *_forms(field), {"const": "none"})

    _retype(top["dataset"], {"type": "string"}, *_forms(top["dataset"]))
    _retype(top["target"], LABEL, *_forms(top["target"]))
    entry = {"anyOf": [{"enum": feature["type"]["enum"]}, {"$ref": "#/$defs/FeatureSpec"}, NULL]}
    mapping = {"type": "object", "additionalProperties": entry}
    _retype(top["features"], mapping, _array({"anyOf": [LABEL, mapping]}), {"type": "string"})
    named = [{"const": name, "description": test["description"]} for name, test in tests.items()]
    with_options = {"$ref": "#/$defs/Tests"}
    _retype(top["tests"], _array({"anyOf": [*named, with_options]}), with_options, *named)
    top["tests"]["default"] = list(DEFAULT_TESTS)
    extends = {
        "description": "A spec, or several, to start from. Mappings merge and this file wins.",
        "anyOf": [{"type": "string"}, _array({"type": "string"})],
    }
    schema["properties"] = {"extends": extends, **top}
    # Any key may stand without a value, and then takes its default.
    for section in (schema, *sections.values()):
        for field in section["properties"].values():
            if NULL not in (forms := _forms(field)):
                _retype(field, *forms, NULL)
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "selectreport spec",
        **schema,
    }
