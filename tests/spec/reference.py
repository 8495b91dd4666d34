"""The table of keys in docs/spec.md. `python -m tests.spec.reference` writes it there."""

import json
import re

from selectreport.spec import spec_schema
from tests.public_data import ROOT

PAGE = ROOT / "docs" / "spec.md"
TABLE = re.compile(r"(?<=<!-- keys -->\n).*(?=<!-- end -->)", re.DOTALL)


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


def current_page():
    schema = spec_schema()
    rows = ["| Key | Default | Meaning |", "|---|---|---|", *_rows(schema, "", schema["$defs"])]
    return TABLE.sub(lambda _: "\n".join(rows) + "\n", PAGE.read_text("utf-8"))


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")
