"""Large changes in the data between two results files. Each must also be beyond chance."""

import math
from collections.abc import Iterator
from itertools import accumulate, combinations, pairwise
from typing import NamedTuple

from selectreport.results import Change, Chart, Feature, ResultsFile, Target
from selectreport.results.distributions import STAND_IN, is_binned, on_same_bins, plain_chart
from selectreport.results.psi import CLEAR_Z, SHIFTED, is_shift, psi
from selectreport.wording import number, percent

LARGE_ODDS = 1.5
"""A share has changed much when its odds grow or shrink by this factor."""
LARGE_MEAN = 0.25
"""In standard deviations."""
LARGE_MISSING = 0.05
LARGE_GAP = 0.25
"""Two levels are far apart at this share of the range of all levels."""
TURNED_Z = 3.0
"""An effect has turned if it is this many standard errors from none in both files."""
INTERVAL_WIDTH = 3.92
"""Of a 95% interval, in standard errors."""


class Point(NamedTuple):
    """A bin of a chart: how far the target lies from its overall value there."""

    label: str
    kind: str
    rows: int
    value: float
    error: float


def _shares_differ(a: float, b: float, n: float, m: float) -> bool:
    pooled, (low, high) = (a * n + b * m) / (n + m), sorted((a, b))
    error = math.sqrt(pooled * (1 - pooled) * (1 / n + 1 / m))
    clear = high - low - (1 / n + 1 / m) / 2 > CLEAR_Z * error
    return clear and high * (1 - low) >= LARGE_ODDS * low * (1 - high)


def _share(target: Target, label: str) -> float:
    if target.type == "binary" and target.rate is not None:
        return target.rate if label == target.positive else 1 - target.rate
    return target.classes.get(label, 0) / sum(target.classes.values())


def target_changes(
    old: Target, new: Target, sizes: tuple[int, int], shares: tuple[float, float]
) -> Iterator[Change]:
    """`sizes` are each sample's rows, and `shares` what a row is worth, given their dependence."""
    n, m = sizes[0] * shares[0], sizes[1] * shares[1]
    rates = {"count", "survival"} >= {old.type, new.type}
    events = [
        rows * (t.mean or t.classes.get(t.positive or "", 0) / (sum(t.classes.values()) or 1))
        for t, rows in ((old, n), (new, m))
    ]
    worth = [
        min((t.effective_rows or math.inf) / rows, 1)
        for t, rows in zip((old, new), sizes, strict=True)
    ]
    n, m = n * worth[0], m * worth[1]
    if rates and old.rate and new.rate:
        dispersions = (max((t.sd or 0) ** 2 / (t.mean or 1), 1) for t in (old, new))
        variance = sum(d / (e * w) for d, e, w in zip(dispersions, events, worth, strict=True))
        if abs(math.log(new.rate / old.rate)) > max(CLEAR_Z * variance**0.5, math.log(LARGE_ODDS)):
            before, after, why = (
                number(old.rate),
                number(new.rate),
                "The target's rate has changed.",
            )
            yield Change(subject=f"{new.name}: rate", before=before, after=after, why=why)
    elif old.classes and new.classes:
        pairs = [(label, label) for label in {**old.classes, **new.classes}]
        if old.positive is not None and new.positive is not None:
            same = old.classes.keys() == new.classes.keys()
            pairs = [(old.positive, old.positive if same else new.positive)]
        for first, second in pairs:
            a, b = _share(old, first), _share(new, second)
            if _shares_differ(a, b, n, m):
                subject, why = f"{new.name}: share of {second}", "The target's rate has changed."
                yield Change(subject=subject, before=percent(a), after=percent(b), why=why)
    elif old.mean is not None and new.mean is not None:
        gap, spreads = abs(new.mean - old.mean), (old.sd or 0.0, new.sd or 0.0)
        error = math.hypot(spreads[0] / math.sqrt(n), spreads[1] / math.sqrt(m))
        if gap > max(CLEAR_Z * error, LARGE_MEAN * min(spreads)):
            yield Change(
                subject=f"{new.name}: mean",
                before=number(old.mean, 4),
                after=number(new.mean, 4),
                why="The target's mean has changed.",
            )
    elif old.type != new.type:
        why = "The target holds another kind of value."
        yield Change(subject=f"{new.name}: type", before=old.type, after=new.type, why=why)


def independent_share(results: ResultsFile, feature: Feature | None = None) -> float:
    """What one row is worth, for the target's mean or for a feature's distribution."""
    if feature and feature.distribution:
        return 1 / feature.distribution.design_effect
    found = results.dependence
    return min(found.effective_rows / results.data.rows_used, 1) if found else 1


