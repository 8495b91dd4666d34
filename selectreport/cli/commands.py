"""The command. The numerical libraries load only once a command needs them."""

import gc
import json
import os
import re
import sys
import traceback
from contextlib import nullcontext, suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any
lazy from shlex import quote

import typer
from typer import Argument, Option

from selectreport import __version__
from selectreport.cli import terminal
from selectreport.cli.process import GateExit, force_status, forgiving, reuse_memory, spare_pandas
from selectreport.errors import SelectReportError, SetupError, SpecError
lazy from selectreport import pipeline
lazy from selectreport.api import Results, analyze, load_results
lazy from selectreport.cli.gate import failures
lazy from selectreport.cli.scaffold import write_spec
lazy from selectreport.data import load_inputs
lazy from selectreport.execution.cluster import connected
lazy from selectreport.execution.context import Context
lazy from selectreport.execution.pool import Pool
lazy from selectreport.report import changes_markdown, check_outputs
lazy from selectreport.report.pdf import printing_aside
lazy from selectreport.results import ResultsFile
lazy from selectreport.spec import spec_schema

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

OneSpec = Annotated[Path, Argument(metavar="SPEC", help="A YAML spec.")]
Data = Annotated[
    str | None, Option(metavar="PATH", help="Read this file, glob or folder, not the spec's data.")
]
Against = Annotated[Path | None, Option(metavar="OLD.json", help="Results to compare with.")]
Jobs = Annotated[int | None, Option(min=1, metavar="N", help="Cores to use. Default: all.")]
Cluster = Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run on.")]
Quiet = Annotated[bool, Option("--quiet", "-q", help="Print only errors and failures.")]


class Style(StrEnum):
    text = "text"
    md = "md"


