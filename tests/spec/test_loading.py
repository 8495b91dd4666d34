"""Specs as they are typed, and `extends`."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from selectreport import SpecError
from selectreport.data import load_inputs
from selectreport.spec import Spec, load_spec, model

LEAST = "dataset: loans.csv\ntarget: y\n"


def test_the_defaults(write):
    loaded = load_spec(write(LEAST))
    public = loaded.public()
    assert (loaded.name, public["dataset"]["path"], public["seed"]) == ("spec", "loans.csv", 0)
    assert loaded.spec.tests.listed == (
        *("variance", "association", "mutual_information", "regression", "redundancy", "probes"),
    )
    assert public["decision"] == {
        "alpha": 0.05,
        "correction": "storey",
        "by": ["association"],
        "rank_by": "strength",
        "fail_on": ["leakage", "disputed", "dependent_rows", "proxy"],
    }
    assert public["report"] == {"formats": ["html", "pdf", "json"], "details": 40, "paper": "A4"}


@pytest.mark.parametrize(
    ("tests", "by"),
    [
        (["variance", "anova", "regression"], ["association"]),
        (["mutual_information", "regression"], ["regression"]),
        (["mutual_information"], ["mutual_information"]),
        (["variance", "redundancy"], ["redundancy"]),
        (["stability", "information_value"], ["stability"]),
        (["information_value", "stability"], ["information_value"]),
        (["model_check"], ["association"]),
        (["variance", "probes"], ["association"]),
        (["variance"], []),
    ],
)
def test_what_decides_by_default(tests, by):
    spec = load_spec({"target": "y", "tests": tests}).spec
    assert spec.deciders == load_spec(spec).spec.deciders == by


def test_names_and_levels_stay_as_typed(write):
    names = ["no", "off", "010", "1.10", "null", "2024-01-01", "1e3"]
    lines = "".join(f"  {name}: {{levels: [{', '.join(names)}]}}\n" for name in names)
    spec = load_spec(write(f"target: {{name: null, positive: no}}\nfeatures:\n{lines}")).spec
    assert (spec.target.name, spec.target.positive) == ("null", "no")
    assert {name: f.levels for name, f in spec.features.items()} == dict.fromkeys(names, names)


def test_settings_are_converted(write):
    text = "decision: {alpha: 1e-3, top_k: none}\ntests: [chi_square: {yates: yes}]\nseed:\n"
    spec = load_spec(write(LEAST + text)).spec
    assert (spec.decision.alpha, spec.decision.top_k, spec.seed) == (0.001, None, 0)
    assert spec.tests.chi_square.yates is True


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_specs_as_windows_saves_them(write, encoding):
    text = "title: Crédit €\r\ndataset:\r\n\xa0\xa0path: .\\loans.csv\r\ntarget: y\r\n"
    loaded, dataset = load_inputs(write(text.encode(encoding)))
    assert (loaded.spec.title, dataset.summary().rows) == ("Crédit €", 3)


def test_anchors_and_merge_keys(write):
    text = "features:\n  a: &scale {type: ordinal, levels: [x, y]}\n  b: {<<: *scale, type: binary}"
    feature = load_spec(write(LEAST + text)).spec.features["b"]
    assert (feature.type, feature.levels) == ("binary", ["x", "y"])


def test_a_file_a_dict_and_a_spec_are_alike(write):
    from_file = load_spec(write(LEAST + "features: {2020: {levels: [1, 2]}}\ntests: [anova]"))
    values = {"dataset": "loans.csv", "target": "y", "features": {2020: {"levels": [1, 2]}}}
    assert load_spec({**values, "tests": ["anova"]}).spec == from_file.spec
    assert load_spec(from_file.spec).spec == from_file.spec
    assert load_spec(from_file.public()).public() == from_file.public()
    assert load_spec(Spec(target="y")).spec.target.name == "y"


def test_extends_merges_mappings_and_replaces_lists(write, tmp_path):
    policy = """
        dataset: {path: ../loans.csv, missing: [a, b]}
        decision: {alpha: 0.01, correction: holm, top_k: 5}
        tests: [variance, association]
        features: {income: {type: numeric, description: Yearly}}
        report: {templates: style}
    """
    own = """
        extends: team/policy.yaml
        target: y
        dataset: {missing: [c]}
        decision: {alpha: 0.1, top_k: }
        tests: [regression]
        features: {income: ordinal, grade: infer}
    """
    write(policy, "team/policy.yaml")
    loaded = load_spec(write(own))
    spec = loaded.spec
    assert (spec.dataset.path, spec.dataset.missing) == (str(tmp_path / "loans.csv"), ["c"])
    decision, income = spec.decision, spec.features["income"]
    assert (decision.alpha, decision.correction, decision.top_k) == (0.1, "holm", None)
    assert (income.type, income.description) == ("ordinal", "Yearly")
    assert spec.tests.listed == ("regression",)
    assert spec.report.templates == str(tmp_path / "team" / "style")
    assert [file.name for file in loaded.files] == ["spec.yaml", "policy.yaml"]
    assert str(tmp_path) not in json.dumps(loaded.public())


def test_of_several_parents_the_last_wins(write):
    write("seed: 1\ntitle: First\ndataset: {url: 'sqlite://', query: SELECT 1}", "a.yaml")
    write("seed: 2", "b.yaml")
    spec = load_spec(write(LEAST + "extends: [a.yaml, b.yaml]")).spec
    assert (spec.seed, spec.title, spec.dataset.url) == (2, "First", None)


def test_tests_as_a_mapping_add_to_those_inherited(write):
    write("tests: [variance, association]", "a.yaml")
    spec = load_spec(write(LEAST + "extends: a.yaml\ntests: {stability: }")).spec
    assert spec.tests.listed == ("variance", "association", "stability")


quick = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@quick
@given(st.text("s3:/@?&=;#%", max_size=8))
def test_no_password_is_published(tail):
    secret = f"hunter{tail}hunter"
    for url in (f"mysql://me:{secret}@db/loans", f"mysql://db/loans?password={secret}"):
        loaded = load_spec({"dataset": {"url": url, "query": "SELECT 1"}, "target": "y"})
        assert "hunter" not in json.dumps(loaded.public()) + repr(loaded)


KEYS = sorted(
    {key for section in model.Section.__subclasses__() for key in section.model_fields}
    | {"extends"}
)
values = st.recursive(
    st.sampled_from([None, True, -1, 0.5, "", "y", "none", "ordinal", "anova"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)


@settings(quick, max_examples=200)
@given(st.dictionaries(st.sampled_from([*Spec.model_fields, "extends"]), values, max_size=3))
def test_any_mapping_gives_a_spec_or_a_clear_error(mapping):
    try:
        public = load_spec({"target": "y", **mapping}).public()
    except SpecError as error:
        assert str(error).endswith((".", "?"))
    else:
        assert load_spec(public).public() == public
