"""Runs one chosen test and writes down its evidence."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from selectreport.results import Condition, Estimate, NullDistribution, TestResult
from selectreport.stats import tails
from selectreport.stats.column import Floats
from selectreport.stats.corrections import significant
from selectreport.stats.dependence import Dependence, Inflation
from selectreport.stats.intervals import Explained
from selectreport.stats.measurement import Case, Statistic
from selectreport.stats.methods import Description, Method
from selectreport.stats.null_model import NullModel
from selectreport.stats.overlap import Overlap
from selectreport.stats.permutation import PValue, permutation_p
from selectreport.stats.subsets import Subsets
from selectreport.univariate.summaries import comparison, contingency
from selectreport.wording import number, p_phrase, p_words


@dataclass(frozen=True)
class TestSettings:
    alpha: float
    seed: int
    yates: bool = False
    dependence: Dependence | None = None
    null_model: NullModel | None = None
    """Where there are weights, exposure, censoring or controls."""
    without_controls: NullModel | None = None
    table_rows: int = 0
    """The size of the whole table, which settles how small a group may be shown."""
    described: bool = True
    """A probe is not: it needs no chart, no fit of its own and no search for a leak."""

    @property
    def efficiency(self) -> float:
        return self.null_model.efficiency if self.null_model else 1.0

    def inflation(self, overlap: Overlap) -> Inflation:
        return self.dependence.of_overlap(overlap) if self.dependence else Inflation()


@dataclass(frozen=True, eq=False)
class Choice:
    """A planned test. `role` is the method itself, or the companion that it serves."""

    role: Description
    method: Description
    overlap: Overlap
    conditions: list[Condition]
    why: str
    textbook: bool = False
    """The user asked for this test, so its large-sample p-value stands whatever the conditions."""
    share: float = 0.0
    """For a companion, the share of the weight that it takes from the tests before it."""

    @property
    def sound(self) -> bool:
        return all(condition.met for condition in self.conditions)


class Finding(NamedTuple):
    result: TestResult
    overlap: Overlap
    explained: Explained
    inflation: Inflation
    span: tuple[float, float] | None = None
    """The values that a band runs from and to."""
    effect_in: Callable[[np.ndarray], Estimate | None] | None = None
    """For a score test: its effect on the marked rows."""
    retest: Callable[[Subsets], tuple[Floats, Floats]] | None = None
    """For a score test, its log10 p-value and share explained in each half-sample."""
    view_share: float = 1.0
    """Where it is the best of several views of the feature, this view's share of the level."""


def verdict_fields(p: PValue, reading: Statistic | None, alpha: float) -> dict[str, Any]:
    """The p-value, the rule and the conclusion of one test, before any correction."""
    law, rule = None, f"Reject H0 if p ≤ {number(alpha)} for this test alone."
    if reading and p.method == "large_sample":
        limit = tails.critical(reading.distribution, alpha, reading.df)
        law = NullDistribution(
            name=reading.distribution,
            df=list(reading.df),
            symbol=reading.symbol,
            observed=reading.observed,
            critical=limit,
        )
        size = f"|{reading.symbol}|" if reading.distribution in ("t", "normal") else reading.symbol
        rule = f"Reject H0 if {size} ≥ {limit:.3f} (p ≤ {number(alpha)}) for this test alone."
    outcome = "rejected" if significant(p.log10, alpha) else "not rejected"
    return {
        "p_value": tails.p_from(p.log10),
        "log10_p": p.log10,
        "p_method": p.method,
        "permutations": p.permutations,
        "law": law,
        "critical_value": law and law.critical,
        "rule": rule,
        "conclusion": f"H0 is {outcome} at the {number(alpha)} level ({p_phrase(p.log10, alpha)}).",
    }


def as_best_view(finding: Finding, share: float, alpha: float) -> Finding:
    """With the p-value of the whole search, whose statistic has no textbook distribution."""
    result = finding.result
    if share == 1 or result.log10_p is None:
        return finding
    p = PValue(min(result.log10_p - math.log10(share), 0.0), "approximate")
    notes = [
        f"The p-value allows for the search: it is {number(1 / share)} times that of this "
        f"comparison alone, {p_words(result.log10_p, alpha)}.",
        result.note,
    ]
    fields = verdict_fields(p, None, alpha) | {"note": " ".join(filter(None, notes))}
    return finding._replace(result=result.model_copy(update=fields), view_share=share)


def large_sample_p(reading: Statistic) -> PValue:
    return PValue(
        min(0.0, tails.tail(reading.distribution, reading.observed, reading.df)), "large_sample"
    )


def run(
    choice: Choice, feature: str, target: str, settings: TestSettings, weight: float
) -> Finding:
    overlap, role, main = choice.overlap, choice.role, choice.role is choice.method
    assert isinstance(choice.method, Method)
    inflation = settings.inflation(overlap)
    explained = Explained.of(overlap, inflation.factor)
    found = choice.method.measure(
        Case(
            overlap, explained, inflation.factor, settings.yates and choice.textbook, settings.seed
        )
    )
    notes = [found.note]
    verdict: dict[str, Any] = {"conclusion": "There is no p-value."}
    p, permutable = found.p_value, choice.method.permutable and not found.undefined
    if found.reading and (choice.textbook or choice.sound or not (p or permutable)):
        p = large_sample_p(found.reading)
    elif permutable and not p:
        p = permutation_p(overlap, settings.seed)
    if p:
        verdict = verdict_fields(inflation.apply(p, overlap), found.reading, settings.alpha)
        if inflation.factor > 1:
            notes.append(
                f"If rows were independent, p would be {p_words(p.log10, settings.alpha)}."
            )
    pair, counted = overlap.pair, overlap.b.scores is None
    trend = choice.method.id == "trend" and not pair.y.quantity
    table = pair if counted else pair.swapped if trend else None
    companion = role.stated(feature, target) | {"name": f"{role.name} ({choice.method.name})"}
    result = TestResult(
        n=overlap.n,
        symbol=found.symbol,
        statistic=found.statistic,
        df=list(found.df),
        why=choice.why,
        note=" ".join(filter(None, notes)) or None,
        conditions=[*choice.conditions, *found.conditions],
        effect=found.effect,
        weight=weight,
        design_effect=inflation.factor if settings.dependence else None,
        contingency=contingency(
            table if table.y.name == target else table.swapped, settings.table_rows
        )
        if table
        else None,
        anova=found.anova,
        comparison=comparison(overlap, settings.table_rows)
        if main and not table and overlap.a.scores is None
        else None,
        **(role.stated(pair.x.name, pair.y.name) if main else companion),
        **verdict,
    )
    return Finding(result, overlap, explained, inflation)
