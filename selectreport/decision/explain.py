"""One plain sentence for each decision. It says no more than the evidence does."""

import math

from selectreport.decision.selection import Selection
from selectreport.decision.technique import Judgement
from selectreport.results import TestResult, ranking
from selectreport.stats.companions import COMPANIONS
from selectreport.stats.intervals import strength_label
from selectreport.stats.methods import ORDERED
from selectreport.univariate.evidence import Evidence
from selectreport.univariate.ratios import level_ratio
from selectreport.univariate.risk import least_ratio
from selectreport.wording import number, p_phrase, ratio_decimals

SEARCHED = COMPANIONS.keys() - {"shape", "missingness"}
PRESENCE = "use only whether it is present"


def p_of(selection: Selection, said: Judgement | None) -> str:
    if not said or said.log10_p_adjusted is None:
        return "no p-value"
    label = "" if selection.policy.correction == "none" else "adjusted "
    return label + p_phrase(said.log10_p_adjusted, selection.policy.alpha)


def p_clause(selection: Selection, technique: str | None, name: str) -> str:
    return p_of(selection, selection.judgement(technique, name))


def size_label(selection: Selection, feature: Evidence) -> str:
    """By strength or, for a significant feature of a rare event, by the least risk ratio."""
    rare = selection.associated(feature) and selection.context.has_rare_events
    ratio = feature.risk_ratio or (
        feature.association and level_ratio(feature.association.tests[0], feature.type)
    )
    least = least_ratio(ratio) if rare and ratio else 0
    return strength_label(feature.strength, least)


def ending(feature: Evidence) -> str:
    """The end of the sentence that says why a feature is kept."""
    return f"; {PRESENCE}." if feature.screen else "."


def figures(test: TestResult, p: str) -> str:
    parts = [p, f"n = {test.n:,}"]
    if effect := test.effect:
        digits = ratio_decimals(effect.low, effect.high) if effect.name.endswith("_ratio") else 2
        value, low, high = (
            f"{v:.{digits}f}" if 0.1 <= abs(v) < 10 else number(v, 2)
            for v in (effect.value, effect.low, effect.high)
        )
        parts.insert(0, f"{effect.label} = {value}, 95% CI {low} to {high}")
    elif test.statistic is not None:
        parts.insert(0, f"{test.symbol} = {number(test.statistic)}")
    return f"({'; '.join(parts)})"


def allowed(feature: Evidence) -> str:
    assert feature.association
    high = math.ceil(feature.association.strength.high * 1000 - 1e-9) / 1000
    ran = {part.result.test for part in feature.association.parts if part.explained}
    steady = "steady trend" if feature.type in ORDERED else "difference between its levels"
    patterns = [steady] * (not feature.screen) + ["pattern across its bins"] * ("shape" in ran)
    patterns += ["difference where it is missing"] * ("missingness" in ran)
    largest = max(feature.association.parts, key=lambda part: part.share).result.test
    if largest in SEARCHED:
        patterns.append(f"pattern that {COMPANIONS[largest].in_text} looks for")
    return f"a {' or a '.join(patterns)} could still have a strength of up to {high:.3f}"


def explain(selection: Selection, feature: Evidence) -> str:
    policy, (decision, reason, by) = selection.policy, selection.outcomes[feature.name]
    p, order = p_clause(selection, by, feature.name), ranking(policy.rank_by).words
    if feature.screen and reason == feature.screen.reason:
        if not feature.association:
            return feature.screen.explanation
        return (
            f"{feature.screen.explanation[:-1]}; whether it is missing does not pass either ({p})."
        )
    match reason:
        case "control":
            return "It is a control: it is always kept, and the other features are tested given it."
        case "leakage":
            return f"It is held back as a suspected leak, until a person decides. {feature.leak}."
        case "ranked_in":
            return f"It is among the top {policy.top_k:,} by {order}{ending(feature)}"
        case "ranked_out":
            return f"It is outside the top {policy.top_k:,} by {order}; {allowed(feature)}."
        case "passed":
            passes = "It passes every check that the spec sets, and none is a significance test"
            return passes + ending(feature)
        case "too_weak":
            return (
                f"Its strength, {under(feature.strength, policy.min_strength or 0)}, is under "
                f"the minimum of {policy.min_strength:g}; {allowed(feature)}."
            )
    technique, test = selection.techniques[str(by)], selection.test(by, feature)
    if text := technique.explain(selection, feature):
        return text
    if reason == "untestable":
        return (test and test.note) or "Its values form a single bin, which gives no test."
    verb, found = (
        "passes" if decision == "keep" else "fails",
        figures(test, p) if test else f"({p})",
    )
    return f"It {verb} {technique.about.in_text} {found}{ending(feature)}"


def under(value: float, limit: float) -> str:
    """With enough digits to show that it is under the limit."""
    texts = (number(value, digits) for digits in range(2, 17))
    return next((text for text in texts if float(text.replace(",", "")) < limit), repr(value))
