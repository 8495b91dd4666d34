"""The one way through: a spec and its data, to evidence, to decisions, to results."""

from collections.abc import Callable
from multiprocessing.pool import ThreadPool

from threadpoolctl import threadpool_limits

from selectreport.data import Dataset
from selectreport.decision import assemble, notices
from selectreport.decision.declared import check_declared
from selectreport.decision.dependent_rows import select_allowing
from selectreport.decision.follow_up import follow_up
from selectreport.decision.selection import without_duplicates
from selectreport.execution.context import Context
from selectreport.execution.pool import THREADED_ROWS
from selectreport.multivariate.structure import find_structure
from selectreport.results import Data, Detected, ResultsFile
from selectreport.results.provenance import provenance
from selectreport.techniques import techniques_of
from selectreport.univariate.evidence import Evidence, preview

BACKGROUND_ROWS = 2_000_000
"""Fewer rows are shuffled while the features are tested; more would raise the peak memory."""


def run(context: Context) -> ResultsFile:
    # BLAS on several threads adds in an order that depends on their number, which would change the
    # last digits of the results.
    with threadpool_limits(1, "blas"):
        return _run(context, _in_advance(context))


def _run(context: Context, summary: Callable[[], Data]) -> ResultsFile:
    spec, loaded, techniques = context.spec, context.loaded, techniques_of(context)
    check_declared(context)
    selection, detected, changed, signs = select_allowing(context, techniques)
    selection, context = selection.reviewed_by(techniques), selection.context
    target = assemble.target(context)
    after = follow_up(selection, target)
    features = assemble.features(selection, [*signs, *after.signs], after.fields)
    dependence = assemble.dependence(context, detected, changed)
    policy = notices.policy(selection)
    return ResultsFile(
        data=assemble.data(context, summary(), selection.features),
        target=target,
        selected=selection.selected,
        features=features,
        policy=policy,
        notices=[
            *notices.notices(selection, policy, target, detected, context.rows),
            *after.notices,
        ],
        validation=after.validation,
        dependence=dependence,
        methods=assemble.methods(selection, features),
        report=assemble.presentation(context),
        provenance=provenance(loaded.name, loaded.files, loaded.public(), spec.report.date),
        spec=loaded.public(),
        **{k: v for t in techniques.values() for k, v in t.run_fields(selection).items()},
    )


def plan(context: Context) -> tuple[list[Evidence], Dataset, list[Detected]]:
    """Each feature's planned tests, with none of them run, and any dependence between rows."""
    techniques_of(context)
    check_declared(context)
    evidence = without_duplicates(context.gather(preview, {}), context.overrides)
    dataset, detected = find_structure(context, evidence)
    return [feature for feature in evidence if feature.name in dataset.features], dataset, detected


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
