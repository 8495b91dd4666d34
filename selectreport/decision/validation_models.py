"""Scores the shortlist and the model check on the validation rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from selectreport.data.validation import ValidationSample
from selectreport.decision import folds
from selectreport.decision.selection import Selection
from selectreport.execution.sampling import SAMPLE_ROWS
from selectreport.multivariate.encoding import ModelInputs
from selectreport.multivariate.learners import learner_of
from selectreport.multivariate.metrics import metric_of
from selectreport.multivariate.redundancy import presence
from selectreport.multivariate.validation import TRAINING_ROWS, CrossValidation, Fold, jackknife
from selectreport.results import Estimate, ModelScore
from selectreport.stats.column import Column, Ints
from selectreport.stats.permutation import seeded
from selectreport.univariate.evidence import presence_only_names

Wanted = tuple[str, str, Sequence[str], Estimate | None]
"""A technique, its features in words and by name, and their cross-validated score."""


def _wanted(selection: Selection) -> list[Wanted]:
    found, reviews = list[Wanted](), selection.reviews
    if "shortlist" in reviews:
        record = reviews["shortlist"].detail.record
        score = next((p.score for p in record.curve if p.size == len(record.chosen)), None)
        found.append(("shortlist", "chosen features", record.chosen, score))
    if "model_check" in reviews:
        check, allowed = reviews["model_check"].detail, folds.modelled(selection)
        kept = [name for name in allowed if name in selection.selected][: folds.MODEL_FEATURES]
        every = [*dict.fromkeys([*kept, *allowed])][: folds.MODEL_FEATURES]
        found.append(("model_check", "selected features", kept, check.selected_features))
        found.append(("model_check", "all features", every, check.all_features))
    return [entry for entry in found if entry[2]]


def _held_rows(
    selection: Selection, sample: ValidationSample, columns: Sequence[Column]
) -> tuple[Ints, Ints]:
    """A sample that does not depend on the order of the rows, and each row's block."""
    context = selection.context
    order = np.lexsort([column.values for column in (*columns, sample.target)])
    seeded(context.spec.seed, "validation").shuffle(order)
    order, group = order[: max(context.sample_size, SAMPLE_ROWS)], context.dataset.roles.group
    units = np.arange(len(order))
    if group is not None:
        units = np.unique(sample.group(group)[order], return_inverse=True)[1]
    return order, units % folds.MODEL_BLOCKS


def _joined(first: Column, second: Column) -> Column:
    """A level that the first lacks counts as missing."""
    values = np.append(first.values, second.values)
    if first.levels:
        values[values >= len(first.levels)] = np.nan
    extras: dict[str, Any] = {
        key: np.concatenate([c.extras.get(key, np.ones(len(c.values))) for c in (first, second)])
        for key in {**first.extras, **second.extras}
    }
    return replace(first, values=values, special=None, **extras)


def score_models(selection: Selection, sample: ValidationSample) -> list[ModelScore]:
    context, size, wanted = selection.context, selection.context.sample_size, _wanted(selection)
    if not wanted or size < TRAINING_ROWS or not np.ptp(sample.target.values):
        return []
    names, dataset = sorted({name for entry in wanted for name in entry[2]}), context.dataset
    known = context.sample(names, size)
    later = [sample.column(column, dataset.features[column.name]) for column in known]
    rows, block = _held_rows(selection, sample, later)
    presence_only = presence_only_names(selection.candidates)
    columns = {}
    for first, second in zip(known, later, strict=True):
        both = [presence(c) if c.name in presence_only else c for c in (first, second.take(rows))]
        columns[first.name] = _joined(*both)
    target = _joined(dataset.target.take(context.shuffled[:size]), sample.target.take(rows))
    learner = learner_of(target, context.spec.seed)
    shared = CrossValidation(
        learner,
        ModelInputs(lambda asked: [columns[name] for name in asked]),
        [Fold(np.arange(size), size + np.arange(len(rows)), (), (), folds.interacting(selection))],
        np.append(np.zeros(size, int), block),
        "the validation rows",
        "boosting",
        metric_of(learner, None),
    )
    if shortlist := context.spec.tests.shortlist:
        shared = folds.rejudged(shared, shortlist.model, shortlist.metric)
    scores = []
    for code, words, features, before in wanted:
        options = selection.techniques[code].options
        with folds.blaming_metric(selection, code):
            own = folds.rejudged(shared, options.model, options.metric)
            score = jackknife(own.scores([features]), own.metric.ceiling)
        scores.append(
            ModelScore(
                technique=code,
                features=words,
                size=len(features),
                metric=own.metric.name,
                score=score,
                cross_validated=before,
            )
        )
    return scores
