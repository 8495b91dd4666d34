"""The package's layout, and that a technique or a test plugs in as the architecture page says."""

import ast
import json
import re
import shutil
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from scipy.stats import ks_2samp

from selectreport.stats import methods
from selectreport.stats.measurement import Measurement, Statistic
from tests.public_data import ROOT
from tests.running import analyze, evidence

PACKAGE = ROOT / "selectreport"
MODULES = {path: ast.parse(path.read_text("utf-8")) for path in PACKAGE.rglob("*.py")}
PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
LAYERS = [
    *("errors", "wording", "results", "stats", "spec", "data", "univariate", "execution"),
    *("multivariate", "decision", "techniques", "report", "pipeline", "api", "selector", "cli"),
]


def imported(tree):
    for node in ast.walk(tree):
        names = [alias.name for alias in getattr(node, "names", ()) if isinstance(alias, ast.alias)]
        if isinstance(node, ast.ImportFrom):
            assert not node.level
            names = [f"{node.module}.{name}" for name in names]
        yield from (name.split(".")[1] for name in names if name.startswith("selectreport."))


def test_imports_run_one_way():
    for path, tree in MODULES.items():
        layer = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        if not layer.startswith("__"):
            allowed = LAYERS[: LAYERS.index("stats" if layer == "report" else layer)]
            assert set(imported(tree)) <= {*allowed, layer, "__version__"}, path


def test_the_top_is_small_and_each_class_name_stands_once():
    assert len(list(PACKAGE.glob("*.py"))) <= 8
    classes = (n.name for tree in MODULES.values() for n in tree.body if type(n) is ast.ClassDef)
    assert [name for name, times in Counter(classes).items() if times > 1] == []


def test_the_architecture_page_s_trial_technique_works(tmp_path):
    copy = shutil.copytree(PACKAGE, tmp_path / "selectreport")
    shutil.copytree(ROOT / "templates", copy / "templates")
    module, options, field, part = re.findall(r"(?s)```python\n(.*?)```", PAGE)
    (template,) = re.findall(r"(?s)```jinja\n(.*?)```", PAGE)
    (copy / "techniques/coverage.py").write_text(module)
    (copy / "report/techniques/coverage.py").write_text(part)
    (copy / "templates/techniques/coverage.html").write_text(template)
    text = (copy / "spec/options.py").read_text("utf-8")
    head = "class TechniqueList(Section):\n"
    (copy / "spec/options.py").write_text(text.replace(head, options + head + field), "utf-8")
    rows = "".join(f"{i % 7},{i % 5 if i % 2 else ''},{i % 3}\n" for i in range(60))
    (tmp_path / "d.csv").write_text("full,half,y\n" + rows)
    spec = {"dataset": "d.csv", "target": "y", "tests": ["coverage"]}
    (tmp_path / "s.yaml").write_text(json.dumps(spec | {"decision": {"rank_by": "coverage"}}))
    words = [sys.executable, "-m", "selectreport", "build", "s.yaml", "--format", "json,html"]
    subprocess.run(words, cwd=tmp_path, check=True)
    assert json.loads((tmp_path / "reports/s.json").read_text())["selected"] == ["full"]
    assert "1 feature with too few values" in (tmp_path / "reports/s.html").read_text("utf-8")


def test_a_test_that_cannot_be_permuted_keeps_its_own_p_value(monkeypatch):
    rng = np.random.default_rng(0)
    y = np.arange(400) % 2
    x = np.where(y, rng.choice([-3, 3], 400), 0) + rng.normal(size=400) ** 3
    expected = ks_2samp(x[y == 0], x[y == 1]).pvalue

    def measure(case):
        statistic = -2 * np.log(expected)
        return Measurement("D", statistic, None, reading=Statistic("chi2", "χ²", statistic, [2]))

    ranks = methods.MAIN_TESTS["mann_whitney"]
    never_met = methods.MAIN_TESTS["welch_t"].conditions
    trial = vars(ranks) | {"measure": measure, "conditions": never_met, "permutable": False}
    monkeypatch.setitem(methods.MAIN_TESTS, "mann_whitney", methods.Method(**trial))
    assert evidence(analyze({"x": x, "y": y})).p_value == pytest.approx(expected, rel=1e-9, abs=0)
