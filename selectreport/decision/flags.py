"""Flags: what a person should look at before signing. A flag never changes a decision."""

from collections.abc import Iterator
from itertools import combinations

from selectreport.decision.explain import p_clause, redundancy_text
from selectreport.decision.rules import BY_P_VALUE, Selection
from selectreport.decision.verdicts import by_p_value
from selectreport.evidence import Evidence
from selectreport.methods.registry import TECHNIQUES
from selectreport.methods.tails import Z95
from selectreport.results import Alert, Flag, ModelCheck, Period
from selectreport.wording import number, percent, series

SHIFTED = 0.25
"""The population stability index from which scorecard practice calls a shift large."""
CLEARLY = 3.5
"""Standard errors between two periods' effects."""
ON_ITS_OWN = ("not_significant", "too_weak", "ranked_out", "low_information")
"""Reasons that judge a feature without the others."""

Raised = Iterator[tuple[str, str]]


def _alone(feature: Evidence, target: str) -> str | None:
    """How a feature is near-perfect by itself, if it is."""
    if feature.separates:
        return f"It tells {target} without error on every row where it has a value"
    if feature.nearly_separates:
        return f"It separates the classes of {target} almost perfectly"
    if feature.near_perfect:
        return f"Its association with {target} is almost perfect (strength {feature.strength:.3f})"
    return None


def leakage(selection: Selection, target: str) -> Raised:
    exact = selection.fitted.exact if selection.fitted else []
    for feature in selection.candidates:
        name, sign = feature.name, _alone(feature, target)
        verdict = selection.verdict("association", name)
        if name in exact:
            sign = f"{target} follows exactly from {series(exact)}"
        elif not (sign and ((verdict and verdict.passed) or name in selection.selected)):
            continue
        yield name, f"{sign}. Check that its value is known before {target} is."


def _hinges_on(selection: Selection, name: str, technique: str) -> bool:
    """Whether another verdict from this technique could change the outcome."""
    outcome = selection.outcomes[name]
    unlisted_gaps = outcome.reason in ("identifier", "constant", "untestable") and not outcome.by
    deciding = technique in selection.spec.deciders
    return deciding and (outcome.decision == "keep" or outcome.by == technique or unlisted_gaps)


def _disputed(selection: Selection) -> Raised:
    own = {f.name: found for f in selection.ranked if (found := f.own or f.association)}
    verdicts = by_p_value({name: a.log10_p for name, a in own.items()}, selection.spec.decision)
    for feature in selection.ranked:
        if not feature.own or not _hinges_on(selection, feature.name, "association"):
            continue
        asked, test = selection.verdict("association", feature.name), feature.own.found_by
        verdict = verdicts[feature.name]
        if test and bool(verdict.passed) != bool(asked and asked.passed):
            label = "" if selection.spec.decision.correction == "none" else "adjusted "
            yield (
                feature.name,
                f"The planner's own analysis would {'keep' if verdict.passed else 'drop'} it: "
                f"{TECHNIQUES[test.test].in_text} gives {label}{verdict.text}, where the spec's "
                f"tests give {p_clause(selection, 'association', feature.name)}.",
            )


def _dependent_rows(selection: Selection) -> Raised:
    policy, family = selection.spec.decision, len(selection.candidates)
    alone = {f.name: f.association.independent for f in selection.ranked if f.association}
    information = {f.name: f.independent_information for f in selection.candidates}
    if_independent = {
        "association": by_p_value(alone, policy),
        "mutual_information": by_p_value(information, policy),
    }
    label = "" if policy.correction == "none" else "adjusted "
    if selection.fitted:
        if_independent["regression"] = by_p_value(selection.fitted.independent, policy, family)
    for name, outcome in selection.outcomes.items():
        verdict = if_independent.get(str(outcome.by), {}).get(name)
        actual = selection.verdict(outcome.by, name)
        if verdict and verdict.passed and actual and actual.passed is False:
            yield (
                name,
                f"It would pass if rows were independent ({label}{verdict.text}), but not once "
                f"their dependence is allowed for ({label}{actual.text}).",
            )


