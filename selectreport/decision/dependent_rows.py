"""Runs the selection again where the rows turn out to depend on each other."""

from collections.abc import Mapping
from typing import NamedTuple

from selectreport.decision.explain import p_clause
from selectreport.decision.selection import Rule, Selection, gather_evidence, select
from selectreport.decision.technique import Sign, Technique
from selectreport.execution.context import Context
from selectreport.multivariate.structure import find_structure
from selectreport.results import Detected


class Allowed(NamedTuple):
    selection: Selection
    detected: list[Detected]
    changed: list[str]
    signs: list[Sign]


def select_allowing(context: Context, techniques: Mapping[str, Technique]) -> Allowed:
    """The selection that allows for all dependence, whether declared or found."""
    rule, evidence = Rule.of(context.spec, techniques), gather_evidence(context, techniques)
    dataset, detected = find_structure(context, evidence)
    if dataset is context.dataset:
        return Allowed(select(context, evidence, rule), [], [], [])
    aware = Context(context.loaded, dataset, context.pool)
    final = select(aware, gather_evidence(aware, techniques), rule)
    if not detected:
        return Allowed(final, [], [], [])
    naive = select(context, evidence, rule)
    changed = sorted({*naive.selected} ^ {*final.selected})

    def sign(name: str) -> Sign:
        before, after = (p_clause(found, rule.lead, name) for found in (naive, final))
        verb = "kept" if name in naive.selected else "dropped"
        text = (
            f"It would be {verb} if rows were independent ({before}), but not once their "
            f"dependence is allowed for ({after})."
        )
        return Sign("dependent_rows", name, text)

    return Allowed(final, detected, changed, [sign(n) for n in changed if n in final.outcomes])
