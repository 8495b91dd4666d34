"""Weight of evidence and information value, on the bins of a scorecard."""

import math
from typing import Any

import numpy as np

from selectreport.decision.explain import ending, p_clause, under
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Review, Technique
from selectreport.results import TestResult, iv_band
from selectreport.spec.model import FeatureSpec
from selectreport.stats.measurement import Statistic
from selectreport.stats.methods import Description
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair
from selectreport.stats.permutation import PValue
from selectreport.stats.scorecard import Binning, weigh
from selectreport.stats.subsets import overlaps_in, retest
from selectreport.univariate.association import Score
from selectreport.univariate.binning import bin_feature, binned_chart, binned_pair, presence_of
from selectreport.univariate.evidence import Evidence, Measure, Subject
from selectreport.univariate.findings import large_sample_p, verdict_fields
from selectreport.univariate.table_test import (
    TableTest,
    effective_rows,
    nats,
    table_test,
    weighted_table,
)
from selectreport.wording import count, number


def _tests(subject: Subject, binning: Binning, pair: Pair) -> list[tuple[TableTest, float]]:
    """Tests of tables, each with the log10 of the multiplier that its p-value needs.

    Bins that the target chose are charged for the search. Fixed bins, which find a weak trend
    sooner, take the other half of the significance level.
    """
    fixed = subject.with_missing(subject.bins.values or subject.pair) if binning.tried else pair
    found, half = table_test(subject, fixed, "information_value"), math.log10(2)
    tests = [(found, half * bool(binning.tried))] if found else []
    if binning.tried and subject.settings.null_model:
        if adjusted := table_test(subject, pair, "information_value"):
            tests.append((adjusted, half + binning.log10_choices))
    elif binning.tried and (overlap := Overlap(pair, pair.x.as_groups, pair.y.as_groups)).df:
        reading = Statistic("chi2", "G", 2 * pair.n * float(nats(pair.table)), [overlap.df])
        inflation = subject.settings.inflation(overlap)
        p = inflation.apply(large_sample_p(reading), overlap)
        searched = TableTest(overlap, reading, p, inflation.factor, "")
        tests.append((searched, half + binning.log10_choices))
    return tests


class InformationValue(Technique):
    about = Description(
        "information_value",
        "Information value",
        "Sums, over a scorecard's bins, the share of negatives minus the share of positives, times "
        "the weight of evidence, ln(share of negatives / share of positives). A bin without one "
        "of the classes gets 0.5 added to both of its counts. Unless the spec gives the bins, they "
        "are those that fit the target best, and the p-value and the chance level allow for that "
        "search.",
        "The rate of {y} is the same in every bin of {x}.",
        "The rate of {y} differs between bins of {x}.",
    )

    def measure(self, subject: Subject) -> Measure:
        context, target, column = subject.context, subject.context.target, subject.column
        declared = context.dataset.features.get(column.name) or FeatureSpec()
        weight = context.dataset.target.weight
        values = subject.pair if subject.bins.values else None
        column = column if values else presence_of(column)
        binning = bin_feature(column, declared, target, self.options.min_share, values, weight)
        pair = binned_pair(column, binning, target)
        classes = [1 - target.margin.event, target.margin.event]
        table, notes = weighted_table(subject, pair)[:, classes], list(binning.notes)
        total, woe = weigh(table)
        value = float(total)
        chance = binning.chance_df * float((1 / effective_rows(subject, pair)).sum())
        if weight is not None:
            notes.append("The shares are weighted. The counts shown are of rows.")
        if binning.tried and declared.expect:
            notes.append(f"The rate is held to be {declared.expect}, as the spec expects.")
        if lacking := int((table.min(axis=1) == 0).sum()):
            notes.append(
                f"In {count(lacking, 'bin')} without one of the classes, 0.5 is added to "
                "both counts for the weight of evidence. The counts shown are the true ones."
            )
        tests, alpha = _tests(subject, binning, pair), context.settings.alpha
        verdict: dict[str, Any] = {}
        if tests and binning.tried:
            log10_p = min(0.0, *(test.p.log10 + charge for test, charge in tests))
            verdict = verdict_fields(PValue(log10_p, "approximate"), None, alpha)
        elif tests:
            verdict = verdict_fields(tests[0][0].p, tests[0][0].reading, alpha)
        verdict["rule"] = (
            f"Pass if the information value is at least {number(self.options.threshold)}, and its "
            "p-value passes the correction."
        )
        verdict["conclusion"] = (
            f"IV = {number(value)}: {iv_band(value)} by the usual bands. An unrelated column, "
            f"binned in the same way, would score about {number(chance, 2)}."
        )
        result = TestResult(
            **self.about.stated(column.name, target.margin.name),
            **verdict,
            n=pair.n,
            symbol="IV",
            statistic=value,
            chance=chance,
            note=" ".join(notes) or None,
        )
        halves = None
        # Without `halves`, association stands in, and that allows for weights and controls.
        if context.halves and tests and not subject.settings.null_model:
            tables = context.halves.tables(None, pair.coding().x, target.codes)
            tails = [
                retest(t.overlap, overlaps_in(t.overlap, context.halves), t.design_effect)[0]
                + charge
                for t, charge in tests
            ]
            # Half the rows have twice the chance level, which must not help them over the bar.
            scores = weigh(tables[..., classes])[0] - chance
            halves = list(map(Score, scores, np.minimum(np.min(tails, axis=0), 0), strict=True))
        design_effect = max(finding.inflation.factor for finding in subject.findings)
        chart = binned_chart(context, column, binning, pair, design_effect)
        bins = [
            b.model_copy(update={"woe": w}) for b, w in zip(chart.bins, woe.tolist(), strict=True)
        ]
        chart = chart.model_copy(update={"bins": bins})
        return Measure(result, Score(value, result.log10_p, value), halves, chart)

    def review(self, selection: Selection) -> Review:
        judgements = dict(super().review(selection).judgements)
        for feature in (f for f in selection.candidates if f.name in judgements):
            value, said = feature.score(self.about.id).value, judgements[feature.name]
            if value < self.options.threshold:
                said = said._replace(passed=False, reason="low_information")
            judgements[feature.name] = said._replace(text=f"{number(value, 2)}, {iv_band(value)}")
        return Review(judgements)

    def rule(self, limit: str) -> str:
        least = self.options.threshold
        return f"Its information value must be at least {least:g}, with a p-value of {limit}."

    def explain(self, selection: Selection, feature: Evidence) -> str | None:
        value, floor = feature.score(self.about.id).value, self.options.threshold
        p, reason = (
            p_clause(selection, self.about.id, feature.name),
            selection.outcomes[feature.name].reason,
        )
        return {
            "low_information": f"Its information value, {under(value, floor)}, is under {floor:g}.",
            "not_significant": f"Its information value, {number(value)}, could be chance ({p}).",
            "significant": f"Its information value, {number(value)}, beats chance ({p})"
            + ending(feature),
        }.get(reason)

    def feature_fields(self, selection: Selection, feature: Evidence) -> dict[str, Any]:
        found = feature.measures.get(self.about.id)
        return {"chart": found.detail} if found else {}


TECHNIQUE = InformationValue