def _useful_jointly(selection: Selection, check: ModelCheck | None) -> Raised:
    dropped = [
        name
        for name, outcome in selection.outcomes.items()
        if outcome.reason in ON_ITS_OWN and outcome.by != "regression"
    ]
    cautious = selection.fitted.cautious if selection.fitted else {}
    joint = {name: cautious[name] for name in dropped if name in cautious}
    # Correcting among the dropped features alone keeps the kept ones from easing the bar.
    among_dropped = by_p_value(joint, selection.spec.decision, len(dropped))
    relied_on = {r.feature: r.increase for r in check.reliance if r.relied_on} if check else {}
    for name, outcome in selection.outcomes.items():
        signs, verdict = [], selection.verdict("regression", name)
        if name in joint and among_dropped[name].passed and verdict and verdict.passed:
            p = p_clause(selection, "regression", name)
            signs.append(f"given the other features it helps the regression ({p})")
        if name in relied_on and outcome.decision == "drop":
            rise = percent(relied_on[name].value)
            signs.append(f"shuffling it raises a boosted model's held-out loss by {rise}")
        if signs:
            yield name, f"The rule drops it, but {', and '.join(signs)}."


def _shift(feature: Evidence) -> str | None:
    worst = max(feature.periods, key=lambda period: period.psi)
    if worst.psi <= SHIFTED + 4 * feature.chance_psi:
        return None
    return f"its distribution shifts over time (PSI {number(worst.psi, 2)}, {worst.label})"


def _drift(periods: list[Period]) -> str | None:
    """Two periods whose effects differ beyond doubt, and by at least half."""
    effects = [(period.effect, period.label) for period in periods if period.effect]
    gaps = []
    for (a, first), (b, second) in combinations(effects, 2):
        gap = abs(a.value - b.value)
        error = ((a.high - a.low) ** 2 + (b.high - b.low) ** 2) ** 0.5 / (2 * Z95)
        if gap > CLEARLY * error and gap > max(abs(a.value), abs(b.value)) / 2:
            gaps.append((gap, f"{a.value:z.2f} ({first}) but {b.value:z.2f} ({second})"))
    return f"its effect changes over time: {max(gaps)[1]}" if gaps else None


def _unstable(selection: Selection) -> Raised:
    # Half-samples repeat the association tests, which say nothing of a regression's choice.
    by_regression = {*selection.spec.deciders} & {*BY_P_VALUE} == {"regression"}
    for feature in selection.candidates:
        verdict = selection.verdict("stability", feature.name)
        if not verdict or selection.outcomes[feature.name].decision != "keep":
            continue
        rare = (
            None
            if verdict.passed or by_regression
            else f"it is selected in only {verdict.text} of half-samples"
        )
        over_time = [_drift(feature.periods), _shift(feature)] if feature.periods else []
        if signs := "; ".join(filter(None, [rare, *over_time])):
            yield feature.name, f"I{signs[1:]}."


def _redundant(selection: Selection) -> Raised:
    for name, outcome in selection.outcomes.items():
        if outcome.reason != "redundant" and (text := redundancy_text(selection, name)):
            yield name, text


def alerts(selection: Selection, check: ModelCheck | None, target: str) -> dict[str, list[Alert]]:
    raised: dict[Flag, Raised] = {
        "leakage": leakage(selection, target),
        "redundant": _redundant(selection),
        "disputed": _disputed(selection),
        "useful_jointly": _useful_jointly(selection, check),
        "unstable": _unstable(selection),
        "dependent_rows": _dependent_rows(selection),
    }
    found: dict[str, list[Alert]] = {}
    for flag, entries in raised.items():
        for name, text in entries:
            alert = Alert(flag=flag, text=text, settled=name in selection.overrides)
            found.setdefault(name, []).append(alert)
    return found