def _typical(feature: Feature) -> str:
    found, chart = feature.distribution, plain_chart(feature)
    if found and found.values and feature.type == "numeric":
        reached = zip(found.values, found.through, strict=True)
        median = next((v for v, rows in reached if 2 * rows >= found.n), found.values[-1])
        return f"median about {number(median, 2)}"
    bins = [bin for bin in chart.bins if bin.kind != "missing"] if chart else []
    bin = bins[len(bins) // 2] if is_binned(feature) else max(bins, key=lambda bin: bin.n)
    return f"{percent(bin.n / feature.profile.present)} are {bin.label}"


def _points(chart: Chart, series: int, sign: int) -> list[Point]:
    return [
        Point(
            bin.label,
            bin.kind,
            bin.n,
            sign * (found.value - chart.overall[series]),
            (found.high - found.low) / INTERVAL_WIDTH,
        )
        for bin in chart.bins
        if (found := bin.estimates[series])
    ]


def _agreement(pattern: list[Point], points: list[Point], *, ranked: bool) -> float:
    """The z of how far `points` follow `pattern`. Ranges are matched by rank, levels by name."""

    def spans(own: list[Point]) -> list[tuple[Point, tuple[float, float]]]:
        values = [point for point in own if point.kind == "value"]
        total = sum(point.rows for point in values)
        edges = pairwise([0.0, *accumulate(point.rows / total for point in values)])
        return list(zip(values, edges, strict=True))

    known = {point.label: point.value for point in pattern if point.kind != "other"}
    expected = {point: known.get(point.label, 0.0) for point in points}
    for point, (low, high) in spans(points) if ranked else ():
        parts = (p.value * max(min(high, b) - max(low, a), 0) for p, (a, b) in spans(pattern))
        expected[point] = sum(parts) / (high - low)
    error = math.hypot(*(p.rows * value * p.error for p, value in expected.items()))
    return sum(p.rows * value * p.value for p, value in expected.items()) / error if error else 0


def _swapped_levels(before: list[Point], after: list[Point]) -> tuple[str, str] | None:
    """Two levels that were far apart, the higher first, and now are so the other way round."""

    def gaps(points: list[Point]) -> set[tuple[str, str]]:
        levels = sorted((p for p in points if p.kind == "value"), key=lambda p: -p.value)
        least = LARGE_GAP * (levels[0].value - levels[-1].value) if levels else 0
        return {
            (a.label, b.label)
            for a, b in combinations(levels, 2)
            if a.value - b.value > max(TURNED_Z * math.hypot(a.error, b.error), least)
        }

    return min(gaps(before) & {(low, high) for high, low in gaps(after)}, default=None)


def _course(points: list[Point]) -> str:
    values = [point for point in points if point.kind == "value"] or points
    return f"highest at {max(values, key=lambda point: point.value).label}"


def _turn(old: Feature, new: Feature, *, same_classes: bool) -> tuple[str, str, str] | None:
    """Before, after, and what is measured."""
    first, second = plain_chart(old), plain_chart(new)
    if not (first and second) or is_binned(old) != is_binned(new):
        return None
    for index, series in enumerate(first.series):
        if series in second.series:
            after = _points(second, second.series.index(series), 1)
        elif len(first.series) == len(second.series) == 1 and first.measure == "rate":
            # The other class is the positive one now, or the classes have new names.
            after = _points(second, 0, -1 if same_classes else 1)
        else:
            continue
        before, ranked = _points(first, index, 1), is_binned(old)
        if not ranked:
            before = [point for point in before if not STAND_IN.fullmatch(point.label)]
            after = [point for point in after if not STAND_IN.fullmatch(point.label)]
        if not ranked and (pair := _swapped_levels(before, after)):
            return f"higher at {pair[0]} than at {pair[1]}", f"higher at {pair[1]}", series
        both = (_agreement(a, b, ranked=ranked) for a, b in ((before, after), (after, before)))
        if max(both) < -TURNED_Z:
            return _course(before), _course(after), series
    return None


def _turned_interaction(
    old: Feature, new: Feature, ordered: set[str]
) -> tuple[str, str, str] | None:
    """A feature that matters only with a partner has no direction of its own."""
    a, b = (next((t for t in f.tests if t.test == "interaction"), None) for f in (old, new))
    if not (a and b and a.effect and b.effect) or a.partner != b.partner:
        return None
    if {old.found_by, new.found_by} != {"interaction"} or not {old.name, a.partner} <= ordered:
        return None
    if a.effect.value * b.effect.value >= 0:
        return None
    return f"r = {a.effect.value:.2f}", f"r = {b.effect.value:.2f}", f"With {a.partner}, the effect"


def _special_shares(
    old: ResultsFile, new: ResultsFile, a: Feature, b: Feature
) -> dict[str, tuple[float, float]]:
    """Each special code's share of the rows. One that only one spec declares is left out."""
    if not (a.chart and b.chart):
        return {}
    before, after = (
        {bin.label: bin.n / results.data.rows_used for bin in chart.bins if bin.kind == "special"}
        for results, chart in ((old, a.chart), (new, b.chart))
    )
    first, second = (
        r.spec.get("features", {}).get(a.name, {}).get("special") or {} for r in (old, new)
    )
    labels = {*before, *after} if first == second else before.keys() & after.keys()
    return {label: (before.get(label, 0), after.get(label, 0)) for label in sorted(labels)}


def _swapped_codes(old: Feature, new: Feature) -> tuple[str, str, str] | None:
    """Two special codes, or one and the missing values, that have changed places."""
    first, second = old.chart, new.chart
    if not (first and second):
        return None
    for series in (name for name in first.series if name in second.series):
        before, after = (
            [
                point._replace(kind="value")
                for point in _points(chart, chart.series.index(series), 1)
                if point.kind in ("special", "missing")
            ]
            for chart in (first, second)
        )
        if pair := _swapped_levels(before, after):
            return f"higher at {pair[0]} than at {pair[1]}", f"higher at {pair[1]}", series
    return None


def _validation_changes(
    old: ResultsFile, new: ResultsFile, a: Feature, b: Feature
) -> Iterator[tuple[str, str, str]]:
    """New rows usually fall into the validation sample, where no other comparison sees them."""
    first, second = a.validation, b.validation
    if not second or (old.validation and not first):
        return
    for kind, text in second.faults.items():
        if not first or kind not in first.faults:
            yield f"no sign that it {kind}", kind, text
        elif kind == "shifts":
            # Under a shift, the index has a variance of about 4 PSI (1/n + 1/m) in each file.
            unit = sum(
                (1 / r.data.rows_used + 1 / r.validation.rows) / independent_share(r, f)
                for r, f in ((old, a), (new, b))
                if r.validation
            )
            if second.psi - first.psi > max(SHIFTED, CLEAR_Z * math.sqrt(4 * first.psi * unit)):
                why = "Its distribution shifts further in the validation rows."
                yield f"PSI {number(first.psi, 2)}", f"PSI {number(second.psi, 2)}", why


def _feature_changes(
    old: ResultsFile, new: ResultsFile, a: Feature, b: Feature
) -> Iterator[Change]:
    def change(what: str, before: str, after: str, why: str) -> Change:
        return Change(subject=f"{b.name}: {what}", before=before, after=after, why=why)

    worth = independent_share(old, a if a.distribution else b), independent_share(new, b)
    if counts := on_same_bins(a, b):
        value = psi(*counts)
        sizes = [f.distribution.n if f.distribution else f.profile.present for f in (a, b)]
        if is_shift(value, len(counts[0]), sizes[0] * worth[0], sizes[1] * worth[1]):
            why = f"PSI is {number(value, 2)}; over {SHIFTED} is a large shift."
            yield change("distribution", _typical(a), _typical(b), why)
    n, m = old.data.rows_used, new.data.rows_used
    shares = {"missing": (1 - a.profile.present / n, 1 - b.profile.present / m)}
    shares |= {f"coded {code}": both for code, both in _special_shares(old, new, a, b).items()}
    for what, (before, after) in shares.items():
        large = abs(after - before) >= LARGE_MISSING
        if large and _shares_differ(before, after, n * worth[0], m * worth[1]):
            yield change(what, percent(before), percent(after), f"The share {what} has changed.")
    same_classes = old.target.classes.keys() == new.target.classes.keys()
    if turn := _turn(a, b, same_classes=same_classes) or _swapped_codes(a, b):
        yield change("effect", *turn[:2], f"The effect on {turn[2]} has turned.")
    elif b.found_by == "interaction" and new.target.type != "categorical":
        ordered = {f.name for f in new.features if f.type != "categorical"}
        same = old.target.positive == new.target.positive
        if same and (joint := _turned_interaction(a, b, ordered)):
            yield change("effect", *joint[:2], f"{joint[2]} has turned.")
    for found in _validation_changes(old, new, a, b):
        yield change("validation rows", *found)


def drift(old: ResultsFile, new: ResultsFile) -> list[Change]:
    """The target first, then each feature that either file keeps."""
    if old.target.name != new.target.name:
        return []
    worth = independent_share(old), independent_share(new)
    sizes = old.data.rows_used, new.data.rows_used
    found = list(target_changes(old.target, new.target, sizes, worth))
    if new.validation:
        known = (old.validation or old).target
        sizes = old.validation.rows if old.validation else sizes[0], new.validation.rows
        found += [
            change.model_copy(update={"subject": f"{change.subject}, in the validation rows"})
            for change in target_changes(known, new.validation.target, sizes, worth)
        ]
    before = {feature.name: feature for feature in old.features}
    for b in new.features:
        if (a := before.get(b.name)) and "keep" in (a.decision, b.decision):
            found += _feature_changes(old, new, a, b)
    return found


def not_compared(old: ResultsFile, new: ResultsFile) -> list[str]:
    """A sentence for each kept feature whose chart holds withheld levels."""
    before, notes = {feature.name: feature for feature in old.features}, []
    for b in new.features:
        if (a := before.get(b.name)) and "keep" in (a.decision, b.decision):
            charts = filter(None, map(plain_chart, (a, b)))
            if any(STAND_IN.search(bin.label) for chart in charts for bin in chart.bins):
                notes.append(
                    f"{b.name} has unnamed levels, which cannot be compared by name: replacing or "
                    "swapping them goes unseen. List them under its `levels` to name them."
                )
    return notes
