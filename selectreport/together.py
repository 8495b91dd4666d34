"""Chooses the rows and the features for each joint analysis, and runs it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

import numpy as np

from selectreport.column import Column
from selectreport.evidence import Evidence
from selectreport.joint.model_check import Fold, check_model, one_thread
from selectreport.joint.redundancy import find_redundancy
from selectreport.joint.regression import Fitted, Request, regress
from selectreport.methods.margin import usable
from selectreport.results import ModelCheck, Redundancy
from selectreport.sampling import blocks_of, folds_of
from selectreport.study import KEPT_ROWS, Study
from selectreport.wording import count, series

SAMPLE_ROWS = 20_000
RARE_ROWS = 1_000
"""A sample grows until it can be expected to hold this many rows outside the largest class."""
SAMPLE_CELLS, FEWEST_ROWS = 5_000_000, 2_500
ALL_FEATURES, STRONGEST = 100, 50
"""A regression that only informs takes all features up to the first number, else the second."""
DECIDING_FEATURES = 1_000
MODEL_FEATURES, MODEL_BLOCKS = 300, 20


def _sample_size(study: Study) -> int:
    target, size = study.bench.target.margin, SAMPLE_ROWS
    if not target.quantity:
        rare = max(target.n - int(target.counts.max()), 1)
        size = min(max(size, RARE_ROWS * target.n // rare), KEPT_ROWS)
    return min(size, study.rows)


def _gaps_only(features: Sequence[Evidence]) -> set[str]:
    return {feature.name for feature in features if feature.screen}


def _without_leaks(
    full: Fitted, columns: Sequence[Column], request: Request, leaks: Collection[str]
) -> Fitted:
    """Beside a feature that gives the target away, nothing can add anything. So fit the rest."""
    aside = [column.name for column in columns if column.name in leaks]
    if not 0 < len(aside) < len(columns):
        return full
    rest = regress([column for column in columns if column.name not in leaks], request)
    why = "It gives the target away, which would hide what the others add."
    tested = [name for name in aside if name in full.tests]
    not_fitted = dict.fromkeys(aside, why)
    not_fitted |= dict.fromkeys(tested, f"{why} Its own test is from a fit with all features.")
    return replace(
        rest,
        summary=rest.summary.model_copy(
            update={"not_fitted": not_fitted | rest.summary.not_fitted}
        ),
        tests=rest.tests | {name: full.tests[name] for name in tested},
        log10_p=rest.log10_p | {name: full.log10_p[name] for name in tested},
        exact=rest.exact or full.exact,
    )


def regression(study: Study, candidates: Sequence[Evidence]) -> Fitted | None:
    spec, options = study.spec, study.spec.tests.regression
    if not options or not candidates:
        return None
    decides = "regression" in spec.deciders
    strongest = sorted(candidates, key=lambda f: (-round(f.strength, 12), f.name))
    most = DECIDING_FEATURES if decides or len(strongest) <= ALL_FEATURES else STRONGEST
    names, gaps_only = [feature.name for feature in strongest], _gaps_only(candidates)
    size = min(options.max_rows or (study.rows if decides else _sample_size(study)), study.rows)
    rows, columns = study.shuffled[:size], study.sample(names[:most], size)
    notes = []
    if size < study.rows:
        notes.append(f"The fit uses a seeded sample of {size:,} of the {study.rows:,} rows.")
    if options.missing == "drop":
        masks = [usable(column.values) for column in columns if column.name not in gaps_only]
        complete = np.flatnonzero(np.logical_and.reduce([np.ones(size, bool), *masks]))
        rows, columns = rows[complete], [column.take(complete) for column in columns]
        if len(rows) < size:
            notes.append(f"It leaves out {count(size - len(rows), 'row')} with a missing value.")
    elif any(f.profile.present < study.rows for f in strongest[:most]):
        notes.append(
            "No row is lost to missing values: a number takes its median and a level counts as "
            "its own, with a term for the gaps where there are five or more."
        )
    study.runner.announce("Fitting the regression")
    request = Request(
        target=study.dataset.target.take(rows),
        rows=rows,
        family=len(candidates),
        alpha=spec.decision.alpha,
        correction=spec.decision.correction,
        decides=decides,
        gaps_only=gaps_only,
        overridden=study.overrides,
        dependence=study.bench.settings.dependence,
    )
    fitted = regress(columns, request)
    leaks = {feature.name for feature in candidates if feature.near_perfect}
    if decides or fitted.summary.model == "ols":
        leaks = {name for name in (*leaks, *fitted.exact) if study.overrides.get(name) == "drop"}
    fitted = _without_leaks(fitted, columns, request, leaks)
    beyond = dict.fromkeys(names[most:], f"The fit takes the {most:,} strongest features.")
    summary = fitted.summary
    update = {"notes": [*summary.notes, *notes], "not_fitted": summary.not_fitted | beyond}
    return replace(fitted, summary=summary.model_copy(update=update))


def redundancy(
    study: Study, ranked: Sequence[Evidence], passing: Collection[str]
) -> Redundancy | None:
    if not (options := study.spec.tests.redundancy):
        return None
    room = max(SAMPLE_CELLS // max(len(ranked), 1), FEWEST_ROWS)
    size = min(SAMPLE_ROWS, room, study.rows)
    columns = study.sample([feature.name for feature in ranked], size)
    study.runner.announce("Comparing features with each other")
    found = find_redundancy(columns, _gaps_only(ranked), passing, options.threshold)
    if not 0 < found.n < study.rows:
        return found
    note = f"Features are compared on a seeded sample of {size:,} of the {study.rows:,} rows."
    return found.model_copy(update={"notes": [note, *found.notes]})


def model_check(
    study: Study,
    ranked: Sequence[Evidence],
    dropped: Collection[str],
    leaking: Collection[str],
    select: Callable[[Study], Collection[str]],
) -> ModelCheck | None:
    """`select` redoes the whole selection on the rows of a training fold."""
    if not study.spec.tests.model_check:
        return None
    splits, scheme = folds_of(study.dataset, study.shuffled)
    size = _sample_size(study)
    place = np.full(study.rows, -1)
    place[study.shuffled[:size]] = np.arange(size)
    folds = []
    for train, held in splits:
        selected = select(study.training(train)) if len(train) and len(held) else ()
        train, held = place[train], place[held]
        folds.append(Fold(train[train >= 0], held[held >= 0], set(selected)))
    aside = [f.name for f in ranked if f.name in leaking and study.overrides.get(f.name) != "keep"]
    aside = aside if len(aside) < len(ranked) else []
    ranked = [feature for feature in ranked if feature.name not in aside]
    wanted = sorted(ranked, key=lambda f: not any(f.name in fold.selected for fold in folds))
    names = sorted(feature.name for feature in wanted[:MODEL_FEATURES])
    folds = [fold._replace(selected={*fold.selected} - {*aside}) for fold in folds]
    columns, rows = study.sample(names, size), study.shuffled[:size]
    study.runner.announce("Checking the selection with a model")
    with one_thread():
        found = check_model(
            columns,
            study.dataset.target.take(rows),
            folds,
            blocks_of(study.dataset, study.shuffled, MODEL_BLOCKS)[rows],
            scheme=scheme,
            gaps_only=_gaps_only(ranked),
            suspects=[name for name in names if name in dropped],
            alpha=study.spec.decision.alpha,
            seed=study.spec.seed,
        )
    notes = []
    if aside:
        notes.append(f"Both models leave out {series(aside)}: a leak would hide any difference.")
    if size < study.rows:
        notes.append(f"Selection uses every training row; the models, a sample of {size:,} rows.")
    if len(names) < len(ranked):
        notes.append(f"The models see {len(names)} of {len(ranked):,} features, selected first.")
    return found.model_copy(update={"notes": notes})
