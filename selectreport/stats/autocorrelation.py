"""Autocorrelation over time and intraclass correlation within groups, and how much they add to the
variance of a sum of products."""

import math
from typing import NamedTuple

import numpy as np
lazy from scipy import fft

from selectreport.stats.caching import ArrayCache
from selectreport.stats.column import Floats, Ints

FEWEST_GROUPS = 8
"""A cluster-robust variance from fewer groups is too noisy to use."""
LONG_SERIES, FEW_LAGS = 50_000, 8
_LAGGED = ArrayCache(64)
"""The target's series come back for every feature."""


def _lagged(sums: Floats, lags: int) -> Floats:
    """Sums of products over ordered pairs of units, at each lag from 0."""
    if lags < FEW_LAGS:
        products = np.array([sums[k:] @ sums[: max(len(sums) - k, 0)] for k in range(lags + 1)])
        return np.append(products[0], 2 * products[1:])

    def transformed() -> Floats:
        size = fft.next_fast_len(len(sums) + lags + 1, real=True)
        spectrum = fft.rfft(sums, size)
        products = fft.irfft(spectrum.real**2 + spectrum.imag**2, size, overwrite_x=True)[
            : lags + 1
        ]
        return np.append(products[0], 2 * products[1:])

    return _LAGGED.get(transformed, sums, lags)


def _by_unit(units: Ints, series: list[Floats]) -> tuple[Ints, list[np.ndarray]]:
    """Each unit's rows, and its sum of each series."""
    units = units.astype(np.intp, copy=False)
    return np.bincount(units), [np.bincount(units, values) for values in series]


class Autocorrelation(NamedTuple):
    """Series summed by unit (a group or a time), and their correlation at each lag."""

    sums: list[np.ndarray]
    rho: Floats
    pairs: Floats

    @classmethod
    def of(cls, units: Ints, series: list[Floats], lags: int) -> Autocorrelation:
        """Of standardised series."""
        return cls.of_sums(*_by_unit(units, series), lags)

    @classmethod
    def of_sums(cls, sizes: Ints, sums: list[np.ndarray], lags: int) -> Autocorrelation:
        if sizes.min() == sizes.max():
            pairs = np.append(len(sizes), 2 * (len(sizes) - np.arange(1, lags + 1)))
            pairs = pairs * float(sizes[0]) ** 2
        else:
            pairs = np.rint(_lagged(sizes.astype(float), lags))
        pairs[0] -= sizes.sum()
        products = np.array([_lagged(row, lags) for row in sums])
        products[:, 0] -= sizes.sum()
        return cls(sums, np.where(pairs > 0, products / np.maximum(pairs, 1), 0), pairs)


def _excess(x: Autocorrelation, y: Autocorrelation, n: int, lags: int) -> float:
    """The design effect less 1: that of the worst pair of series, unless noise explains it."""
    rx, ry, share = x.rho[:, : lags + 1], y.rho[:, : lags + 1], x.pairs[: lags + 1] / n
    each = np.einsum("ik,jk,k->ij", rx, ry, share)
    noise = math.sqrt(
        2 / n * float(((rx**2).max(axis=0) * share + (ry**2).max(axis=0) * share).sum())
    )
    return max(0.0, float(each.mean()), float(each.max()) - 2 * noise)


def _halved(values: np.ndarray) -> np.ndarray:
    return np.add(values[:-1:2], values[1::2])


