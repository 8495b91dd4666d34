"""The policy in words, and what page one must say about the run as a whole."""

import math
from collections.abc import Sequence

from selectreport.decision.explain import RANKINGS
from selectreport.decision.rules import BY_P_VALUE, Selection, lead, test_of
from selectreport.hints import Hint
from selectreport.methods.corrections import CORRECTIONS
from selectreport.methods.tails import critical
from selectreport.planner import MAIN_WEIGHT
from selectreport.results import Policy, Target, Technique
from selectreport.spec import Spec
from selectreport.wording import count, number, series

FOUR_IN_FIVE = 0.8416
"""The normal quantile for 80% power."""


def _detectable(spec: Spec, features: int, rows: float) -> float | None:
    """For a lone correlation that must clear the correction."""
    if rows <= 4 or not features:
        return None
    alpha = spec.decision.alpha * (MAIN_WEIGHT if spec.tests.association else 1)
    alpha /= 1 if spec.decision.correction == "none" else features
    return math.tanh((critical("normal", alpha, ()) + FOUR_IN_FIVE) / math.sqrt(rows - 3))


def _requirement(technique: Technique, spec: Spec, corrected: int) -> str:
    decision = spec.decision
    limit = f"at most {decision.alpha:g}"
    if decision.correction == "none":
        limit += ", with no correction for testing many features"
    else:
        name = CORRECTIONS[decision.correction]
        limit += f" after the {name} correction"
        limit += f" over {count(corrected, 'feature')}" if corrected else ""
    threshold = getattr(getattr(spec.tests, technique), "threshold", 0)
    return {
        "association": f"A feature's p-value for association with the target must be {limit}.",
        "mutual_information": f"A feature's p-value for mutual information must be {limit}.",
        "regression": (
            f"A feature's p-value in the regression must be {limit}; the least significant leaves "
            "and the model is refitted, until all pass."
        ),
        "redundancy": f"Its similarity to any stronger feature must be under {threshold:g}.",
        "information_value": f"Its information value must be at least {threshold:g}.",
        "stability": f"It must be selected in at least {100 * threshold:g}% of half-samples.",
    }[technique]


def _corrected(selection: Selection, technique: Technique | None) -> int:
    """A regression corrects for the features that it could not fit, too."""
    verdicts = selection.verdicts.get(technique, {}) if technique else {}
    tested = sum(verdict.log10_p is not None for verdict in verdicts.values())
    return len(selection.candidates) if tested and technique == "regression" else tested


def policy(selection: Selection, effective_rows: float) -> Policy:
    spec, decision = selection.spec, selection.spec.decision
    rules = [
        "Duplicates and copies of the target are dropped; a constant or an identifier has only its "
        "gaps tested."
    ]
    rules += [_requirement(name, spec, _corrected(selection, name)) for name in spec.deciders]
    if decision.min_strength:
        rules.append(f"Its strength must be at least {decision.min_strength:g}.")
    if decision.top_k:
        ranking = RANKINGS[decision.rank_by]
        rules.append(f"Of those that pass, the top {decision.top_k:,} by {ranking} are kept.")
    if selection.overrides:
        rules.append("Last, a decision made in the spec overrides the outcome.")
    corrected = _corrected(selection, lead(spec))
    return Policy(
        alpha=decision.alpha,
        correction=decision.correction,
        correction_name=CORRECTIONS[decision.correction],
        corrected=corrected,
        by=spec.deciders,
        techniques=spec.techniques,
        min_strength=decision.min_strength,
        top_k=decision.top_k,
        rank_by=decision.rank_by,
        fail_on=decision.fail_on,
        rules=rules,
        detectable_strength=_detectable(spec, corrected, effective_rows),
    )


def _nothing_found(selection: Selection, found: Policy, rows: int) -> str | None:
    technique = lead(selection.spec)
    if not selection.candidates:
        return "No feature could be tested: the screens dropped every one."
    if technique not in found.by or technique not in BY_P_VALUE or not found.corrected:
        return None
    if any(verdict.passed for verdict in selection.verdicts[technique].values()):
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


def _dependence(hints: Sequence[Hint], target: str) -> list[str]:
    notices = []
    for key, where in (("time", "at nearby values of"), ("group", "that share a value of")):
        found = sorted((h for h in hints if h.key == key), key=lambda h: (-h.correlation, h.column))
        for hint in found[:1]:
            notices.append(
                f"Rows {where} {hint.column} are alike in {target} (correlation "
                f"{hint.correlation:.2f}), but the tests treat rows as independent, so p-values "
                f"may be far too small. To allow for it, set dataset.{key} to {hint.column}."
                + " A date that only stands for an age or a tenure needs no key."
                * (key == "time")
            )
    return notices


def _mixed_statistics(selection: Selection) -> str | None:
    tests = (test_of(f, lead(selection.spec), selection.fitted) for f in selection.candidates)
    symbols = sorted({test.symbol for test in tests if test and test.symbol})
    if selection.spec.decision.rank_by != "statistic" or len(symbols) < 2:
        return None
    return (
        f"The ranking compares different statistics ({series(symbols)}), which are not on one "
        "scale. Ranking by strength would put them on one."
    )


def _separation(selection: Selection, target: str) -> str | None:
    fitted = selection.fitted
    if not fitted or not fitted.separated or len(fitted.summary.fitted) < 2:
        return None
    return (
        f"Together, the features in the regression tell {target} on every row. Either they hold "
        "a leak or the rows are too few for them, so the full model's coefficients and p-values "
        "say little."
    )


def notices(
    selection: Selection, found: Policy, target: Target, hints: Sequence[Hint], rows: int
) -> list[str]:
    texts: list[str | None] = [*_dependence(hints, target.name)]
    inferred = selection.spec.target.type == "infer" and target.type == "categorical"
    if inferred and all(label.lstrip("-").isdigit() for label in target.classes):
        texts.append(
            f"{target.name} holds {len(target.classes)} whole numbers and is treated as unordered "
            "classes. If they are grades or counts, declare its type as ordinal or numeric."
        )
    texts.append(_separation(selection, target.name))
    texts += [_nothing_found(selection, found, rows), _mixed_statistics(selection)]
    return [text for text in texts if text]
