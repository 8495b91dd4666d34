"""Probes: random columns that show what noise looks like."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from selectreport.decision.assemble import measured_tests, strength_fields
from selectreport.decision.selection import Selection
from selectreport.decision.technique import Review, Technique
from selectreport.results import Probe
from selectreport.stats.column import Column, Ints
from selectreport.stats.methods import Description
from selectreport.stats.permutation import seeded
from selectreport.stats.tails import p_from
from selectreport.univariate.evidence import FeatureContext, plan_column, run_tests

KINDS = ("normal", "categorical", "skewed", "binary", "count")


def _column(name: str, order: Ints, seed: int) -> Column:
    rng, n = seeded(seed, name), len(order)
    values = np.empty(n)
    match name.partition("(")[2].rstrip(")"):
        case "categorical":
            values[order] = rng.integers(5, size=n, dtype=np.int8)
            return Column(name, "categorical", values, tuple("abcde"))
        case "binary":
            values[order] = rng.integers(2, size=n, dtype=np.int8)
            return Column(name, "binary", values, ("0", "1"))
        case "count":
            values[order] = rng.geometric(0.3, n)
        case kind:
            values[order] = rng.standard_normal(n) if kind == "normal" else rng.lognormal(size=n)
    return Column(name, "numeric", values)


def _probe(order: Ints, context: FeatureContext, name: str) -> Probe:
    planned = plan_column(context, _column(name, order, context.spec.seed))
    found = run_tests(context, planned)
    tests, log10_p = measured_tests(context.spec, found), found.score("association").log10_p
    return Probe(
        name=name,
        type=found.type,
        test=found.association.tests[0].test if found.association else None,
        p_value=None if log10_p is None else p_from(log10_p),
        mutual_information=next(
            (t.statistic for t in tests if t.test == "mutual_information"), None
        ),
        tests=tests,
        **strength_fields(found),
    )


class Probes(Technique):
    about = Description(
        "probes",
        "Probes",
        "Seeded random columns go through the same single-feature tests to show what noise looks "
        "like. They are never selected and are outside the correction.",
    )
    gives_verdicts = False

    def review(self, selection: Selection) -> Review:
        return Review()

    def run_fields(self, selection: Selection) -> dict[str, Any]:
        context, dataset = selection.context, selection.context.dataset
        names = [f"probe {i + 1} ({KINDS[i % len(KINDS)]})" for i in range(self.options.count)]
        # Values are dealt out by target, group and time, so the order of the file cannot matter.
        keys = [
            key
            for key in (dataset.time, dataset.group, *dataset.target.extras.values())
            if key is not None
        ]
        work = partial(_probe, np.lexsort([*keys, context.shared.target.codes]).astype(np.int32))
        shared = replace(
            context.shared,
            settings=replace(context.shared.settings, described=False),
            measures={c: t.measure for c, t in selection.techniques.items()},
        )
        return {"probes": context.pool.map("Testing probes", work, shared, names) if names else []}


TECHNIQUE = Probes
