"""The one way through: a spec and its data, to evidence, to decisions, to results."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from threadpoolctl import threadpool_limits

from selectreport import assemble, probes, together
from selectreport.data import Dataset
from selectreport.decision import flags, notices, ranking, rules, verdicts
from selectreport.errors import DataError
from selectreport.evidence import Bench, Evidence, Problem, examine, examine_probe, preview
from selectreport.hints import unused_hints
from selectreport.provenance import provenance
from selectreport.results import Data, ResultsFile
from selectreport.runner import THREADED_ROWS, Runner
from selectreport.spec import LoadedSpec
from selectreport.study import Study

MOST_PROBLEMS = 20
ASIDE_ROWS = 2_000_000
"""Fewer rows are shuffled while the features are tested; more would raise the peak memory."""


def run(loaded: LoadedSpec, dataset: Dataset, runner: Runner) -> ResultsFile:
    # BLAS on several threads adds in an order that depends on their number, and its threads spin
    # against each other on a busy machine.
    with threadpool_limits(1, "blas"):
        return _run(loaded, Study(loaded.spec, dataset, runner))


def _run(loaded: LoadedSpec, study: Study) -> ResultsFile:
    spec, dataset = study.spec, study.dataset
    summary = _in_advance(study)
    evidence, controls = _gather(loaded, study, examine), _probes(study)
    selection = _select(study, evidence)
    check = together.model_check(
        study,
        selection.candidates,
        dropped=[name for name, found in selection.outcomes.items() if found.decision == "drop"],
        leaking=dict(flags.leakage(selection, dataset.target.name)),
        select=lambda fold: _select(fold, _gather(loaded, fold, examine)).selected,
    )

    features, target = assemble.features(study, selection, check), assemble.target(study)
    dependence = assemble.dependence(study)
    policy = notices.policy(selection, dependence.effective_rows if dependence else study.rows)
    hints = [
        *(found.hint for found in evidence if found.hint),
        *unused_hints(dataset, study.bench.target),
    ]
    return ResultsFile(
        data=assemble.data(study, summary(), evidence),
        target=target,
        selected=selection.selected,
        features=features,
        probes=[assemble.probe(spec, found) for found in controls],
        policy=policy,
        notices=notices.notices(selection, policy, target, hints, study.rows),
        regression=selection.fitted.summary if selection.fitted else None,
        redundancy=selection.redundancy,
        model_check=check,
        dependence=dependence,
        methods=assemble.methods(spec, features),
        report=assemble.presentation(study),
        provenance=provenance(loaded),
        spec=loaded.public(),
    )


def plan(loaded: LoadedSpec, dataset: Dataset, runner: Runner) -> list[Evidence]:
    """Each feature's planned tests, with none of them run."""
    study = Study(loaded.spec, dataset, runner)
    return ranking.without_duplicates(_gather(loaded, study, preview), study.overrides)


def _in_advance(study: Study) -> Callable[[], Data]:
    """On a long table, hash the data and shuffle the rows while the features are tested."""
    if study.rows < THREADED_ROWS:
        return study.dataset.summary
    aside, tests = ThreadPoolExecutor(1), study.spec.tests
    if (tests.regression or tests.redundancy) and study.rows < ASIDE_ROWS:
        aside.submit(lambda: study.shuffled)
    summary = aside.submit(study.dataset.summary)
    aside.shutdown(wait=False)
    return summary.result


def _gather(
    loaded: LoadedSpec, study: Study, work: Callable[[Bench, str], Evidence | Problem]
) -> list[Evidence]:
    """Every feature's evidence, or one error with every column's fault."""
    target = study.dataset.target
    if study.spec.tests.information_value and target.type != "binary":
        message = f"information_value needs a binary target, and {target.name} is {target.type}."
        raise loaded.error([(("tests", "information_value"), f"{message} Remove it from tests.")])
    found = study.runner.map("Testing features", work, study.bench, list(study.dataset.features))
    problems = [entry for entry in found if isinstance(entry, Problem)]
    if misfits := [problem for problem in problems if problem.in_spec]:
        raise loaded.error(
            (("features", study.dataset.spec_key(name) or name, "test"), f"{name}: {message}")
            for name, message, _ in misfits
        )
    if problems:
        lines = [problem.message for problem in problems[:MOST_PROBLEMS]]
        more = [f"{len(problems) - len(lines):,} more columns have faults."]
        raise DataError("\n".join(lines + more * (len(problems) > len(lines))))
    return [entry for entry in found if isinstance(entry, Evidence)]


def _probes(study: Study) -> list[Evidence]:
    names = probes.names(study.spec.tests.probes.count if study.spec.tests.probes else 0)
    if not names:
        return []
    return study.runner.map("Testing probes", examine_probe, study.probe_bench(), names)


def _select(study: Study, evidence: list[Evidence]) -> rules.Selection:
    spec, lead = study.spec, rules.lead(study.spec)
    features = ranking.without_duplicates(evidence, study.overrides)
    candidates = [feature for feature in features if feature.association]
    said = verdicts.of_single_features(features, spec)
    if fitted := together.regression(study, candidates):
        said["regression"] = verdicts.of_regression(fitted, spec, len(candidates))

    own = said.get(lead or "association", {})
    ranked = ranking.ranked(
        features,
        spec.decision.rank_by,
        log10_p={name: v.log10_p for name, v in own.items() if v.log10_p is not None},
        tests={f.name: test for f in candidates if (test := rules.test_of(f, lead, fitted))},
    )
    passing = rules.with_overrides(rules.passing(ranked, spec, said, fitted), study.overrides)
    if redundancy := together.redundancy(study, ranked[: len(candidates)], passing):
        said["redundancy"] = verdicts.of_redundancy(redundancy, candidates)
    frequency = {}
    if spec.tests.stability:
        others = [said[by] for by in spec.deciders if by in said and by != "association"]
        placeless = {name for found in others for name, v in found.items() if not v.passed}
        placeless |= {name for name, wish in study.overrides.items() if wish == "drop"}
        frequency = verdicts.selection_frequency(candidates, spec.decision, placeless)
        said["stability"] = verdicts.of_stability(frequency, spec.tests.stability.threshold)
    return rules.Selection(spec, ranked, said, fitted, redundancy, frequency, study.overrides)
