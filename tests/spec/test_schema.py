"""The JSON Schema, and the docs that are made from it or checked against it."""

import json
import re

import pytest
import yaml
from jsonschema import Draft202012Validator

from selectreport import SpecError
from selectreport.spec import load_spec, spec_schema
from tests.public_data import ROOT

VALIDATOR = Draft202012Validator(json.loads(json.dumps(spec_schema())))
EXAMPLES = [
    example
    for page in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
    for example in re.findall(r"```yaml\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    if "\ntarget:" in example
]


def complaints(text):
    values = json.loads(json.dumps(yaml.safe_load(text), default=str))
    return [error.message for error in VALIDATOR.iter_errors(values)]


def test_the_schema_is_itself_valid():
    meta = Draft202012Validator(Draft202012Validator.META_SCHEMA)
    assert not list(meta.iter_errors(spec_schema()))


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_the_docs_examples_are_valid(example, write):
    assert complaints(example) == []
    write("seed: 0", "policy.yaml")
    assert load_spec(write(example, "specs/spec.yaml")).spec.target.name


@pytest.mark.parametrize(
    "text",
    [
        "features: [income, 2020, {grade: ordinal}]",
        "features: {income: }",
        "features: income",
        "tests: association",
        "tests: {variance: , chi_square: {yates: true}}",
        "decision: {by: regression, top_k: none, min_strength: 0.1, fail_on: []}",
        "decision: {alpha: }",
        "decision:",
        "report: {formats: html, details: all, date: 2027-01-04}",
        "dataset: {path: a.csv, missing: -999, where: {year: [2020, 2021], flag: true}}",
    ],
)
def test_the_schema_accepts_what_the_loader_does(text, write):
    assert load_spec(write("target: y\n" + text)).spec.target.name == "y"
    assert complaints("target: y\n" + text) == []


@pytest.mark.parametrize(
    "text",
    [
        "taget: y",
        "tests: [chisquare]",
        "tests: [variance: {treshold: 1}]",
        "features: {income: numric}",
        "features: {income: {test: t}}",
        "decision: {alpha: 2}",
        "decision: {top_k: 0}",
        "report: {formats: [docx]}",
        "dataset: {path: a.csv, seperator: tab}",
    ],
)
def test_the_schema_refuses_what_the_loader_does(text, write):
    with pytest.raises(SpecError):
        load_spec(write("target: y\n" + text))
    assert complaints("target: y\n" + text)
