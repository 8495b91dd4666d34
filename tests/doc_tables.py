"""The reference tables in docs/. `python -m tests.doc_tables` writes them there."""

import json
import re

from selectreport.results import REASONS, ResultsFile
from selectreport.spec import spec_schema
from selectreport.spec.options import TECHNIQUES
from selectreport.stats.companions import COMPANIONS, IMPLIED
from selectreport.stats.families import FAMILIES
from selectreport.stats.methods import MAIN_TESTS, SCORE_TESTS
from selectreport.techniques import technique_class
from tests.public_data import ROOT

DOCS = ROOT / "docs"


def _forms(field):
    """Every form that a field or its entries take."""
    yield field
    inner = [*field.get("anyOf", []), field.get("items"), field.get("additionalProperties")]
    for form in inner:
        if isinstance(form, dict):
            yield from _forms(form)


def _rows(section, prefix, sections):
    for key, field in section["properties"].items():
        forms = list(_forms(field))
        names = dict.fromkeys(form["$ref"].split("/")[-1] for form in forms if "$ref" in form)
        choices = dict.fromkeys(choice for form in forms for choice in form.get("enum", []))
        meaning = field["description"]
        if choices and not names:
            meaning += " Takes " + ", ".join(f"`{choice}`" for choice in choices) + "."
        default = field.get("default")
        shown = "" if default in (None, []) else "`" + json.dumps(default).replace('"', "") + "`"
        yield f"| `{prefix}{key}` | {shown} | {meaning} |"
        for name in names:
            inner = f"{prefix}{key}." + ("NAME." if key == "features" else "")
            yield from _rows(sections[name], inner, sections)


def _table(head, rows):
    return ["| " + " | ".join(row) + " |" for row in (head, ["---"] * len(head), *rows)]


def _spec_keys():
    schema = spec_schema()
    return [*_table(["Key", "Default", "Meaning"], []), *_rows(schema, "", schema["$defs"])]


def _planner():
    rows = [
        [feature, *(", ".join(f"`{t}`" for t in y.main_tests(feature)) for y in FAMILIES.values())]
        for feature in FAMILIES["binary"].tests
    ]
    return _table(["Feature \\ target", *FAMILIES], rows)


def _tests():
    rows = []
    others = {code: technique_class(code).about for code in TECHNIQUES if code != "association"}
    for code, entry in (MAIN_TESTS | SCORE_TESTS | COMPANIONS | others).items():
        words = entry.stated()
        sides = entry.sides if code in MAIN_TESTS else []
        fits = "; ".join(
            f"{n}: {', '.join(sorted(s[1]))}" for n, s in zip("XY", sides, strict=False)
        )
        hypotheses = f"H0: {words['h0']} H1: {words['h1']}" if entry.h0 else ""
        listed = (
            f"Part of `association`; `{code}` in results"
            if code in {*IMPLIED, "score"}
            else f"`{code}`"
        )
        rows.append([listed, f"**{entry.name}.** {entry.description}", fits, hypotheses])
    return _table(["Id", "Test", "Fits", "Hypotheses"], rows)


def _reasons():
    return _table(
        ["`reason`", "In reports"], [[f"`{code}`", text] for code, text in REASONS.items()]
    )


def _results_keys():
    schema = ResultsFile.model_json_schema()
    records = {"The file": schema} | {
        n: schema["$defs"][n] for n in ("Data", "Feature", "TestResult")
    }
    lines = []
    for name, record in records.items():
        rows = []
        for key, field in record["properties"].items():
            kinds = (f.get("type") or f.get("$ref", "").split("/")[-1] for f in _forms(field))
            kind = " of ".join(dict.fromkeys(k for k in kinds if k not in ("", "null")))
            rows.append([f"`{key}`", kind, " ".join(field.get("description", "").split())])
        lines += [f"### {name}", "", *_table(["Key", "Type", "Note"], rows), ""]
    return lines


TABLES = {
    "spec.md": {"keys": _spec_keys},
    "methods.md": {"planner": _planner, "tests": _tests},
    "results.md": {"reasons": _reasons, "keys": _results_keys},
}


def current(page):
    def table(match):
        return "\n".join([f"<!-- {match[1]} -->", *TABLES[page][match[1]](), "<!-- end -->"])

    return re.sub(r"(?s)<!-- (\w+) -->\n.*?<!-- end -->", table, (DOCS / page).read_text("utf-8"))


if __name__ == "__main__":
    for name in TABLES:
        (DOCS / name).write_text(current(name), "utf-8")
