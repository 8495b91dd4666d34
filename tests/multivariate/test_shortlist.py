"""The fewest features that give the best model."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics

import selectreport
from selectreport import SpecError
from selectreport.multivariate.encoding import TargetEncoder
from selectreport.multivariate.learners import learner_of
from selectreport.multivariate.metrics import metric_of
from selectreport.report.formats import render
from selectreport.stats.column import Column
from tests.public_data import public_file
from tests.running import analyze, feature


def shortlisted(columns, options=None, also=(), decision=None, **spec):
    tests = ["association", {"shortlist": options or {}}, *also]
    decision = {"by": ["association", "shortlist"], **(decision or {})}
    return analyze(columns, tests=tests, decision=decision, **spec)


@pytest.fixture(scope="module")
def echoes():
    """y = 2a + b + noise, so the best R² is 5 / 5.25. Each echo is stronger alone than b."""
    a, b, *errors = np.random.default_rng(0).normal(size=(6, 900))
    columns = {"a": a, "b": b, "echo1": a + errors[0] / 2, "echo2": a + errors[1] / 2}
    return pd.DataFrame(columns | {"noise": errors[2], "y": 2 * a + b + errors[3] / 2})


@pytest.mark.parametrize("model", ["boosting", "linear"])
def test_it_keeps_the_causes_and_names_what_covers_for_the_rest(echoes, model):
    results = shortlisted(echoes, {"model": model})
    found = results.shortlist
    assert found.chosen == results.selected == ["a", "b"]
    assert found.curve[1].score.value == pytest.approx(5 / 5.25, abs=0.03)
    assert {cover.feature: cover.by for cover in found.covers} == {"echo1": "a", "echo2": "a"}
    cover = next(cover for cover in found.covers if cover.feature == "echo1")
    assert cover.similarity == pytest.approx(echoes.corr("spearman")["a"]["echo1"])
    assert feature(results, "echo1").reason == "not_needed"
    assert "a covers for it" in feature(results, "echo1").explanation
    assert feature(results, "noise").reason == "not_significant"


def test_top_k_gives_the_best_set_of_that_size(echoes):
    assert "b" not in analyze(echoes, decision={"top_k": 2}).selected
    assert shortlisted(echoes, decision={"top_k": 2}).selected == ["a", "b"]
    assert len(shortlisted(echoes, decision={"top_k": 3}).selected) == 3
    assert len(shortlisted(echoes, decision={"top_k": 30}).selected) == 4


def test_outside_decision_by_it_only_informs(echoes):
    results = analyze(echoes, tests=["association", "shortlist"])
    assert (len(results.selected), results.shortlist.chosen) == (4, ["a", "b"])


def test_a_wide_tolerance_gives_a_shorter_list(echoes):
    assert shortlisted(echoes, {"tolerance": 0.3}).selected == ["a"]


def test_other_rules_keep_their_own_reasons(echoes):
    results = shortlisted(
        echoes, decision={"by": ["shortlist", "association"], "min_strength": 0.6}
    )
    reasons = [feature(results, name).reason for name in ("b", "noise", "echo1")]
    assert reasons == ["too_weak", "not_significant", "not_needed"]


def test_overrides_are_always_in_or_never_offered(echoes):
    features = {"noise": {"decision": "keep", "reason": "Policy"}}
    features["a"] = {"decision": "drop", "reason": "Costly"}
    results = shortlisted(echoes, features=features)
    assert results.shortlist.chosen[0] == "noise"
    assert {*results.shortlist.chosen} == {*results.selected} == {"noise", "b", "echo1", "echo2"}
    assert len(shortlisted(echoes, features=features, decision={"top_k": 2}).selected) == 2


@pytest.mark.parametrize("top_k", [1, 2])
def test_controls_take_no_top_k_place(echoes, top_k):
    spec = {"features": {"noise": {"role": "control"}}, "decision": {"top_k": top_k}}
    results = shortlisted(echoes, **spec)
    assert {*results.selected} == {"noise", *["a", "b"][:top_k]}
    assert len(analyze(echoes, **spec).selected) == top_k + 1
    assert f"not among the best {top_k}:" in feature(results, "echo1").explanation


@pytest.mark.parametrize("kind", ["weight", "count", "survival"])
def test_the_linear_order_follows_the_rows_that_carry_the_weight(kind):
    """`a` varies on the few heavy rows, and `b` on the many light ones."""
    rng = np.random.default_rng(0)
    heavy = rng.random(2000) < 0.15
    a, b = rng.normal(size=(2, 2000)) * np.where([heavy, ~heavy], 1, 0.05)
    weight, rate = np.where(heavy, 50.0, 1), np.exp((a + b) / 2)
    columns, spec = {"a": a, "b": b, "w": weight}, {"dataset": {"weight": "w"}}
    if kind == "weight":
        columns["y"] = a + b + rng.normal(size=2000) / 2
    elif kind == "count":
        columns["y"] = rng.poisson(weight * rate)
        spec = {"target": {"name": "y", "type": "count", "exposure": "w"}}
    else:
        time, end = rng.exponential(1 / rate), np.where(heavy, 5, 0.05)
        columns = {"a": a, "b": b, "t": np.minimum(time, end), "y": time < end}
        spec = {"target": {"name": "y", "type": "survival", "duration": "t"}}
    tests = [{"shortlist": {"model": "linear"}}]
    results = analyze(columns, tests=tests, decision={"by": ["shortlist"], "top_k": 1}, **spec)
    assert results.selected == ["a"]


def zip_codes(seed, rows, levels, spread, classes=None):
    rng = np.random.default_rng(seed)
    x, code = rng.normal(size=(rows, 3)), rng.integers(levels, size=rows)
    y = x @ [0.5, 0.4, 0.3] + rng.normal(0, spread, levels)[code] + rng.normal(size=rows)
    y = pd.qcut(y, classes).astype(str) if classes else y
    return pd.DataFrame(x).add_prefix("x").assign(zip=[f"z{i}" for i in code], y=y)


def best_of(columns, top_k, model="boosting"):
    tests, decision = [{"shortlist": {"model": model}}], {"by": ["shortlist"], "top_k": top_k}
    return sorted(
        analyze(columns, tests=tests, decision=decision, dataset={"independent": True}).selected
    )


@pytest.mark.parametrize(("seed", "classes"), [(0, None), (2, 2), (3, 3)])
def test_many_levels_do_not_lift_a_weak_category(seed, classes):
    """Zip has the variance of x2's effect, but ten rows a level can recover under half of it."""
    assert best_of(zip_codes(seed, 3000, 300, 0.3, classes), 3) == ["x0", "x1", "x2"]


