"""One plain sentence for each decision. It says no more than the evidence does."""

import math

from selectreport.decision.rules import Selection, test_of
from selectreport.evidence import Evidence
from selectreport.methods.intervals import strength_label
from selectreport.methods.registry import MAIN_TESTS, ORDERED, TECHNIQUES
from selectreport.results import Technique, TestResult
from selectreport.wording import number, p_text, series

RANKINGS = {
    "strength": "strength",
    "p_value": "p-value",
    "statistic": "test statistic",
    "mutual_information": "mutual information",
}
SIGNED = (
    "hedges_g",
    "rank_biserial",
    "point_biserial_r",
    "pearson_r",
    "spearman_rho",
    "kendall_tau",
)
PRESENCE = "use only whether it is present"


def p_clause(selection: Selection, technique: Technique | None, name: str) -> str:
    verdict = selection.verdict(technique, name)
    if not verdict or verdict.log10_p_adjusted is None:
        return "no p-value"
    label = "p" if selection.spec.decision.correction == "none" else "adjusted p"
    return f"{label} = {p_text(verdict.log10_p_adjusted)}"


def _figures(test: TestResult, p: str) -> str:
    parts = [p, f"n = {test.n:,}"]
    if effect := test.effect:
        value, low, high = (
            f"{v:.2f}" if 0.1 <= abs(v) < 10 else number(v, 2)
            for v in (effect.value, effect.low, effect.high)
        )
        parts.insert(0, f"{effect.label} = {value}, 95% CI {low} to {high}")
    elif test.statistic is not None:
        parts.insert(0, f"{test.symbol} = {number(test.statistic)}")
    return f"({'; '.join(parts)})"


def _allowed(feature: Evidence) -> str:
    assert feature.association
    high = math.ceil(feature.association.strength.high * 1000 - 1e-9) / 1000
    return f"the data still allow a strength of up to {high:.3f}"


def _found(feature: Evidence, target: str, p: str) -> str:
    test = feature.association and feature.association.found_by
    assert test
    size = strength_label(feature.strength).capitalize()
    if (
        test.effect
        and test.effect.name in SIGNED
        and feature.type in ORDERED
        and test.test in MAIN_TESTS
    ):
        size += " positive" if test.effect.value > 0 else " negative"
    size += f" association with {target}"
    where = {
        "shape": " across its bins",
        "missingness": " in whether it is missing",
        "amount": " where that is not its usual value",
    }
    advice = f"; its values are not tested, so {PRESENCE}" if feature.screen else ""
    finder = TECHNIQUES[test.test].in_text
    return f"{size}{where.get(test.test, '')}, found by {finder} {_figures(test, p)}{advice}."


def _kept(selection: Selection, feature: Evidence, target: str) -> str:
    outcome, policy = selection.outcomes[feature.name], selection.spec.decision
    advice = f"; {PRESENCE}." if feature.screen else "."
    if outcome.reason == "ranked_in":
        return f"It is among the top {policy.top_k:,} by {RANKINGS[policy.rank_by]}{advice}"
    if outcome.reason == "passed":
        return f"It passes every check that the spec sets, and none is a significance test{advice}"
    if outcome.reason == "exact_fit":
        assert selection.fitted
        return f"{target} follows exactly from {series(selection.fitted.exact)}."
    p = p_clause(selection, outcome.by, feature.name)
    if outcome.by == "association":
        return _found(feature, target, p)
    test = test_of(feature, outcome.by, selection.fitted)
    assert test
    if outcome.by == "mutual_information":
        return f"It carries information about {target} {_figures(test, p)}{advice}"
    final = " in the final model" if selection.fitted and selection.fitted.summary.steps else ""
    return f"It helps to explain {target}, given the other features ({p}{final}){advice}"


def _not_significant(selection: Selection, feature: Evidence, target: str) -> str:
    by = selection.outcomes[feature.name].by
    p = p_clause(selection, by, feature.name)
    if by == "regression":
        assert selection.fitted
        steps = [step.feature for step in selection.fitted.summary.steps]
        when = (
            f" when it left at step {steps.index(feature.name) + 1}"
            if feature.name in steps
            else ""
        )
        return f"No evidence that it adds to the other features in explaining {target} ({p}{when})."
    if by == "mutual_information":
        return f"No evidence that it carries information about {target} ({p}); {_allowed(feature)}."
    verdict, alpha = selection.verdict(by, feature.name), selection.spec.decision.alpha
    nearly = verdict and verdict.log10_p is not None and 10**verdict.log10_p <= alpha
    subject = "an association between its gaps and" if feature.screen else "association with"
    if nearly:
        return (
            f"The evidence of {subject} {target} does not survive the correction for many "
            f"features ({p}); {_allowed(feature)}."
        )
    return f"No evidence of {subject} {target} at the {alpha:g} level ({p}); {_allowed(feature)}."


def redundancy_text(selection: Selection, name: str) -> str | None:
    """Which feature or features a redundant one repeats."""
    if twin := selection.twins.get(name):
        kept = ", which is kept" if twin.of in selection.selected else ""
        return f"It nearly repeats {twin.of}{kept} (similarity {twin.similarity:.3f})."
    fitted = selection.fitted
    return fitted.summary.not_fitted[name] if fitted and name in fitted.aliased else None


def _untestable(selection: Selection, feature: Evidence) -> str:
    by = selection.outcomes[feature.name].by
    if by == "regression" and selection.fitted:
        why = selection.fitted.summary.not_fitted[feature.name]
        return f"The regression decides, and could not test it: {why[0].lower()}{why[1:]}"
    test = test_of(feature, by, selection.fitted)
    return test.note if test and test.note else "Its values form a single bin, which gives no test."


def explain(selection: Selection, feature: Evidence, target: str) -> str:
    outcome, policy = selection.outcomes[feature.name], selection.spec.decision
    if outcome.decision == "keep":
        return _kept(selection, feature, target)
    if feature.screen and outcome.reason == feature.screen.reason:
        if not feature.association:
            return feature.screen.explanation
        p = p_clause(selection, outcome.by, feature.name)
        return f"{feature.screen.explanation[:-1]}; its gaps do not pass either ({p})."
    verdict, tests = selection.verdict(outcome.by, feature.name), selection.spec.tests
    match outcome.reason:
        case "not_significant":
            return _not_significant(selection, feature, target)
        case "too_weak":
            return (
                f"Its strength, {_under(feature.strength, policy.min_strength or 0)}, is under "
                f"the minimum of {policy.min_strength:g}; {_allowed(feature)}."
            )
        case "ranked_out":
            return (
                f"It is outside the top {policy.top_k:,} by {RANKINGS[policy.rank_by]}; "
                f"{_allowed(feature)}."
            )
        case "redundant":
            return str(redundancy_text(selection, feature.name))
        case "adds_nothing":
            return f"{target} follows exactly from other features, so it has nothing to add."
        case "low_information" if tests.information_value:
            floor, value = tests.information_value.threshold, feature.others["information_value"]
            return (
                f"Its information value, {_under(value.statistic or 0, floor)}, is under {floor:g}."
            )
        case "unstable" if verdict and tests.stability:
            floor = 100 * tests.stability.threshold
            return (
                f"It is selected in {verdict.text} of half-samples, under the {floor:g}% asked for."
            )
    return _untestable(selection, feature)


def _under(value: float, limit: float) -> str:
    """With enough digits to show that it is under the limit."""
    texts = (number(value, digits) for digits in range(2, 17))
    return next((text for text in texts if float(text.replace(",", "")) < limit), repr(value))
