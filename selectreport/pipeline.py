"""The one way through: a spec and its data, to evidence, to decisions, to results."""

from collections.abc import Callable
from multiprocessing.pool import ThreadPool

from threadpoolctl import threadpool_limits

from selectreport.decision import assemble, notices
from selectreport.decision.selection import Rule, gather_evidence, select, without_duplicates
from selectreport.execution.context import Context
from selectreport.execution.pool import THREADED_ROWS
from selectreport.results import Data, ResultsFile
from selectreport.results.provenance import provenance
from selectreport.techniques import techniques_of
from selectreport.univariate.evidence import Evidence, preview
from selectreport.univariate.hints import unused_hints

BACKGROUND_ROWS = 2_000_000
"""Fewer rows are shuffled while the features are tested; more would raise the peak memory."""


def run(context: Context) -> ResultsFile:
    # BLAS on several threads adds in an order that depends on their number, which would change the
    # last digits of the results.
    with threadpool_limits(1, "blas"):
        return _run(context, _in_advance(context))


def _run(context: Context, summary: Callable[[], Data]) -> ResultsFile:
    spec, loaded, techniques = context.spec, context.loaded, techniques_of(context)
    evidence = gather_evidence(context, techniques)
    selection = select(context, evidence, Rule.of(spec, techniques)).reviewed_by(techniques)
    features, target = assemble.features(selection), assemble.target(context)
    dependence = assemble.dependence(context)
    policy = notices.policy(selection, dependence.effective_rows if dependence else context.rows)
    hints = [found.hint for found in evidence if found.hint]
    hints += unused_hints(context.dataset, context.shared.target)
    return ResultsFile(
        data=assemble.data(context, summary(), evidence),
        target=target,
        selected=selection.selected,
        features=features,
        policy=policy,
        notices=notices.notices(selection, policy, target, hints, context.rows),
        dependence=dependence,
        methods=assemble.methods(selection, features),
        report=assemble.presentation(context),
        provenance=provenance(loaded.name, loaded.files, loaded.public(), spec.report.date),
        spec=loaded.public(),
        **{k: v for t in techniques.values() for k, v in t.run_fields(selection).items()},
    )


def plan(context: Context) -> list[Evidence]:
    """Each feature's planned tests, with none of them run."""
    techniques_of(context)
    return without_duplicates(context.gather(preview, {}), context.overrides)


def _in_advance(context: Context) -> Callable[[], Data]:
    """On a long table, hash the data and shuffle the rows while the features are tested."""
    if context.rows < THREADED_ROWS:
        return context.dataset.summary
    background = ThreadPool(1)
    if context.rows < BACKGROUND_ROWS:
        background.apply_async(lambda: context.shuffled)
    summary = background.apply_async(context.dataset.summary)
    background.close()
    return summary.get