@pytest.mark.parametrize("model", ["boosting", "linear"])
def test_a_category_of_many_levels_is_chosen_only_if_it_matters(model):
    assert best_of(zip_codes(0, 1500, 150, 1.5), 1, model) == ["zip"]
    assert best_of(zip_codes(0, 400, 28, 0), 3, model) == ["x0", "x1", "x2"]


@pytest.mark.parametrize("model", ["boosting", "linear"])
def test_a_category_of_many_levels_can_tell_every_class_apart(model):
    code = np.random.default_rng(0).integers(20, size=600)
    y = np.where(np.arange(600) < 120, np.arange(600), code) % 4
    columns = {"zip": [f"z{i}" for i in code], "y": [f"c{i}" for i in y]}
    found = shortlisted(columns, {"model": model, "metric": "accuracy"}).shortlist
    # Four rows in five follow the code, and a quarter of the others agree with it by chance.
    assert found.curve[0].score.value == pytest.approx(0.85, abs=0.03)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**16))
def test_target_encoding_never_reads_a_held_out_outcome(seed):
    rng = np.random.default_rng(seed)
    codes = np.where(rng.random(60) < 0.1, np.nan, rng.integers(20, size=60))
    column, y = Column("zip", "categorical", codes), rng.normal(size=60)

    def encoded(y):
        learner = learner_of(Column("y", "numeric", y), 0)
        return TargetEncoder(learner, np.arange(40), np.arange(60))(column)

    assert np.array_equal(encoded(y), encoded(np.append(y[:40], -y[40:])))


