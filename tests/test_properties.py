"""What must hold for any table."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from selectreport import DataError
from selectreport.report import render
from selectreport.stats.methods import MAIN_TESTS
from tests.running import analyze

QUICK = settings(derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
TARGETS = ["binary", "categorical", "ordinal", "numeric"]
MORE = ["variance", "association", "mutual_information", "regression", "redundancy", "stability"]
seeds = st.integers(0, 2**32 - 1)


def table(seed, target):
    """Mixed columns with weak signals, so that many decisions are close."""
    rng = np.random.default_rng(seed)
    n = int(rng.choice([25, 60, 300]))
    hidden = rng.normal(size=n)

    def noisy():
        return hidden * rng.uniform(0, 6 / n**0.5) + rng.normal(size=n)

    frame = pd.DataFrame(
        {
            "normal": noisy(),
            "skewed": np.exp(2 * noisy()),
            "sparse": np.maximum(noisy() - 1.3, 0),
            "gaps": np.where(noisy() > 0.8, np.nan, noisy()),
            "level": np.array(list("pqrst"))[np.digitize(noisy(), [-1.8, -0.5, 0.5, 1.8])],
            "flag": np.where(noisy() > 1.2, "u", "v"),
        }
    )
    rank = hidden.argsort().argsort() / n
    cuts = {"binary": [0.75], "numeric": None}.get(target, [0.2, 0.6])
    return frame.assign(y=hidden if cuts is None else np.digitize(rank, cuts))


def decisions(frame, target, **spec):
    results = analyze(frame, {"name": "y", "type": target}, **spec)
    return {f.name: (f.decision, f.reason, f.flags) for f in results.features}, results


def same_evidence(first, second):
    for key in ("log10_p", "strength"):
        a, b = ({f.name: getattr(f, key) for f in results.features} for results in (first, second))
        assert a == pytest.approx(b, abs=1e-6)


@settings(QUICK, max_examples=20)
@given(seeds, st.sampled_from(TARGETS), st.sampled_from(["association", "regression", "stability"]))
def test_the_order_of_rows_and_columns_changes_nothing(seed, target, by):
    frame, spec = table(seed, target), {"tests": MORE, "decision": {"by": [by], "top_k": 3}}
    before, first = decisions(frame, target, **spec)
    after, second = decisions(frame.sort_values("y").iloc[:, ::-1], target, **spec)
    assert list(before.items()) == list(after.items())
    same_evidence(first, second)


@settings(QUICK, max_examples=20)
@given(seeds, st.sampled_from(TARGETS), st.sampled_from([1e-9, -2.5, 1e12]))
def test_labels_and_scales_change_no_decision(seed, target, scale):
    frame = table(seed, target)
    changed = frame.assign(
        level=frame["level"].map(dict(zip("pqrst", "ebdac", strict=True))),
        flag=frame["flag"].map({"u": "z", "v": "a"}),
        **{name: frame[name] * scale for name in ("normal", "skewed", "sparse", "gaps")},
    )
    (before, first), (after, second) = decisions(frame, target), decisions(changed, target)
    assert before == after
    same_evidence(first, second)


@settings(QUICK, max_examples=8)
@given(seeds, st.sampled_from(TARGETS))
def test_probes_change_no_real_result(seed, target):
    frame = table(seed, target)
    _, without = decisions(frame, target, tests=MORE)
    _, probed = decisions(frame, target, tests=[*MORE, {"probes": {"count": 7}}])
    assert probed.features == without.features and len(probed.probes) == 7


ODD = [0, 1, 2, -1, 0.1, 1e-300, 1e140, -1e300, 1.7e9, np.inf, -np.inf, np.nan]
cells = st.sampled_from(
    [
        st.sampled_from(ODD),
        st.sampled_from([0, 0, 0, 1, np.nan]),
        st.integers(0, 3),
        st.floats(),
        st.floats(-10, 10),
        st.sampled_from(["a", "b", "c", None]),
    ]
)


@st.composite
def odd_runs(draw):
    n = draw(st.sampled_from([2, 3, 4, 5, 7, 12, 24]))
    columns = {name: draw(st.lists(draw(cells), min_size=n, max_size=n)) for name in "abcy"}
    columns["t"] = draw(st.lists(st.integers(0, 8), min_size=n, max_size=n))
    main = draw(st.sampled_from(["association"] * 6 + list(MAIN_TESTS)))
    by = draw(st.sampled_from(["association", "regression", "mutual_information", "redundancy"]))
    spec = {
        "target": {"name": "y", "type": draw(st.sampled_from(["infer", "numeric", "ordinal"]))},
        "dataset": draw(st.sampled_from([{}, {}, {"time": "t"}, {"group": "t"}])),
        "tests": [main, *MORE[2:], "variance", "probes"],
        "decision": {"by": [by]},
    }
    return columns, spec


@settings(QUICK, max_examples=150)
@given(odd_runs())
def test_no_input_gives_nan_or_a_crash(run):
    columns, spec = run
    try:
        results = analyze(columns, **spec)
    except DataError as error:
        # Only a target that cannot be used may stop a run, and the plainest ones never do.
        assert "arget" in str(error) or "'y'" in str(error)
        present = {v for v in columns["y"] if isinstance(v, int | float) and abs(v) < 1e100}
        assert len(present) < 2 or present != set(columns["y"])
        return
    json.dumps(results.to_dict(), allow_nan=False)
    assert results.data.columns == 1 + len(results.features) + len(results.data.not_considered)
    for found in results.features:
        assert found.p_value is None or 0 < found.p_value <= found.p_adjusted * (1 + 1e-9) <= 1.001
        assert found.strength is None or 0 <= found.strength_low <= found.strength <= 1
    assert b"<html" in render(results, "html")
