"""Runs the selection again where the rows turn out to depend on each other."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from selectreport.decision.explain import p_clause
from selectreport.decision.selection import Rule, Selection, gather_evidence, select
from selectreport.decision.technique import Sign, Technique
from selectreport.execution.context import Context
from selectreport.multivariate.structure import find_structure
from selectreport.results import Detected
from selectreport.stats.column import Ints
from selectreport.univariate.evidence import Evidence


class Allowed(NamedTuple):
    selection: Selection
    detected: list[Detected]
    changed: list[str]
    signs: list[Sign]


def _not_blank(context: Context, evidence: Sequence[Evidence]) -> Ints | None:
    """The other rows, if a few have no value in any feature, which would keep every feature."""
    tested = [feature for feature in evidence if feature.profile.present]
    if len(tested) < 3 or not all(feature.profile.missing for feature in tested):
        return None
    blank = np.ones(context.rows, bool)
    for feature in tested:
        blank &= np.isnan(context.dataset.column(feature.name).values)
        if not blank.any():
            return None
    varies = np.ptp(context.dataset.target.values[~blank]) > 0
    return np.flatnonzero(~blank) if varies and 20 * blank.sum() <= context.rows else None


def select_allowing(context: Context, techniques: Mapping[str, Technique]) -> Allowed:
    """The selection that allows for all dependence, whether declared or found."""
    rule, evidence = Rule.of(context.spec, techniques), gather_evidence(context, techniques)
    if (kept := _not_blank(context, evidence)) is not None:
        context = context.on_rows(kept)
        evidence = gather_evidence(context, techniques)
    dataset, detected = find_structure(context, evidence)
    if dataset is context.dataset:
        return Allowed(select(context, evidence, rule), [], [], [])
    aware = Context(context.loaded, dataset, context.pool)
    final = select(aware, gather_evidence(aware, techniques), rule)
    if not detected:
        return Allowed(final, [], [], [])
    # A shortlist moves with its folds, which says nothing about any feature's evidence.
    naive = select(context, evidence, rule.before_shortlist)
    changed = sorted({*naive.selected} ^ {*replace(final, rule=rule.before_shortlist).selected})

    def sign(name: str) -> Sign:
        before, after = (p_clause(found, rule.lead, name) for found in (naive, final))
        verb = "kept" if name in naive.selected else "dropped"
        text = (
            f"It would be {verb} if rows were independent ({before}), but not once their "
            f"dependence is allowed for ({after})."
        )
        return Sign("dependent_rows", name, text)

    return Allowed(final, detected, changed, [sign(n) for n in changed if n in final.outcomes])
