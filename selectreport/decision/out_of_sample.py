"""Tries the finished selection on the validation rows."""

from dataclasses import replace
from typing import Any

import numpy as np

from selectreport.data.validation import ValidationSample
from selectreport.decision.assemble import weighted_figures
from selectreport.decision.declared import design_effect
from selectreport.decision.selection import Selection
from selectreport.decision.validation_models import score_models
from selectreport.results import FeatureValidation, Target, Validation
from selectreport.spec.options import InformationValueOptions
from selectreport.stats.dependence import Dependence
from selectreport.stats.disclosure import fewest_shown
from selectreport.univariate.binning import bin_feature, presence_of
from selectreport.univariate.distribution import spread_effect
from selectreport.univariate.two_samples import compare_samples
from selectreport.wording import count, series


def validate_features(
    selection: Selection, sample: ValidationSample
) -> dict[str, FeatureValidation]:
    context, dataset = selection.context, selection.context.dataset
    options = context.spec.tests.information_value or InformationValueOptions()
    min_share = options.min_share if dataset.target.family == "binary" else None
    kept = {f.name: f for f in selection.candidates if f.name in selection.selected}
    # A drift over time is what the comparison looks for, so only groups excuse a shift.
    groups = Dependence.of(dataset.group, None)

    def validate(name: str) -> FeatureValidation:
        declared, known = dataset.features[name], dataset.column(name)
        columns = known, sample.column(known, declared)
        if kept[name].screen:
            columns = presence_of(columns[0]), presence_of(columns[1])
        target = context.shared.target
        binning = bin_feature(columns[0], declared, target, min_share, None, dataset.target.weight)
        if binning.tried and not len(binning.cuts):  # One bin could show no shift.
            binning = bin_feature(columns[0], declared, target, None)
        effects = design_effect(kept[name]), spread_effect(columns[0], groups)
        return compare_samples(binning, columns, (dataset.target, sample.target), effects)

    found = context.pool.here("Trying the validation rows", validate, list(kept), context.rows)
    return dict(zip(kept, found, strict=True))


def _rule(selection: Selection) -> str:
    clauses = []
    for name, wanted in selection.context.spec.dataset.validation.items():
        if isinstance(wanted, dict):
            ends = " and ".join(f"{end} {wanted[end]}" for end in sorted(wanted, reverse=True))
            clauses.append(f"{name} {ends}")
        else:
            clauses.append(f"{name} {' or '.join(wanted)}")
    return series(clauses, len(clauses))


def _target(sample: ValidationSample, development: Target) -> Target:
    values, levels = sample.target.values, sample.target.levels
    own: dict[str, Any] = {"effective_rows": None, "rate": None}
    if development.classes:
        rows = np.bincount(values.astype(np.intp), minlength=len(levels)).tolist()
        own["classes"] = dict(zip(map(str, levels), rows, strict=True))
    else:
        own |= {"mean": float(values.mean()), "sd": float(values.std(ddof=1))}
    return development.model_copy(update=own | weighted_figures(sample.target))


def describe_sample(selection: Selection, sample: ValidationSample, target: Target) -> Validation:
    context, rows, notes = selection.context, len(sample.rows), []
    if rows < max(fewest_shown(context.rows + rows), 2):
        message = f"`validation` leaves {count(rows, 'row')} with a target: too few. Widen it."
        raise context.loaded.error([(("dataset", "validation"), message)])
    if not np.ptp(sample.target.values):
        notes.append("The target has one value in the validation rows, so no effect is checked.")
    if (name := context.dataset.roles.group) is not None:
        whole = replace(sample, rows=np.arange(len(sample.both))).group(name)
        if len(np.intersect1d(whole[sample.rows], np.delete(whole, sample.aside))):
            notes.append(
                f"Some values of {name} are in both samples, which can flatter the validation rows."
            )
    return Validation(
        rule=_rule(selection),
        rows=rows,
        rows_without_target=len(sample.aside) - rows,
        target=_target(sample, target),
        models=score_models(selection, sample),
        notes=notes,
    )
