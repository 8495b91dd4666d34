"""The decisions as plain text, for `print(results)`."""

from selectreport.report import figures
from selectreport.report.lookup import most_important, reason, shortened
from selectreport.report.summary import p_heading
from selectreport.results import FLAGS, ResultsFile

MOST_LINES = 60


def decisions_text(results: ResultsFile) -> str:
    shown = most_important(results.features, MOST_LINES)
    rows = [["Feature", "Decision", "Strength", p_heading(results), "Reason"]]
    for f in shown:
        name = "".join(c if c.isprintable() else " " for c in figures.clip(f.name, 40))
        why = "; ".join([reason(f.reason), *(FLAGS[flag] for flag in f.flags)])
        rows.append(
            [name, f.decision, figures.fixed(f.strength), figures.p(f.log10_p_adjusted), why]
        )
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths, strict=True)).rstrip() for row in rows]
    cut = shortened(len(shown), len(results.features), "feature")
    return "\n".join(filter(None, [*lines, cut, *results.notices]))
