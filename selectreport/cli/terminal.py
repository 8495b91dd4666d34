"""What the command prints. Users' text is never read as markup or as control codes."""

import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

lazy import typer
lazy from rich import progress as bars
lazy from rich.cells import cell_len
lazy from rich.console import Console

from selectreport.wording import count, p_text, series
lazy from selectreport.cli.gate import question_lines
lazy from selectreport.data import Dataset
lazy from selectreport.execution.pool import Progress
lazy from selectreport.report.lookup import most_important
lazy from selectreport.report.summary import change_groups, p_heading
lazy from selectreport.results import Changes, ResultsFile
lazy from selectreport.results.questions import open_questions, readiness
lazy from selectreport.spec import Spec
lazy from selectreport.univariate.evidence import Evidence

MOST_ROWS, WIDEST_NAME, MOST_QUESTIONS = 40, 40, 10
COLOURS = {"keep": "green", "drop": "bright_black", "held back": "yellow"}
_CONTROLS = [*range(0x20), *range(0x7F, 0xA0), *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
_ESCAPES = {code: ascii(chr(code))[1:-1] for code in _CONTROLS}


def _inert(text: str) -> str:
    return text.translate(_ESCAPES)


def say(*lines: str) -> None:
    for line in lines:
        print(_inert(line))


def complain(message: str) -> None:
    print("Error:", "\n".join(map(_inert, message.split("\n"))), file=sys.stderr)


@contextmanager
def progress(quiet: bool, first: str = "Starting") -> Iterator[Progress | None]:
    """A bar on a terminal's standard error, which goes away when the work is done."""
    if quiet or not sys.stderr.isatty():
        yield None
        return
    columns = (
        bars.SpinnerColumn(),
        "{task.description}",
        bars.BarColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        task = bar.add_task(first, total=None)
        yield lambda step, done, total: bar.update(
            task, description=step, completed=done, total=total + 1e-9
        )


def _table(head: Sequence[str], rows: Sequence[Sequence[str]], right: Sequence[int] = ()) -> None:
    """Aligned columns, one line for each row, so that the output can be searched."""
    cells = [[_inert(cell) for cell in row] for row in (head, *rows)]
    widths = [min(max(map(cell_len, column)), WIDEST_NAME) for column in zip(*cells, strict=True)]
    for number, row in enumerate(cells):
        padded = []
        for index, (cell, width) in enumerate(zip(row, widths, strict=True)):
            gap = " " * (width - cell_len(cell))
            colour = COLOURS.get(cell) if head[index] == "Decision" else None
            cell = typer.style(cell, fg=colour, bold=not number or None) if cell else cell
            padded.append(gap + cell if index in right else cell + gap)
        typer.echo("  ".join(padded).rstrip())


def decisions(results: ResultsFile) -> None:
    shown = most_important(results.features, MOST_ROWS)
    rows = [
        [
            str(f.rank),
            f.name,
            f.found_by or "",
            "" if f.strength is None else f"{f.strength:.3f}",
            "" if f.log10_p_adjusted is None else p_text(f.log10_p_adjusted),
            "held back" if f.reason == "leakage" else f.decision,
            ", ".join([f.reason, *(f"! {flag}" for flag in f.flags)]),
        ]
        for f in shown
    ]
    total, used = count(len(results.features), "feature"), count(results.data.rows_used, "row")
    kept = f"{len(results.selected):,} of {total} kept"
    say(f"{results.provenance.spec_name}: {kept} for {results.target.name}, on {used}.", "")
    head = ["#", "Feature", "Test", "Strength", p_heading(results), "Decision", "Reason"]
    _table(head, rows, right=(0, 3, 4))
    if rest := len(results.features) - len(shown):
        say(f"The reports list {count(rest, 'more feature')}.")
    if skipped := [column.name for column in results.data.not_considered]:
        say(f"Not considered: {series(skipped)}.")
    say("", *(f"Note: {notice}" for notice in results.notices))
    questions = open_questions(results)
    say(readiness(questions), *question_lines(questions[:MOST_QUESTIONS]))
    if questions[MOST_QUESTIONS:]:
        say("  `selectreport check` lists them all.")


def plan(spec: Spec, dataset: Dataset, features: Sequence[Evidence]) -> None:
    target, rows = dataset.target, []
    say(
        f"Target {target.name}: {target.family} ({target.reason}); {len(target.values):,} rows.", ""
    )
    for feature in features:
        steps = feature.planned if spec.tests.associates else []
        if screen := feature.screen:
            steps = [(f"({screen.reason})", screen.explanation), *steps]
        for index, step in enumerate(steps or [("", "The spec lists no test of association.")]):
            rows.append([*(("", "") if index else (feature.name, feature.type)), *step])
    _table(["Feature", "Type", "Test", "Why"], rows)
    skipped = dataset.roles.not_considered
    say("", *(f"Not considered: {name} ({why})" for name, why in list(skipped.items())[:MOST_ROWS]))
    if len(skipped) > MOST_ROWS:
        say(f"Not considered: {count(len(skipped) - MOST_ROWS, 'more column')}")
    say(f"Runs: {', '.join(spec.tests.listed)}.", f"Decides: {', '.join(spec.deciders) or 'none'}.")


def changes(found: Changes) -> None:
    groups = change_groups(found)
    if not (found.flipped or found.added or found.removed):
        say("No decision changed." if groups else "No differences.")
    for group in groups:
        say(f"{group.title}:")
        for row in group.rows:
            say(
                f"  {row.subject}: {row.before} -> {row.after}", *[f"    {row.why}"] * bool(row.why)
            )
        if group.omitted:
            say(f"  and {group.omitted:,} more")
    for note in found.notes:
        say(note)