@pytest.mark.parametrize(("classes", "weighted", "share"), [(2, False, 0.9), (3, True, 0.25)])
def test_boosting_does_not_drown_a_small_table_in_noise(classes, weighted, share):
    """The truth is linear, so the linear model shows what these rows allow."""
    gains = {"boosting": 0, "linear": 0}
    for seed in range(3):
        rng = np.random.default_rng(seed)
        x = pd.DataFrame(rng.normal(size=(600, 3))).add_prefix("x")
        y = pd.qcut(x @ [0.6, 0.6, 0.3] + rng.logistic(size=600), classes).astype(str)
        columns = x.assign(y=y, w=rng.lognormal(size=600) if weighted else 1)
        for model in gains:
            found = shortlisted(columns, {"model": model}, dataset={"weight": "w"}).shortlist
            gains[model] += found.curve[-1].score.value - found.constant
    assert gains["boosting"] > share * gains["linear"]


def test_an_override_may_keep_a_column_without_values(echoes):
    features = {name: {"decision": "keep", "reason": "Policy"} for name in ("empty", "constant")}
    results = shortlisted(echoes.assign(empty=np.nan, constant=1), features=features)
    assert {*results.selected} == {"a", "b", "empty", "constant"}


def test_a_leak_does_not_make_the_others_needless(echoes):
    y = echoes.y > 0
    results = shortlisted(echoes.assign(y=y, calls=y * (1 + np.arange(900) % 5)))
    assert (results.selected, feature(results, "calls").reason) == (["a", "b"], "leakage")


def test_every_size_is_tried_although_folds_select_fewer():
    x = np.random.default_rng(1).normal(size=(150, 14))
    results = shortlisted(pd.DataFrame(x).assign(y=x.sum(axis=1) + x[::-1, 0]), {"model": "linear"})
    scores = [point.score.value for point in results.shortlist.curve]
    assert len(set(scores)) == len(scores) > 5


def test_two_flags_that_act_only_together_are_both_chosen():
    rng = np.random.default_rng(1)
    x = pd.DataFrame(rng.normal(size=(2000, 6))).add_prefix("x")
    x[["p", "q"]] = rng.choice([-1, 1], (2000, 2))
    y = 1.2 * x.p * x.q + x.x0 + rng.logistic(size=2000) > 0
    assert sorted(shortlisted(x.assign(y=y)).selected) == ["p", "q", "x0"]


def test_a_linear_model_has_no_use_for_a_u_shape():
    line, curve, error = np.random.default_rng(0).uniform(-1, 1, (3, 900))
    columns = {"line": line, "curve": curve, "y": line + 2 * curve**2 + error / 2}
    assert sorted(shortlisted(columns).selected) == ["curve", "line"]
    assert shortlisted(columns, {"model": "linear"}).selected == ["line"]


def test_the_curve_does_not_flatter_noise():
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(size=150) for i in range(60)} | {"y": np.arange(150) % 2}
    found = analyze(columns, tests=["shortlist"]).shortlist
    # An order learnt on all rows would score an AUC near 0.7.
    assert np.mean([point.score.value for point in found.curve]) < 0.57


def test_folds_keep_groups_whole():
    rng = np.random.default_rng(0)
    group = np.repeat(np.arange(90), 10)
    columns = {"x": rng.normal(size=90)[group], "y": rng.normal(size=90)[group], "g": group}
    found = analyze(columns, tests=["shortlist"], dataset={"group": "g"}).shortlist
    assert found.curve[0].score.value < 0.1


def test_too_few_rows_drop_nothing_and_say_so(echoes):
    results = shortlisted(echoes.head(30))
    assert {"a", "echo1", "echo2"} <= {*results.selected}
    assert any("could not be judged" in notice for notice in results.notices)
    assert b"could not run" in render(results, "html")


def test_the_order_of_rows_and_columns_changes_nothing(echoes):
    other = echoes.sample(frac=1, random_state=0).iloc[:, ::-1]
    assert shortlisted(other).shortlist == shortlisted(echoes).shortlist


def test_the_model_check_shares_its_fits_and_its_section(echoes, tmp_path):
    results = shortlisted(echoes, {"metric": "neg_mean_absolute_error"}, ["model_check"])
    check = results.model_check
    assert (check.metric, check.selected_per_fold) == ("neg_mean_absolute_error", [2, 2, 2])
    assert check.selected_features == results.shortlist.curve[1].score
    # The mean absolute value of normal noise is its standard deviation times √(2/π).
    assert check.selected_features.value == pytest.approx(-0.5 * (2 / np.pi) ** 0.5, abs=0.1)
    assert not any(f.flags for f in results.features)
    page, stored = results.write(tmp_path, "html,json")
    text = page.read_text("utf-8")
    assert "2 features (chosen)" in text and text.count("What did dropping cost?") == 1
    assert selectreport.load_results(stored) == results


