"""What is asked of the features once the selection is made. It can flag, and never decides."""

from typing import Any, NamedTuple

from selectreport.data.validation import ValidationSample
from selectreport.decision.declared import own_chart, unexpected
from selectreport.decision.out_of_sample import describe_sample, validate_features
from selectreport.decision.proxies import find_proxies, proxy_signs
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Sign
from selectreport.results import Distribution, Target, Validation
from selectreport.results.drift import target_changes
from selectreport.stats.dependence import Dependence
from selectreport.univariate.distribution import distribution


class FollowUp(NamedTuple):
    fields: dict[str, dict[str, Any]]
    """Keys for each feature's record."""
    signs: list[Sign]
    validation: Validation | None = None
    notices: tuple[str, ...] = ()


def _distributions(selection: Selection) -> dict[str, Distribution]:
    context, size = selection.context, selection.context.sample_size
    selected, part = set(selection.selected), context.dataset.take(context.shuffled[:size])
    names = [feature.name for feature in selection.candidates if feature.name in selected]
    dependence = Dependence.of(part.group, part.time)
    return {c.name: distribution(c, dependence) for c in context.sample(names, size)}


def follow_up(selection: Selection, target: Target) -> FollowUp:
    context, proxies = selection.context, find_proxies(selection)
    fields: dict[str, dict[str, Any]] = {f.name: {} for f in selection.features}
    signs = [*unexpected(selection), *proxy_signs(proxies)]
    distributions, scorecard = _distributions(selection), "information_value" in selection.reviews
    notes = list[str]()
    for feature in selection.features:
        own, found = fields[feature.name], distributions.get(feature.name)
        chart, said = (None, []) if scorecard else own_chart(context, feature)
        notes += said
        if chart:
            own["chart"] = chart
        if found and (scorecard or own):
            found = found.model_copy(update={"chart": feature.chart})
        own |= {"distribution": found, "proxies": proxies.get(feature.name, [])}
    if not (sample := ValidationSample.of(context.loaded, context.dataset)):
        return FollowUp(fields, signs, None, tuple(notes))
    validation = describe_sample(selection, sample, target)
    for name, compared in validate_features(selection, sample).items():
        fields[name]["validation"] = compared
        if compared.faults:
            signs.append(Sign("unstable", name, " ".join(compared.faults.values())))
    sizes, share = (context.rows, validation.rows), 1 / context.shared.mean_effect
    notices = [
        f"The target differs in the validation rows ({c.subject} is {c.after}, for {c.before})."
        for c in target_changes(target, validation.target, sizes, (share, share))
    ]
    noted = validation.model_copy(update={"notes": [*validation.notes, *sample.notes]})
    return FollowUp(fields, signs, noted, (*notices[:1], *validation.notes, *notes))
