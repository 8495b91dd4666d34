"""Weight of evidence and information value, on the chart's bins."""

from typing import Any

import numpy as np

from selectreport.decision.explain import under
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Judgement, Review, Technique
from selectreport.results import TestResult, iv_band
from selectreport.stats.column import Floats
from selectreport.stats.methods import Description
from selectreport.univariate.association import Score
from selectreport.univariate.evidence import Evidence, Measure, Subject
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
        "of the classes gets 0.5 added to both of its counts.",
    )
    failure = "low_information"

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
        result = TestResult(
            **self.about.stated(),
            n=bins.target.n,
            symbol="IV",
            statistic=value,
            chance=chance,
            rule=f"Pass if the information value is at least {number(self.options.threshold)}.",
            conclusion=(
                f"IV = {number(value)}: {iv_band(value)} by the usual bands. An unrelated "
                f"column with these bins would score about {number(chance, 2)}."
            ),
            note=note,
        )
        halves = None
        if context.halves:
            tables = context.halves.tables(None, bins.of_rows(), context.target.codes)
            # Half the rows have twice the chance level, which must not help them over the bar.
            halves = list(map(Score, _weigh(tables[..., classes])[0] - chance))
        return Measure(result, Score(value), halves=halves, detail=woe.tolist())

    def review(self, selection: Selection) -> Review:
        values = {f.name: f.score(self.about.id).value for f in selection.candidates}
        floor = self.options.threshold
        return Review(
            {n: Judgement(v >= floor, f"{number(v, 2)}, {iv_band(v)}") for n, v in values.items()}
        )

    def rule(self, limit: str) -> str:
        return f"Its information value must be at least {self.options.threshold:g}."

    def explain(self, selection: Selection, feature: Evidence) -> str:
        value, floor = feature.score(self.about.id).value, self.options.threshold
        return f"Its information value, {under(value, floor)}, is under {floor:g}."

    def feature_fields(self, selection: Selection, feature: Evidence) -> dict[str, Any]:
        if not feature.chart:
            return {}
        weights = zip(feature.chart.bins, feature.measures[self.about.id].detail, strict=True)
        bins = [bin.model_copy(update={"woe": woe}) for bin, woe in weights]
        return {"chart": feature.chart.model_copy(update={"bins": bins})}


TECHNIQUE = InformationValue
