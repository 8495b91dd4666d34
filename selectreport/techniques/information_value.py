"""Weight of evidence and information value, on the chart's bins."""

from typing import Any

import numpy as np

from selectreport.decision.explain import ending, p_clause, under
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Review, Technique
from selectreport.results import TestResult, iv_band
from selectreport.stats.column import Floats
from selectreport.stats.methods import Description
from selectreport.stats.subsets import overlaps_in, retest
from selectreport.univariate.association import Score
from selectreport.univariate.evidence import Evidence, Measure, Subject
from selectreport.univariate.findings import verdict_fields
from selectreport.univariate.table_test import table_test
from selectreport.wording import count, number

SMOOTHING = 0.5


def _weigh(tables: np.ndarray) -> tuple[Floats, Floats]:
    """The information value and each bin's weight of evidence, from negatives and positives."""
    lacking = tables.min(axis=-1, keepdims=True) == 0
    shares = (tables + SMOOTHING * lacking) / np.maximum(tables.sum(axis=-2, keepdims=True), 1)
    woe = np.log(shares[..., 0] / shares[..., 1])
    return ((shares[..., 0] - shares[..., 1]) * woe).sum(axis=-1), woe


class InformationValue(Technique):
    about = Description(
        "information_value",
        "Information value",
        "Sums, over the chart's bins, the share of negatives minus the share of positives, times "
        "the weight of evidence, ln(share of negatives / share of positives). A bin without one "
        "of the classes gets 0.5 added to both of its counts. The p-value is that of the table "
        "of bins.",
        "The rate of {y} is the same in every bin of {x}.",
        "The rate of {y} differs between bins of {x}.",
    )

    def measure(self, subject: Subject) -> Measure:
        bins, context = subject.bins, subject.context
        classes = [1 - bins.target.event, bins.target.event]
        table = bins.table[:, classes]
        total, woe = _weigh(table)
        value, note = float(total), None
        chance = (len(table) - 1) * float((1 / table.sum(axis=0)).sum())
        if lacking := int((table.min(axis=1) == 0).sum()):
            note = (
                f"In {count(lacking, 'bin')} without one of the classes, {SMOOTHING} is added to "
                "both counts for the weight of evidence. The counts shown are the true ones."
            )
        found = table_test(
            subject, subject.with_missing(bins.values or subject.pair), self.about.id
        )
        verdict = verdict_fields(found.p, found.reading, context.settings.alpha) if found else {}
        verdict["rule"] = (
            f"Pass if the information value is at least {number(self.options.threshold)}, and its "
            "p-value passes the correction."
        )
        verdict["conclusion"] = (
            f"IV = {number(value)}: {iv_band(value)} by the usual bands. An unrelated column with "
            f"these bins would score about {number(chance, 2)}."
        )
        result = TestResult(
            **self.about.stated(subject.column.name, bins.target.name),
            **verdict,
            n=bins.target.n,
            symbol="IV",
            statistic=value,
            chance=chance,
            note=note,
        )
        halves = None
        if context.halves and found:
            tables = context.halves.tables(None, bins.of_rows(), context.target.codes)
            tails, _ = retest(
                found.overlap, overlaps_in(found.overlap, context.halves), found.design_effect
            )
            # Half the rows have twice the chance level, which must not help them over the bar.
            halves = list(map(Score, _weigh(tables[..., classes])[0] - chance, tails))
        return Measure(result, Score(value, result.log10_p, value), halves, woe.tolist())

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
        if not feature.chart:
            return {}
        weights = zip(feature.chart.bins, feature.measures[self.about.id].detail, strict=True)
        bins = [bin.model_copy(update={"woe": woe}) for bin, woe in weights]
        return {"chart": feature.chart.model_copy(update={"bins": bins})}


TECHNIQUE = InformationValue