def _version(wanted: bool) -> None:
    if wanted:
        print(f"selectreport {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    context: typer.Context,
    version: Annotated[
        bool, Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
    quiet: Quiet = False,
) -> None:
    """Feature selection reports that a model reviewer can sign, from a YAML spec.

    Exit status: 0 done; 1 check or diff found something; 2 bad spec, data or usage; 3 the
    environment failed, or selectreport crashed.
    """
    # NumPy reads this variable too, and fails to load if it is not a number.
    if not re.fullmatch(r"\d{1,10}", os.environ.get("SOURCE_DATE_EPOCH", "0")):
        raise SetupError("Set SOURCE_DATE_EPOCH to whole seconds since 1970, or unset it.")
    if quiet:
        context.default_map = {name: {"quiet": True} for name in ("build", "check", "init", "diff")}


def _analyze(specs: list[Path], cluster: str | None, quiet: bool, **options: Any) -> list[Results]:
    spare_pandas()
    connection = connected(cluster) if cluster else nullcontext()
    with connection as client, terminal.progress(quiet) as progress:
        return [analyze(spec, client=client, progress=progress, **options) for spec in specs]


def _check_destinations(specs: list[Path], out: Path, formats: str | None) -> None:
    """Refuse before any work is done."""
    if formats is not None:
        check_outputs(out, "report", [name.strip().lower() for name in formats.split(",")])
    if not out.is_dir() and (out.exists() or out.suffix in (".html", ".pdf", ".json")):
        raise SpecError(f"--out names a folder, and {out} is a file's name. Choose another.")
    seen: dict[str, Path] = {}
    for spec in specs:
        if (name := spec.stem.casefold()) in seen:
            raise SpecError(
                f"{seen[name]} and {spec} would both write {out / spec.stem}.*. Rename one, or "
                "build them with different --out folders."
            )
        seen[name] = spec


@app.command()
def build(
    specs: Annotated[list[Path], Argument(metavar="SPEC...", help="One or more YAML specs.")],
    out: Annotated[Path, Option(metavar="DIR", help="The folder for the reports.")] = Path(
        "reports"
    ),
    formats: Annotated[
        str | None, Option("--format", metavar="LIST", help="Any of html,pdf,json,md,csv.")
    ] = None,
    data: Data = None,
    against: Against = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    quiet: Quiet = False,
) -> None:
    """Write each spec's reports, and print the decisions."""

    _check_destinations(specs, out, formats)
    if against and specs[1:]:
        raise SpecError("--against compares one spec with its old results. Build them one by one.")
    with printing_aside() if jobs != 1 and "pdf" in (formats or "pdf") else nullcontext():
        done = _analyze(specs, cluster, quiet, data=data, against=against, jobs=jobs)
        _write(done, out, formats, quiet)


def _write(done: list[Results], out: Path, formats: str | None, quiet: bool) -> None:
    inputs = tuple(path for results in done for path in results._inputs)
    failures = []
    for results in done:
        results._inputs = inputs  # No report may replace a file that any of the specs reads.
        if not quiet:
            terminal.decisions(results)
        try:
            with terminal.progress(quiet, "Writing the reports"):
                paths = results.write(out, formats)
        except SetupError as error:
            failures.append(str(error))
        else:
            terminal.say(*(f"Wrote {path}" for path in paths if not quiet))
    if failures:
        raise SetupError("\n".join(failures))


@app.command()
def init(
    data: Annotated[Path, Argument(metavar="DATA", help="A data file, glob or folder.")],
    target: Annotated[str, Option(metavar="COLUMN", help="The column to predict.")],
    out: Annotated[
        Path | None, Option(metavar="SPEC", help="Default: the data's name, with .yaml.")
    ] = None,
    quiet: Quiet = False,
) -> None:
    """Write a commented first spec. It never overwrites a file."""
    with terminal.progress(quiet, "Reading the data"):
        path = write_spec(data, target, out)
    if not quiet:
        terminal.say(
            f"Wrote {path}", f"Check its types, then run: selectreport build {quote(str(path))}"
        )


@app.command()
def plan(spec: OneSpec, data: Data = None, jobs: Jobs = None) -> None:
    """Show each feature's test and why, without running any."""
    with terminal.progress(False, "Reading the data") as progress:
        loaded, dataset = load_inputs(spec, data)
        features, dataset, detected = pipeline.plan(Context(loaded, dataset, Pool(jobs, progress)))
    terminal.plan(loaded.spec, dataset, features)
    terminal.say(*(f"Allows for: {found.evidence}" for found in detected))


@app.command()
def check(
    spec: OneSpec,
    against: Against = None,
    data: Data = None,
    jobs: Jobs = None,
    cluster: Cluster = None,
    quiet: Quiet = False,
) -> None:
    """Fail on an unsettled flag, or on changed decisions. Writes nothing."""
    (results,) = _analyze([spec], cluster, quiet, data=data, against=against, jobs=jobs)
    notes = results.changes.notes if results.changes else []
    if found := failures(results):
        terminal.say(f"{spec} fails the check:", *found, *notes)
        raise GateExit
    if not quiet:
        same = f", and the decisions are those of {against}" if against else ""
        terminal.say(f"{spec} passes: no unsettled flag blocks it{same}.", *results.notices, *notes)


@app.command()
def diff(
    old: Annotated[Path, Argument(metavar="OLD.json", help="The earlier results.")],
    new: Annotated[Path, Argument(metavar="NEW.json", help="The later results.")],
    style: Annotated[Style, Option("--format", help="md is for a pull request.")] = Style.text,
    quiet: Quiet = False,
) -> None:
    """Show what changed: decisions, evidence, settings, data."""
    changes = load_results(new).changes_since(old)
    if style == "md" and not quiet:
        print(changes_markdown(changes))
    elif not quiet:
        terminal.changes(changes)
    if any(rows for key, rows in changes if key != "notes"):
        raise GateExit


@app.command()
def schema(
    results: Annotated[bool, Option("--results", help="The results file's schema.")] = False,
) -> None:
    """Print the spec's JSON Schema, for editors."""
    print(json.dumps(ResultsFile.model_json_schema() if results else spec_schema(), indent=2))


def main() -> None:
    # A run makes many small records and almost no cycles, so collecting them only costs time.
    gc.set_threshold(1_000_000, 50, 50)
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Arrow's allocator would reserve a gigabyte at once, which counts against `ulimit`.
    os.environ.setdefault("MIMALLOC_ARENA_RESERVE", "64MiB")
    # Workers would otherwise import the user's own select.py or random.py from this folder.
    os.environ["PYTHONSAFEPATH"] = "1"
    reuse_memory()
    sys.stdout, sys.stderr = forgiving(sys.stdout), forgiving(sys.stderr)
    status = SetupError.exit_status
    force_status(status)
    with suppress(OSError, MemoryError):  # Even the message may fail.
        status = _run()
    gc.freeze()
    force_status(status)
    sys.exit(status)


def _run() -> int:
    try:
        app(prog_name="selectreport")
    except GateExit:
        return 1
    except SystemExit as stop:
        # Typer, too, ends with 1 after some errors.
        if isinstance(stop.code, int) and stop.code != 1:
            return stop.code
        terminal.complain(f"The run was cut short: {stop.__context__ or stop!r}")
    except KeyboardInterrupt:
        return 130
    except SelectReportError as error:
        terminal.complain(str(error))
        return error.exit_status
    except MemoryError:
        terminal.complain("Out of memory. Use fewer --jobs, or convert the data to Parquet.")
    except BaseException:
        traceback.print_exc()
        terminal.complain("selectreport crashed. If memory and disk are not short, report this.")
    return SetupError.exit_status
