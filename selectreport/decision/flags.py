"""Flags: what a person should look at before signing. A flag never changes a decision."""

from collections.abc import Iterator
from itertools import chain

from selectreport.decision.explain import p_of
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Sign, by_p_value
from selectreport.results import FLAGS, Alert
from selectreport.univariate.evidence import Evidence

CHECK_TIMING = "Check that its value is known before {} is."


def _alone(feature: Evidence, target: str) -> str | None:
    """How a feature is near-perfect by itself, if it is."""
    if feature.separates:
        return f"It tells {target} without error on every row where it has a value"
    if feature.nearly_separates:
        return f"It separates the classes of {target} almost perfectly"
    if feature.near_perfect:
        return f"Its association with {target} is almost perfect (strength {feature.strength:.3f})"
    return None


def _leakage(selection: Selection) -> Iterator[Sign]:
    for feature in selection.candidates:
        name, sign = feature.name, _alone(feature, selection.target)
        said = selection.judgement("association", name)
        if sign and ((said and said.passed) or name in selection.selected):
            yield Sign("leakage", name, f"{sign}. {CHECK_TIMING.format(selection.target)}")


def _dependent_rows(selection: Selection) -> Iterator[Sign]:
    for code in {outcome.by for outcome in selection.outcomes.values() if outcome.by}:
        log10_p = selection.techniques[code].if_independent(selection)
        for name, alone in by_p_value(
            log10_p, selection.policy, selection.reviews[code].family
        ).items():
            actual = selection.judgement(code, name)
            if (
                selection.outcomes[name].by == code
                and alone.passed
                and actual
                and actual.passed is False
            ):
                text = (
                    f"It would pass if rows were independent ({p_of(selection, alone)}), but not "
                    f"once their dependence is allowed for ({p_of(selection, actual)})."
                )
                yield Sign("dependent_rows", name, text)


def alerts(selection: Selection) -> dict[str, list[Alert]]:
    """A later sign replaces an earlier one of its flag, but signs of joint use are all told."""
    signs = (technique.signs(selection) for technique in selection.techniques.values())
    texts: dict[str, dict[str, list[str]]] = {}
    for flag, name, text in chain(_leakage(selection), _dependent_rows(selection), *signs):
        texts.setdefault(name, {}).setdefault(flag, []).append(text)

    def alert(name: str, flag: str) -> Alert:
        told = texts[name][flag]
        text = (
            f"The rule drops it, but {', and '.join(told)}."
            if flag == "useful_jointly"
            else told[-1]
        )
        return Alert(flag=flag, text=text, settled=name in selection.context.overrides)

    return {name: [alert(name, flag) for flag in FLAGS if flag in texts[name]] for name in texts}
