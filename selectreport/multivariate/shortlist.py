"""The fewest features that give the best model, by recursive elimination (Guyon et al. 2002).

Each fold eliminates on its own training rows, or the curve would flatter small sets (Ambroise and
McLachlan 2002).
"""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from selectreport.multivariate.redundancy import closest
from selectreport.multivariate.validation import NO_FOLDS, CrossValidation, jackknife
from selectreport.results import CurvePoint, Shortlist
from selectreport.wording import count, number

KEPT_SHARE = 0.75
"""Each step removes about a quarter of the features."""


class Elimination(NamedTuple):
    record: Shortlist
    per_fold: list[list[str]]
    """Each fold's own shortlist, of the chosen size."""
    validation: CrossValidation


def _sizes(most: int) -> list[int]:
    """1 to 8, 10, 13, 17 and so on, up to `most`."""
    sizes = [1]
    while sizes[-1] < most:
        sizes.append(sizes[-1] + 1 if sizes[-1] < 8 else int(sizes[-1] / KEPT_SHARE))
    return [*sizes[:-1], most]


def _eliminate(
    validation: CrossValidation,
    fold: int | None,
    names: Sequence[str],
    always: Collection[str],
    sizes: Sequence[int],
) -> list[str]:
    """An order whose first features, at each of the sizes, are those left at that step."""
    order = sorted(names, key=lambda name: (name not in always, name))
    steps = {len(order), *sizes, *_sizes(len(order))}
    for size in sorted((s for s in steps if len(always) + 1 < s <= len(order)), reverse=True):
        found = validation.fit(fold, order[:size]).order()
        order[len(always) : size] = [name for name in found if name not in always]
    return order


def _point(validation: CrossValidation, orders: Sequence[Sequence[str]], size: int) -> CurvePoint:
    scores = validation.scores([order[:size] for order in orders])
    return CurvePoint(size=size, score=jackknife(scores, validation.metric.ceiling))


def _narrowed(
    validation: CrossValidation,
    orders: Sequence[Sequence[str]],
    curve: list[CurvePoint],
    constant: float,
    tolerance: float,
) -> tuple[float, int]:
    """The score to reach, and the smallest size that does. Bisection adds sizes to the curve."""
    while True:
        best = max(point.score.value for point in curve)
        threshold = best - tolerance * (best - constant)
        at = next(i for i, point in enumerate(curve) if point.score.value >= threshold)
        if not at or curve[at].size - curve[at - 1].size == 1:
            return threshold, curve[at].size
        curve.insert(at, _point(validation, orders, (curve[at - 1].size + curve[at].size) // 2))


def find_shortlist(
    validation: CrossValidation,
    names: Sequence[str],
    always: Collection[str],
    *,
    tolerance: float,
    size: int | None,
    most: int,
) -> Elimination:
    """`size` fixes how many are chosen. Only the first `most` of any selection enter a model."""

    def offered(selected: Sequence[str]) -> list[str]:
        return [*always, *[name for name in selected if name not in always][:most]]

    pool = offered(names)
    fewest, fixed = max(len(always), 1), size and min(max(size, len(always)), len(pool))
    sizes = sorted(s for s in {fewest, fixed or 0, *_sizes(len(pool))} if fewest <= s <= len(pool))
    order = _eliminate(validation, None, pool, always, sizes)
    order += [name for name in names if name not in pool]
    orders = []
    for index, fold in enumerate(validation.folds):
        # Fewer rows select fewer features. Without runners-up the largest sizes would go untried.
        own = offered(fold.selected)
        own += fold.runners_up[: max(len(pool) - len(own), 0)]
        orders.append(_eliminate(validation, index, own, always, sizes))
    curve, constant, threshold, enough = [], None, None, None
    if orders and sizes:
        curve = [_point(validation, orders, s) for s in sizes]
        constant = validation.constant_score()
        if max(point.score.value for point in curve) > constant:
            threshold, enough = _narrowed(validation, orders, curve, constant, tolerance)
    chosen = order[: fixed or enough]
    notes = [*validation.notes]
    if len(pool) < len(order):
        notes.append(f"Only the {most:,} highest ranked of {len(order):,} features enter a model.")
    left_out = order[len(chosen) :]
    record = Shortlist(
        **validation.about(),
        tolerance=tolerance,
        order=order,
        chosen=chosen,
        always=sorted(always),
        curve=curve,
        constant=constant,
        threshold=threshold,
        covers=closest(validation.inputs.columns(chosen), validation.inputs.columns(left_out)),
        conclusion=_conclusion(validation.metric.name, curve, len(chosen), enough, bool(fixed)),
        notes=notes,
    )
    return Elimination(record, [found[: fixed or enough] for found in orders], validation)


def _figure(score: float) -> str:
    return f"{score:.3f}" if 0.1 <= abs(score) < 10 else number(score)


def _conclusion(
    metric: str, curve: Sequence[CurvePoint], chosen: int, enough: int | None, fixed: bool
) -> str:
    if not chosen:
        return "No feature is kept, so there is no list to shorten."
    if enough is None:
        why = "No set of features beats a constant guess on held-out rows." if curve else NO_FOLDS
        if fixed:
            return f"{why} The choice of {count(chosen, 'feature')} rests on training rows alone."
        return f"{why} So no feature is left out."
    scores = {point.size: point.score.value for point in curve}
    best = max(scores, key=scores.__getitem__)
    text = f"With {count(chosen, 'feature')}, the held-out score is {_figure(scores[chosen])} "
    text += f"({metric})"
    if best == chosen:
        text += f", the best of any size up to {max(scores):,}."
    else:
        text += f"; the best is {_figure(scores[best])}, with {best:,}."
    if enough != chosen:
        text += f" The spec sets the size; the tolerance alone would give {enough:,}."
    return text
