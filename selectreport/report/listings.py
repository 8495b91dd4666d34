"""The tables that list features: decisions, flags, overrides, changes and verdicts."""

from collections.abc import Mapping, Sequence

from selectreport.report import figures
from selectreport.report.coverage import left_out, notable
from selectreport.report.deciding import deciding_columns
from selectreport.report.lookup import find_test, fitted_twin, reason, shortened
from selectreport.report.summary import ChangeGroup, Concern, Line, p_heading
from selectreport.report.table import MARKS, Row, TextTable
from selectreport.report.techniques import PARTS
from selectreport.results import FLAGS, Feature, ResultsFile, technique_label

WHOLE = 10_000
"""A label width that cuts nothing."""
SHORT_VERDICT = 8
"""Up to so many letters stay on one line."""
FLAG_AGAINST = {"stability": "unstable", "regression": "reversed"}
"""The flag that takes the tick from a technique's verdict."""


def decision_widths(results: ResultsFile, lines: Sequence[Line]) -> list[float]:
    """The decision table has its own markup, for sorting; it is only measured here."""
    extra = deciding_columns(results).values()
    heads = ["#", "Feature", "Type", "Test", *extra, "Strength (95% CI)", p_heading(results)]
    rows = []
    for line in lines:
        f = line.feature
        cells = [figures.clip(f.name, 50), f.type, line.test, *(c.text for c in line.deciding)]
        cells += [figures.unbroken(line.strength), figures.p(f.log10_p_adjusted), ""]
        why = max([reason(f.reason), *(f"▲  {FLAGS[flag]}" for flag in f.flags)], key=len)
        rows.append(Row(str(f.rank), [*cells, why]))
    return TextTable("decisions", [*heads, "Decision", "Reason"], rows).widths


def _in_words(kind: str, heads: Sequence[str], rows: Sequence[Row], caption: str) -> TextTable:
    return TextTable(kind, heads, rows, caption, words=heads, label_width=WHOLE)


def flag_table(concerns: Sequence[Concern], most: int) -> TextTable:
    rows = [
        Row(c.feature.name, [f"▲ {FLAGS[c.flag]}", c.text], link=c.feature.rank)
        for c in concerns[:most]
    ]
    caption = shortened(most, len(concerns), "flag", "the most serious first")
    return _in_words("flags", ["Feature", "Flag", "Grounds"], rows, caption)


def override_table(overridden: Sequence[Feature], most: int) -> TextTable:
    rows = []
    for feature in overridden[:most]:
        if made := feature.override:
            alone = f"{made.automatic_decision.capitalize()}: "
            alone += reason(made.automatic_reason).lower()
            settles = ", ".join(dict.fromkeys(FLAGS[a.flag].lower() for a in feature.alerts))
            cells = [alone, figures.decision(feature.decision), settles or figures.ABSENT]
            rows.append(Row(feature.name, [*cells, made.reason], link=feature.rank))
    heads = ["Feature", "Tests alone", "Decision", "Settles", "Reason given in the spec"]
    caption = shortened(most, len(overridden), "override", "the highest ranked")
    return _in_words("overrides", heads, rows, caption).without_empty_columns()


def change_table(group: ChangeGroup) -> TextTable:
    rows = [Row(c.subject, [c.before, c.after, c.why or figures.ABSENT]) for c in group.rows]
    caption = shortened(len(rows), len(rows) + group.omitted, "change", "the first")
    heads = [group.subject, "Before", "After", "Why"]
    return _in_words("changes", heads, rows, caption).without_empty_columns()


def verdict_matrix(results: ResultsFile, limits: Mapping[str, int]) -> TextTable:
    """What each technique said of each feature."""
    judged = [feature for feature in results.features if feature.verdicts]
    techniques, rows = results.policy.techniques, []
    shown = notable(judged, limits)
    for feature in shown:
        cells = [verdict_cell(feature, code, results) for code in techniques]
        passed = [technique_label(code) for code, said in feature.verdicts.items() if said.passed]
        passed += ["Decision"] * (feature.decision == "keep")
        cells.append(figures.decision(feature.decision))
        rows.append(Row(feature.name, cells, link=feature.rank, marked=passed))
    heads = ["Feature", *(technique_label(code) for code in techniques), "Decision"]
    caption = left_out(shown, judged)
    return TextTable("matrix", heads, rows, caption, words=heads, label_width=26)


def verdict_cell(feature: Feature, code: str, results: ResultsFile) -> str:
    if not (verdict := feature.verdicts.get(code)):
        return figures.ABSENT
    text = figures.clip(verdict.text, 20)
    text = figures.unbroken(text) if len(text) <= SHORT_VERDICT else text
    if (style := getattr(PARTS.get(code), "figure", None)) and (test := find_test(feature, code)):
        text = style(test.statistic)
    elif verdict.log10_p_adjusted is not None:
        text = figures.p(verdict.log10_p_adjusted)
    mark, flag = MARKS[verdict.passed], FLAG_AGAINST.get(code)
    if verdict.passed and any(alert.flag == flag for alert in feature.alerts):
        mark, text = "▲", f"{text}, {flag}"
    elif code == "regression" and verdict.passed is False and fitted_twin(feature, results):
        text += ", twin"
    return f"{mark}\N{NO-BREAK SPACE}{text}"
