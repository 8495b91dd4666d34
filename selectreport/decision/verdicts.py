"""What each technique says of each feature, whether or not it decides."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np

from selectreport.evidence import Evidence
from selectreport.joint.regression import Fitted
from selectreport.methods.corrections import adjust, adjust_named, significant
from selectreport.methods.scorecard import band
from selectreport.results import ModelCheck, Redundancy, Technique, Verdict
from selectreport.spec import Spec
from selectreport.spec.model import DecisionSpec
from selectreport.wording import number, p_text, percent

Verdicts = dict[Technique, dict[str, Verdict]]


def by_p_value(
    log10_p: Mapping[str, float | None], policy: DecisionSpec, family: int | None = None
) -> dict[str, Verdict]:
    """Features without a p-value are outside the correction."""
    known = {name: p for name, p in log10_p.items() if p is not None}
    verdicts = dict.fromkeys(log10_p, Verdict(passed=None, text="No p-value"))
    for name, adjusted in adjust_named(known, policy.correction, family).items():
        verdicts[name] = Verdict(
            passed=bool(significant(adjusted, policy.alpha)),
            text=f"p = {p_text(adjusted)}",
            log10_p=known[name],
            log10_p_adjusted=adjusted,
        )
    return verdicts


def _variance(feature: Evidence) -> Verdict:
    reason = feature.screen.reason if feature.screen and not feature.association else ""
    failures = {"constant": "Constant", "all_missing": "No values", "low_variance": "Too low"}
    return Verdict(passed=reason not in failures, text=failures.get(reason, "Varies"))


def selection_frequency(
    candidates: Sequence[Evidence], policy: DecisionSpec, placeless: Collection[str] = ()
) -> dict[str, float]:
    """The share of half-samples in which association, and the policy's limits, select each.

    The `placeless` features fail another rule, so they take none of the `top_k` places.
    """
    measured = {f.name: f.subsamples for f in sorted(candidates, key=lambda f: f.name)}
    found = {name: pair for name, pair in measured.items() if pair is not None}
    if not found:
        return {}
    log10_p, strength = (np.array(side).T for side in zip(*found.values(), strict=True))
    passed = np.array(
        [significant(adjust(row, policy.correction), policy.alpha) for row in log10_p]
    )
    if policy.by == []:
        passed[:] = True
    passed &= strength >= (policy.min_strength or 0)
    if policy.top_k:
        score = -log10_p if policy.rank_by == "p_value" else strength
        order = np.argsort(np.where(passed, -score.round(10), np.inf), axis=1, kind="stable")
        takes = np.array([name not in placeless for name in found])[order]
        ahead = np.cumsum(takes, axis=1) - takes
        passed &= np.take_along_axis(ahead, np.argsort(order, axis=1), axis=1) < policy.top_k
    return dict(zip(found, passed.mean(axis=0).tolist(), strict=True))


def of_single_features(features: Sequence[Evidence], spec: Spec) -> Verdicts:
    """Association is judged even where the spec does not list it: the screens and flags need it."""
    tests, policy = spec.tests, spec.decision
    found = {f.name: f.association.log10_p for f in features if f.association}
    verdicts: Verdicts = {"association": by_p_value(found, policy)}
    if tests.variance:
        verdicts["variance"] = {feature.name: _variance(feature) for feature in features}
    if tests.mutual_information:
        measured = {f.name: f.others.get("mutual_information") for f in features if f.association}
        found = {name: test.log10_p if test else None for name, test in measured.items()}
        verdicts["mutual_information"] = by_p_value(found, policy)
    if tests.information_value:
        verdicts["information_value"] = {
            f.name: Verdict(
                passed=test.statistic >= tests.information_value.threshold,
                text=f"{number(test.statistic, 2)}, {band(test.statistic)}",
            )
            for f in features
            if (test := f.others.get("information_value")) and test.statistic is not None
        }
    return verdicts


def of_stability(frequency: Mapping[str, float], threshold: float) -> dict[str, Verdict]:
    return {
        name: Verdict(passed=share >= threshold, text=percent(share))
        for name, share in frequency.items()
    }


def of_regression(fitted: Fitted, spec: Spec, family: int) -> dict[str, Verdict]:
    summary, policy, decides = fitted.summary, spec.decision, "regression" in spec.deciders
    verdicts = by_p_value(fitted.log10_p, policy, family)
    if fitted.separated and not decides:
        # With every row already told, a feature that adds nothing says nothing of itself.
        idle = [name for name, verdict in verdicts.items() if not verdict.passed]
        verdicts |= dict.fromkeys(idle, Verdict(passed=None, text="Separated"))
    for step in summary.steps:
        verdicts[step.feature] = Verdict(
            passed=False,
            text=f"p = {p_text(step.log10_p_adjusted)}",
            log10_p=step.log10_p,
            log10_p_adjusted=step.log10_p_adjusted,
        )
    for name in summary.fitted if summary.exact_fit else ():
        member = name in fitted.exact
        verdicts[name] = Verdict(passed=member, text="Exact fit" if member else "Adds nothing")
    verdicts = dict.fromkeys(summary.not_fitted, Verdict(passed=None, text="Not fitted")) | verdicts
    return verdicts | dict.fromkeys(fitted.aliased, Verdict(passed=False, text="Aliased"))


def of_redundancy(found: Redundancy, candidates: Sequence[Evidence]) -> dict[str, Verdict]:
    verdicts = dict.fromkeys((f.name for f in candidates), Verdict(passed=True, text="Distinct"))
    return verdicts | {t.feature: Verdict(passed=False, text=f"Like {t.of}") for t in found.twins}


def of_model(found: ModelCheck) -> dict[str, Verdict]:
    return {
        entry.feature: Verdict(
            passed=entry.relied_on, text="Relied on" if entry.relied_on else "No sign"
        )
        for entry in found.reliance
    }