def along_time(
    units: Ints, series: list[Floats], longest: int, halving: bool
) -> tuple[Ints, Autocorrelation]:
    """The lags up to `longest`, and the correlation at each.

    With `halving`, a long series is halved again and again by adding neighbouring times, and each
    scale gives a few lags. This is the multiple-tau method (Schätzel 1990).
    """
    # A sample of a long series leaves most times empty, so it starts at a coarser scale.
    spare = int(units.max()) // (2 * max(len(units), LONG_SERIES)) if halving else 0
    step = 1 << spare.bit_length()
    sizes, sums = _by_unit(units // step if spare else units, series)
    lags, rho, pairs = list[Ints](), [], []
    while True:
        last = not halving or len(sizes) <= LONG_SERIES
        most, first = longest // step if last else FEW_LAGS - 1, FEW_LAGS // 2 * bool(lags)
        found = Autocorrelation.of_sums(sizes, sums, most)
        lags.append(np.arange(first, most + 1) * step)
        rho.append(found.rho[:, first:])
        pairs.append(found.pairs[first:])
        if last:
            return np.hstack(lags), Autocorrelation(sums, np.hstack(rho), np.hstack(pairs))
        pairs[-1][-1] /= 2  # The next scale's first lag holds the other half.
        sizes, sums, step = _halved(sizes), [*map(_halved, sums)], 2 * step


def _windows(units: Ints) -> Ints:
    """√T lags are enough when the autocorrelation decays quickly. For random walks it does not."""
    short = math.isqrt(int(units.max()))
    return np.minimum(max(short, (int(units.max()) + 1) // 3), short << np.arange(7))


def bears_halving(units: Ints, series: list[Floats]) -> bool:
    """Whether halving keeps these series' autocorrelation. It averages short seasons away."""
    if units.max() < LONG_SERIES:
        return False
    longest = int(_windows(units)[-1])
    whole, halved = (
        1 + np.square(found.rho) @ found.pairs / len(units)
        for _, found in (along_time(units, series, longest, way) for way in (False, True))
    )
    # Sampling error adds about this much to the whole series' sum of squares.
    chance = 2 * longest / len(units)
    return bool((whole <= 1.03 * halved + 1.2 * chance).all())


def over_time(units: Ints, xs: list[Floats], ys: list[Floats], halving: bool = False) -> float:
    """The design effect less 1, by Bartlett's formula: the largest over several windows of lags.

    The shortest holds only the rows that share a time, since later lags can cancel them by chance.
    """
    windows = np.append(0, _windows(units))
    lags, found = along_time(units, [*xs, *ys], int(windows[-1]), halving)
    x, y = (found._replace(rho=rho) for rho in np.split(found.rho, [len(xs)]))
    lasts = np.searchsorted(lags, windows, "right") - 1
    return max(_excess(x, y, len(units), int(last)) for last in lasts)


def _evened(lagged: Autocorrelation, sizes: Floats, squares: Floats) -> Floats:
    """The intraclass correlation, weighted so that a few large groups do not settle it."""
    pairs, excess = sizes * (sizes - 1), np.square(lagged.sums) - squares
    rho = np.full((len(excess), 1), 0.3)
    for _ in range(3):
        weight = 1 / (1 + np.maximum(sizes - 1, 0) * rho) ** 2
        total = np.maximum((pairs * weight).sum(axis=1, keepdims=True), 1e-300)
        rho = np.clip((excess * weight).sum(axis=1, keepdims=True) / total, 0, 1)
    return rho


def _along_groups(group: Ints, period: Ints, xs: list[Floats], ys: list[Floats]) -> float:
    """From the lags within each group, with the groups laid end to end and gaps between them."""
    times = int(period.max()) + 1
    visits, place = np.unique(group.astype(np.int64) * times + period, return_inverse=True)
    _, order, lengths = np.unique(visits // times, return_inverse=True, return_counts=True)
    lags = min(int(lengths.max()) - 1, 3 * len(visits) // len(lengths))
    units = (np.arange(len(visits)) + order * lags)[place]
    x, y = (Autocorrelation.of(units, series, lags) for series in (xs, ys))
    return _excess(x, y, len(group), lags)


def _sandwich(group: Ints, xs: list[Floats], ys: list[Floats]) -> float:
    """From the spread of each group's own sum of products, which sees any pattern within groups."""
    ratios = []
    for x, y in ((x, y) for x in xs[:3] for y in ys[:3]):
        products = x * (y - (x * y).mean() * x)
        total = float(np.square(products).sum())
        # As in HC3: a group that weighs much has pulled the fit towards itself.
        sums = np.bincount(group, products) / np.maximum(
            1 - np.bincount(group, x * x) / len(x), 0.5
        )
        ratios.append(np.square(sums).sum() / total if total > 1e-12 else 1)
    return max(float(ratios[0]), float(np.mean(ratios)))


def within_groups(
    group: Ints, period: Ints | None, xs: list[Floats], ys: list[Floats]
) -> tuple[float, float]:
    """The design effect less 1, and the degrees of freedom of that estimate."""
    n, sizes = len(group), np.bincount(group).astype(float)
    groups = n * n / float(np.square(sizes).sum())
    if groups <= 1:
        return n, math.inf
    x, y = (Autocorrelation.of(group, series, 0) for series in (xs, ys))
    even_x, even_y = (
        lagged._replace(
            rho=_evened(lagged, sizes, np.array([np.bincount(group, v * v) for v in series]))
        )
        for lagged, series in ((x, xs), (y, ys))
    )
    excess = max(_excess(a, b, n, 0) for a, b in ((x, y), (even_x, y), (x, even_y)))
    if period is not None:
        excess = max(excess, _along_groups(group, period, xs, ys))
    # Centring takes one group's worth of variance out of the sums.
    centring = groups / (groups - 1)
    if np.count_nonzero(sizes) >= FEWEST_GROUPS:
        robust = _sandwich(group, xs, ys) - 1
        if robust > excess * centring:
            return robust, max(groups, FEWEST_GROUPS) - 1
    return excess * centring, math.inf
