"""Association: the main test and its companions, which `univariate` plans and runs."""

from collections.abc import Iterator

from selectreport.decision.explain import PRESENCE, allowed, figures, p_of, size_label
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Sign, Technique, by_p_value
from selectreport.stats.companions import COMPANIONS
from selectreport.stats.methods import MAIN_TESTS, ORDERED, SCORE_TESTS, Description
from selectreport.univariate.evidence import Evidence
from selectreport.univariate.risk import least_ratio
from selectreport.wording import number

SIGNED = (
    "hedges_g",
    "rank_biserial",
    "point_biserial_r",
    "pearson_r",
    "spearman_rho",
    "kendall_tau",
)
TESTS = MAIN_TESTS | SCORE_TESTS | COMPANIONS
WHERE = {
    "shape": " across its bins",
    "missingness": " in whether it is missing",
    "amount": " where that is not its usual value",
    "interaction": " together with {partner}",
    "curvature": " in how far it is from its median",
    "band": " in one band of its values",
    "mean": " in the mean",
    "spread": " in the target's whole distribution",
    "levels": " across its common values",
    "cycle": " over the calendar",
    "changes": " in their changes",
}


def _found(selection: Selection, feature: Evidence, p: str) -> str:
    found = feature.association
    assert found and found.best
    test = found.best.result
    size = size_label(selection, feature).capitalize()
    if (
        test.effect
        and test.effect.name in SIGNED
        and feature.type in ORDERED
        and test.test in MAIN_TESTS
    ):
        size += " positive" if test.effect.value > 0 else " negative"
    size += f" association with {selection.target}"
    where = WHERE.get(test.test, "").format(partner=test.partner)
    advice = f"; its values are not tested, so {PRESENCE}" if feature.screen else ""
    if test.test == "missingness" and selection.context.dataset.features[feature.name].special:
        where = " in whether it is missing or has a special code"
        advice = advice and f"{advice}, and its special codes"
    finder = TESTS[test.test].in_text
    text, risk = f"{size}{where}, found by {finder} {figures(test, p)}{advice}.", feature.risk_ratio
    if found.best.view_share < 1:
        text += (
            " That interval ignores the search; allowing for it, the strength is "
            f"{found.strength.low:.2f} to {found.strength.high:.2f}."
        )
    if risk and least_ratio(risk) > 1:
        text += f" {risk.direction} (95% CI {number(risk.low, 2)} to {number(risk.high, 2)})."
    return text


def _hinges_on_association(selection: Selection, name: str) -> bool:
    """Whether another verdict from these tests could change the outcome."""
    decision, reason, by = selection.outcomes[name]
    presence_unlisted = reason in ("identifier", "constant", "untestable") and not by
    return "association" in selection.rule.by and (
        decision == "keep" or by == "association" or presence_unlisted
    )


class AssociationTests(Technique):
    about = Description("association", "Association with the target", "")

    def explain(self, selection: Selection, feature: Evidence) -> str | None:
        said, target = selection.judgement("association", feature.name), selection.target
        if not said or said.log10_p is None:
            return None
        p, alpha = p_of(selection, said), selection.policy.alpha
        if said.passed:
            return _found(selection, feature, p)
        subject = (
            "an association between being missing and" if feature.screen else "association with"
        )
        if 10**said.log10_p <= alpha:
            return (
                f"The evidence of {subject} {target} does not survive the correction for many "
                f"features ({p}); {allowed(feature)}."
            )
        return (
            f"No evidence of {subject} {target} at the {alpha:g} level ({p}); {allowed(feature)}."
        )

    def signs(self, selection: Selection) -> Iterator[Sign]:
        """Where the spec chose the tests, and the planner's own would decide otherwise."""
        own = {
            f.name: found.log10_p for f in selection.features if (found := f.own or f.association)
        }
        planned = by_p_value(own, selection)
        for feature in selection.features:
            test = feature.own and feature.own.found_by
            if (
                not test
                or feature.name not in planned
                or not _hinges_on_association(selection, feature.name)
            ):
                continue
            asked, said = selection.judgement("association", feature.name), planned[feature.name]
            if bool(said.passed) != bool(asked and asked.passed):
                text = (
                    f"The planner's own analysis would {'keep' if said.passed else 'drop'} it: "
                    f"{TESTS[test.test].in_text} gives {p_of(selection, said)}, where the spec's "
                    f"tests give {p_of(selection, asked)}."
                )
                yield Sign("disputed", feature.name, text)


TECHNIQUE = AssociationTests
