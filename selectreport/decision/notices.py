"""The policy in words, and what page one must say about the run as a whole."""

import math
from collections.abc import Sequence

from selectreport.data.extras import undeclared_extras
from selectreport.data.roles import SET_ASIDE
from selectreport.decision.selection import Selection
from selectreport.results import Detected, Policy, Target, ranking
from selectreport.spec import Spec
from selectreport.stats.corrections import CORRECTIONS
from selectreport.stats.tails import critical
from selectreport.univariate.planner import USUAL_MAIN_WEIGHT
from selectreport.wording import count, number, series

POWER_QUANTILE = 0.8416
"""The normal quantile for 80% power."""


def _detectable(spec: Spec, features: int, rows: float) -> float | None:
    """The smallest correlation that is found with 80% power, after the correction."""
    if rows <= 4 or not features:
        return None
    alpha = spec.decision.alpha * (USUAL_MAIN_WEIGHT if spec.tests.association else 1)
    alpha /= 1 if spec.decision.correction == "none" else features
    return math.tanh((critical("normal", alpha, ()) + POWER_QUANTILE) / math.sqrt(rows - 3))


def _requirement(selection: Selection, code: str) -> str:
    decision, corrected = selection.policy, _corrected(selection, code)
    limit = f"at most {decision.alpha:g}"
    if decision.correction == "none":
        limit += ", with no correction for testing many features"
    else:
        limit += f" after the {CORRECTIONS[decision.correction]} correction"
        limit += f" over {count(corrected, 'feature')}" if corrected else ""
    return selection.techniques[code].rule(limit)


def _corrected(selection: Selection, code: str | None) -> int:
    if not code:
        return 0
    review = selection.reviews[code]
    tested = sum(said.log10_p is not None for said in review.judgements.values())
    return tested and (review.family or tested)


def policy(selection: Selection) -> Policy:
    spec, decision = selection.context.spec, selection.policy
    rules = [
        "Duplicates and copies of the target are dropped; a constant or an identifier is tested "
        "only for whether being missing matters."
    ]
    rules += [_requirement(selection, code) for code in spec.deciders]
    if controls := selection.context.controls:
        rules.append(
            f"Controls are always kept, and the rest are tested given them: {series(controls)}."
        )
    if selection.held_back:
        rules.insert(1, "A suspected leak is held back until a person decides.")
    if decision.min_strength:
        rules.append(f"Its strength must be at least {decision.min_strength:g}.")
    if selection.top_k:
        order = ranking(decision.rank_by).words
        rules.append(f"Of those that pass, the top {decision.top_k:,} by {order} are kept.")
    elif decision.top_k:
        rules.append(f"The shortlist takes the best {decision.top_k:,} of those that pass.")
    if selection.context.overrides:
        rules.append("Last, a decision made in the spec overrides the outcome.")
    corrected = _corrected(selection, selection.rule.lead)
    return Policy(
        **decision.model_dump(exclude={"by"}),
        correction_name=CORRECTIONS[decision.correction],
        corrected=corrected,
        by=spec.deciders,
        techniques=[t for t in spec.techniques if selection.techniques[t].gives_verdicts],
        rules=rules,
        detectable_strength=_detectable(spec, corrected, selection.context.effective_rows),
    )


def _nothing_found(selection: Selection, found: Policy, rows: int) -> str | None:
    technique = selection.rule.lead
    if not selection.candidates:
        return "No feature could be tested: the screens dropped every one."
    if technique not in found.by or not found.corrected:
        return None
    if any(verdict.passed for verdict in selection.reviews[technique].judgements.values()):
        return None
    text = f"No feature is significant at the {found.alpha:g} level"
    text += "." if found.correction == "none" else " after the correction."
    if found.detectable_strength:
        text += (
            f" With {count(rows, 'row')}, a strength of about "
            f"{number(found.detectable_strength, 2)} would be found four times in five; weaker "
            "associations may exist and be missed."
        )
    return text


def _mixed_statistics(selection: Selection) -> str | None:
    tests = (selection.test(selection.rule.lead, f) for f in selection.candidates)
    symbols = sorted({test.symbol for test in tests if test and test.symbol})
    if selection.policy.rank_by != "statistic" or len(symbols) < 2:
        return None
    return (
        f"The ranking compares different statistics ({series(symbols)}), which are not on one "
        "scale. Ranking by strength would put them on one."
    )


def notices(
    selection: Selection, found: Policy, target: Target, detected: Sequence[Detected], rows: int
) -> list[str]:
    texts: list[str | None] = [
        f"{found.evidence} The tests allow for that, as if the spec had set dataset.{found.kind} "
        f"to {found.column or 'true'}."
        for found in detected
    ]
    texts += [note for note in selection.context.dataset.target.notes if f": {SET_ASIDE} " in note]
    dataset = selection.context.dataset
    if dataset.subset is not None:
        blank = sorted({*range(len(dataset.rows))} - {*dataset.subset.tolist()})
        places = [*map(dataset.rows.locate, blank[:5]), *[""] * len(blank[5:])]
        texts.append(f"Set aside {count(len(blank), 'row')} without any feature: {series(places)}.")
    texts += undeclared_extras(dataset)
    unusual = target.type == "survival" and target.positive == "1"
    if sorted(target.classes) == ["1", "2"] and (
        unusual or not selection.context.spec.target.positive
    ):
        texts.append(
            f"{target.name} is coded 1 and 2, and {target.positive} is taken as the event. To take "
            "the other, set target.positive."
        )
    if dataset.target.two_readings and target.classes:
        texts.append(
            f"{target.name} holds {len(target.classes)} whole numbers, and is tested both as "
            "classes and as ordered. For more power, declare its type."
        )
    texts += [text for t in selection.techniques.values() for text in t.notices(selection)]
    texts += [_nothing_found(selection, found, rows), _mixed_statistics(selection)]
    return [text for text in texts if text]