@pytest.mark.parametrize("model", ["boosting", "linear"])
def test_many_classes(model):
    rng = np.random.default_rng(0)
    y = rng.integers(40, size=1200)
    columns = {"a": y % 8 + rng.normal(size=1200) / 2, "b": y // 8 + rng.normal(size=1200) / 2}
    columns |= {"echo": columns["a"] + 3 * rng.normal(size=1200), "y": [f"c{i}" for i in y]}
    assert sorted(shortlisted(columns, {"model": model}).selected) == ["a", "b"]


@pytest.mark.parametrize(
    ("metric", "classes", "message"),
    [
        ("rocauc", 2, "such as roc_auc"),
        ("r2", 2, "holds classes"),
        ("accuracy", None, "holds numbers"),
        ("f1", 3, "multiclass"),
    ],
)
def test_a_metric_that_does_not_fit_is_refused(echoes, metric, classes, message):
    columns = echoes.assign(y=pd.qcut(echoes.y, classes).astype(str)) if classes else echoes
    with pytest.raises(SpecError, match=f"tests.shortlist.metric.*{message}"):
        shortlisted(columns, {"metric": metric})


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.lists(st.tuples(st.booleans(), st.integers(1, 9)), max_size=30), st.integers(0, 1))
def test_scores_are_scikit_learn_s_for_either_positive_class(pairs, positive):
    y, tenths = np.array([(0, 5), (1, 5), *pairs]).T
    target = Column("y", "binary", y.astype(float), ("a", "b"), positive=positive)
    chances, learner = np.column_stack([10 - tenths, tenths]) / 10, learner_of(target, 0)
    expected = {
        None: metrics.roc_auc_score(y == positive, tenths),
        "average_precision": metrics.average_precision_score(y == positive, tenths),
        "neg_log_loss": -metrics.log_loss(y == positive, chances),
    }
    found = {name: metric_of(learner, name).score(chances, np.arange(len(y))) for name in expected}
    assert found == pytest.approx(expected)


def test_the_size_is_the_smallest_that_reaches_the_threshold():
    """Eleven equal causes, and six echoes of them. The curve's own steps are 10 and 13."""
    rng = np.random.default_rng(1)
    causes = rng.normal(size=(11, 1500))
    columns = {f"cause{i}": cause for i, cause in enumerate(causes)}
    columns |= {f"echo{i}": causes[i] + rng.normal(size=1500) for i in range(6)}
    found = shortlisted(
        columns | {"y": causes.sum(axis=0) + rng.normal(size=1500)}, {"model": "linear"}
    )
    assert {*found.selected} == {f"cause{i}" for i in range(11)}


def test_the_best_few_on_ames_are_not_all_about_the_garage():
    houses = pd.read_csv(public_file("ames.csv"))
    found = shortlisted(houses.rename(columns={"SalePrice": "y"}), decision={"top_k": 10}).selected
    assert sum("Garage" in name for name in found) <= 1
    assert any("Bsmt" in name for name in found)


def test_a_pair_that_matters_only_together_leads_the_order():
    rng = np.random.default_rng(0)
    x, (a, b) = rng.normal(size=(5, 2000)), rng.integers(2, size=(2, 2000))
    y = x.sum(axis=0) / 2 + 2 * (a != b) - 1 + rng.logistic(size=2000) > 0
    columns = {f"x{i}": values for i, values in enumerate(x)} | {"a": a, "b": b, "y": y}
    assert {*shortlisted(columns, decision={"top_k": 3}).selected} > {"a", "b"}


def test_a_rare_flag_with_a_large_effect_is_needed():
    x, noise = np.random.default_rng(0).normal(size=(2, 2000))
    flag = np.arange(2000) < 15
    assert {*shortlisted({"x": x, "flag": flag, "y": x + 12 * flag + noise}).selected} == {
        "x",
        "flag",
    }
