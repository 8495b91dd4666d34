"""Checks on weights, counts, survival and controls: what each needs, and what it rules out."""

from collections.abc import Iterator
from typing import Any

from selectreport.spec.document import KeyPath, Problem
from selectreport.spec.options import TECHNIQUES
from selectreport.stats.methods import MAIN_TESTS, NEEDS_TARGET


def _misfit(test: str, kind: str, adjusted: list[str]) -> str | None:
    if NEEDS_TARGET.get(test, kind) != kind:
        return f"`{test}` needs the target's `type: {NEEDS_TARGET[test]}`. Add that, or remove it."
    if test in MAIN_TESTS and kind in ("count", "survival"):
        adjusted = [f"`type: {kind}`"]
    if adjusted and (test in MAIN_TESTS or test == "log_rank"):
        return f"`{test}` cannot allow for {adjusted[0]}. Use `association`, which does."
    return None


def target_problems(
    target: dict[str, Any],
    dataset: dict[str, Any],
    features: dict[str, dict[str, Any]],
    tests: dict[str, Any],
) -> Iterator[Problem]:
    """`tests` are those that the spec lists itself."""
    kind = str(target.get("type", "infer"))
    for key, needed in (("exposure", "count"), ("duration", "survival")):
        if key in target and kind != needed:
            yield ("target", key), f"`{key}` goes with `type: {needed}`. Add that, or remove it."
    if kind == "survival" and "duration" not in target:
        yield (
            ("target", "type"),
            "`type: survival` needs `duration`, the column of follow-up times.",
        )
    if kind == "count" and "levels" in target:
        yield ("target", "levels"), "A count has no `levels`. Remove them."
    controls = {name: f for name, f in features.items() if f.get("role") == "control"}
    for name, feature in controls.items():
        if "decision" in feature or feature.get("type") == "ignore":
            message = f"{name!r} is a control, so it is always kept. Remove its other outcome."
            yield ("features", name, "role"), message
    adjusted = ["`dataset.weight`"] * ("weight" in dataset) + ["`role: control`"] * bool(controls)
    named: dict[KeyPath, Any] = {("tests", name): name for name in tests}
    named |= {("features", name, "test"): f["test"] for name, f in features.items() if "test" in f}
    for path, test in named.items():
        if misfit := _misfit(str(test), kind, adjusted):
            yield path, misfit
    for name in tests.keys() & TECHNIQUES.keys():
        if kind in TECHNIQUES[name].not_for:
            yield ("tests", name), f"`{name}` cannot allow for `type: {kind}`. Remove it."
    knn = tests.get("mutual_information")
    if "weight" in dataset and isinstance(knn, dict) and knn.get("method") == "knn":
        message = "`method: knn` cannot allow for `dataset.weight`. Use the binned estimate."
        yield ("tests", "mutual_information"), message
