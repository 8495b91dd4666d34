"""Every error at once, each with its file, its line and a remedy."""

import pytest

from selectreport import SpecError
from selectreport.spec import load_spec

LEAST = "dataset: loans.csv\ntarget: y\n"


def test_misspellings_come_at_once(errors):
    text = """\
        dataset: {path: loans.csv, grop: grdae}
        taget: y
        tests:
          - variance
          - chisquare
        features:
          incme: numric
    """
    assert errors(text) == [
        "spec.yaml:1: Unknown key 'grop' in `dataset`. Did you mean 'group'?",
        "spec.yaml:1: There is no column 'grdae' in loans.csv. Did you mean 'grade'?",
        "spec.yaml:2: Unknown key 'taget'. Did you mean 'target'?",
        "spec.yaml:5: There is no test 'chisquare'. Did you mean 'chi_square'?",
        "spec.yaml:7: `features.incme.type` cannot be 'numric'. Did you mean 'numeric'?",
        "spec.yaml:7: There is no column 'incme' in loans.csv. Did you mean 'income'?",
    ]


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("target: z", 3, "'target' is given twice, on line 2 and on line 3"),
        ("tests:\n- anova\n- anova", 5, "twice, on line 4 and on line 5"),
        ("alpha: 0.01", 3, "It belongs, indented, under `decision`"),
        ("report:\n  seed: 1", 4, "It belongs at the top level"),
        ("decision:\n  alpha: 5", 4, "`decision.alpha` must be less than 1, not '5'"),
        ("decision:\n  alpha: 0,05", 4, "must be a number, such as 0.05"),
        ("decision: {by: [stability]}", 3, "which is not run. Add it to `tests`"),
        ("decision: {by: anova}", 3, "Write `association`"),
        ("tests: [variance]\ndecision: {rank_by: p_value}", 4, "needs `association`"),
        ("tests:\n- association\n- anova", 5, "`anova` cannot stand beside it"),
        ("tests:\n- variance:\n  threshold: 1", 5, "Write it as `- variance: {threshold: ...}`"),
        ("tests:\n- variance: 0.1", 4, "must be a mapping with any of threshold, max_share"),
        ("tests:\n- anova: {yates: true}", 4, "takes no options"),
        ("features:\n  income: {decision: drop}", 4, "needs a `reason`"),
        ("features:\n  income: {reason: Proxy}", 4, "needs a `decision`"),
        ("features:\n  income: {test: kruskall}", 4, "Did you mean 'kruskal'?"),
        ("features:\n  grade: {levels: [A, B, A]}", 4, "has 'A' twice"),
        ("features:\n  grade: {type: binary, levels: [A, B, C]}", 4, "must have two entries"),
        ("features:\n  grade: [A, B]", 4, "must be a type, or a mapping"),
        ("features:\n  *_id: ignore", 4, 'in quotes, as in "*_id"'),
        ("features:\n\tincome: numeric", 4, "Indent with spaces"),
        ("other_features: ignore", 3, "leaves nothing to test"),
        ("report: {details: some}", 3, "a whole number from 0, or `all`"),
        ("title: Loans: a review", 3, "put text that holds a colon in quotes"),
        ("title: !!python/name:os.getcwd x", 3, "takes no YAML tags"),
        ("tests: [anova\nseed: 1", 3, "not valid YAML"),
        ("extends: absent.yaml", 3, "no such file"),
    ],
)
def test_one_fault_gives_one_line(errors, text, line, message):
    (error,) = errors(LEAST + text)
    assert error.startswith(f"spec.yaml:{line}: ")
    assert message in error


@pytest.mark.parametrize(
    ("dataset", "message"),
    [
        ("{url: 'sqlite://'}", "needs a `query`"),
        ("{path: loans.csv, url: 'sqlite://'}", "either `path`, or `url` and `query`"),
        ("{path: loans.csv, separator: ;;}", "one character"),
        ("{path: loans.csv, encoding: utf-9}", "Did you mean 'utf-8'?"),
        ("{path: loans.csv, date_format: DD/MM/YYYY}", "strptime codes"),
        ("{path: loans.csv, where: {grade: []}}", "needs a value for 'grade'"),
        ("{path: loans.csv, group: y}", "The target cannot be the `group`"),
        ("", "There is no data"),
    ],
)
def test_faults_in_the_dataset(errors, dataset, message):
    (error,) = errors(f"target: y\ndataset: {dataset}")
    assert error.startswith("spec.yaml:2: ")
    assert message in error


@pytest.mark.parametrize("target", ["type: numeric", "type: ordinal", "levels: [a, b, c]"])
def test_information_value_needs_a_binary_target(errors, target):
    text = f"dataset: loans.csv\ntarget: {{name: y, {target}}}\ntests:\n- information_value"
    (error,) = errors(text)
    assert error.startswith("spec.yaml:4: `information_value` needs a binary target")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"income,y\n1,0\n", "is not a spec"),
        (bytes(range(256)), "not a text file"),
        (b"target: y\n---\ntarget: z\n", "one document"),
    ],
)
def test_files_that_are_not_specs(errors, content, message):
    assert message in errors(content)[0]


def test_an_inherited_fault_names_its_own_file(write, errors):
    write("seed: 1\ndecision: {corection: holm}", "policy.yaml")
    assert errors(LEAST + "extends: policy.yaml") == [
        "policy.yaml:2: Unknown key 'corection' in `decision`. Did you mean 'correction'?"
    ]


def test_extends_in_a_circle(write, errors):
    write("extends: spec.yaml", "policy.yaml")
    (error,) = errors("extends: policy.yaml")
    assert "circle: spec.yaml -> policy.yaml -> spec.yaml" in error


def test_extends_that_multiplies(write, errors):
    write("seed: 1", "30.yaml")
    for step in range(30):
        write(f"extends: [{step + 1}.yaml, {step + 1}.yaml]", f"{step}.yaml")
    assert "fewer than 50 files" in errors("extends: 0.yaml")[0]


def test_a_long_list_of_errors_is_cut(errors):
    lines = errors(LEAST + "features:\n" + "".join(f"  c{n}: numeric\n" for n in range(500)))
    assert lines[50:] == ["There are more errors; fix these first."]


def test_a_dict_that_contains_itself():
    spec = {"target": "y"}
    spec["dataset"] = spec
    with pytest.raises(SpecError, match="contain itself"):
        load_spec(spec)


@pytest.mark.parametrize(
    "text",
    [
        "dataset: URL",
        "extends: URL",
        "dataset: {url: URL}",
        "dataset: {url:URL}",
        "dataset: {url: [URL], query: x}",
        "dataset: {uri: URL}",
        "dataset:\n  url: URL: x",
        "dataset:\n  url: 'URL",
        "dataset:\n  path: loans.csv\n  where: URL",
    ],
)
def test_no_error_repeats_a_password(errors, text):
    lines = errors("target: y\n" + text.replace("URL", "mysql://me:hunter2@db/loans"))
    assert "hunter2" not in "".join(lines)
