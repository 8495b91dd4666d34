"""The tables that list features: decisions, flags, overrides, changes and verdicts."""

from collections.abc import Sequence

from selectreport.report import figures
from selectreport.report.lookup import FLAGS, TECHNIQUES, find_test, reason, shortened, shortlist
from selectreport.report.summary import ChangeGroup, Concern, Line, p_heading, rank_heading
from selectreport.report.table import Row, Table
from selectreport.results import Feature, ResultsFile, Technique

MARKS = {True: "✓", False: "✗", None: figures.ABSENT}
WHOLE = 10_000
"""A label width that cuts nothing."""


def decision_widths(results: ResultsFile, lines: Sequence[Line]) -> list[float]:
    """The decision table has its own markup, for sorting; it is only measured here."""
    extra = list(filter(None, [rank_heading(results.policy.rank_by)]))
    heads = ["#", "Feature", "Type", "Test", *extra, "Strength (95% CI)", p_heading(results)]
    rows = []
    for line in lines:
        f = line.feature
        cells = [figures.clip(f.name, 50), f.type, line.test, *[line.ranked_on] * len(extra)]
        cells += [figures.unbroken(line.strength), figures.p(f.log10_p_adjusted), ""]
        why = max([reason(f.reason), *(f"▲  {FLAGS[flag]}" for flag in f.flags)], key=len)
        rows.append(Row(str(f.rank), [*cells, why]))
    return Table("decisions", [*heads, "Decision", "Reason"], rows).widths


def _in_words(kind: str, heads: Sequence[str], rows: Sequence[Row], caption: str) -> Table:
    return Table(kind, heads, rows, caption, words=heads, label_width=WHOLE)


def flag_table(concerns: Sequence[Concern], most: int) -> Table:
    rows = [
        Row(c.feature.name, [f"▲ {FLAGS[c.flag]}", c.text], link=c.feature.rank)
        for c in concerns[:most]
    ]
    caption = shortened(most, len(concerns), "flag", "the most serious first")
    return _in_words("flags", ["Feature", "Flag", "Grounds"], rows, caption)


def override_table(overridden: Sequence[Feature], most: int) -> Table:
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


def untested_table(untested: Sequence[Feature], most: int) -> Table:
    rows = [Row(f.name, [figures.decision(f.decision), f.explanation]) for f in untested[:most]]
    caption = shortened(most, len(untested), "feature", "the first")
    return _in_words("untested", ["Feature", "Decision", "Why"], rows, caption)


def change_table(group: ChangeGroup) -> Table:
    rows = [Row(c.subject, [c.before, c.after, c.why or figures.ABSENT]) for c in group.rows]
    caption = shortened(len(rows), len(rows) + group.omitted, "change", "the first")
    heads = [group.subject, "Before", "After", "Why"]
    return _in_words("changes", heads, rows, caption).without_empty_columns()


def verdict_matrix(results: ResultsFile, most: int) -> Table:
    """What each technique said of each feature."""
    judged = [feature for feature in results.features if feature.verdicts]
    techniques, rows = results.policy.techniques, []
    for feature in shortlist(judged, most):
        cells = [_verdict(feature, code) for code in techniques]
        passed = [TECHNIQUES[code] for code, said in feature.verdicts.items() if said.passed]
        passed += ["Decision"] * (feature.decision == "keep")
        cells.append(figures.decision(feature.decision))
        rows.append(Row(feature.name, cells, link=feature.rank, marked=passed))
    heads = ["Feature", *(TECHNIQUES[code] for code in techniques), "Decision"]
    caption = shortened(len(rows), len(judged), "feature")
    return Table("matrix", heads, rows, caption, words=heads, label_width=26)


def _verdict(feature: Feature, code: Technique) -> str:
    if not (verdict := feature.verdicts.get(code)):
        return figures.ABSENT
    text = figures.clip(verdict.text, 20)
    if verdict.log10_p_adjusted is not None:
        text = figures.p(verdict.log10_p_adjusted)
    elif code == "information_value" and (test := find_test(feature, code)):
        text = figures.fixed(test.statistic, 3)
    return f"{MARKS[verdict.passed]}\N{NO-BREAK SPACE}{text}"


def variance_table(results: ResultsFile, most: int) -> Table:
    """Failures first, then the features that are nearest to constant."""
    checked = [(f, said) for f in results.features if (said := f.verdicts.get("variance"))]
    checked.sort(key=lambda entry: (bool(entry[1].passed), -(entry[0].profile.top_share or 0)))
    rows = []
    for feature, _ in checked[:most]:
        profile = feature.profile
        cells = [f"{profile.distinct:,}", figures.rate(profile.top_share)]
        cells += [figures.significant(profile.variance), _verdict(feature, "variance")]
        rows.append(Row(feature.name, cells, link=feature.rank))
    heads = ["Feature", "Distinct values", "Share of the commonest", "Variance", "Conclusion"]
    failed = sum(not said.passed for _, said in checked)
    caption = f"{failed:,} of {len(checked):,} did not pass. " if failed else "All passed. "
    caption += shortened(most, len(checked), "feature", "failures, then the nearest to constant")
    return Table("variances", heads, rows, caption, words=["Conclusion"], fills=False)


def probe_table(results: ResultsFile, most: int) -> Table:
    rows = []
    for probe in results.probes[:most]:
        names = (figures.brief(test.name) for test in probe.tests if test.test == probe.test)
        cells = [next(names, figures.ABSENT), figures.strength(probe)]
        cells += [figures.p_value(probe.p_value), figures.fixed(probe.mutual_information, 4)]
        rows.append(Row(probe.name, cells))
    heads = ["Probe", "Test", "Strength (95% CI)", "Raw p", "MI (nats)"]
    caption = shortened(most, len(results.probes), "probe", "the first")
    return Table("probes", heads, rows, caption, ["Test"], fills=False).without_empty_columns()
