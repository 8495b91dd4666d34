"""One spec on one set of rows: what the per-feature work and the joint analyses draw on."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from selectreport import probes
from selectreport.column import Column, Ints
from selectreport.data import Dataset
from selectreport.errors import DataError
from selectreport.evidence import Bench
from selectreport.methods.dependence import Dependence
from selectreport.methods.margin import LARGEST, usable
from selectreport.methods.pair import Coded
from selectreport.methods.running import Settings
from selectreport.results import Decision
from selectreport.runner import Runner
from selectreport.sampling import half_samples, periods_of, shuffled_rows
from selectreport.spec import Spec
from selectreport.spec.model import Tests

KEPT_ROWS = 200_000
"""Samples up to this size are kept for the next analysis that wants one."""


@dataclass(frozen=True, eq=False)
class Study:
    spec: Spec
    dataset: Dataset
    runner: Runner
    _samples: dict[str, Column] = field(default_factory=dict, repr=False)

    @property
    def rows(self) -> int:
        return len(self.dataset.target.values)

    @cached_property
    def overrides(self) -> dict[str, Decision]:
        return {name: f.decision for name, f in self.dataset.features.items() if f.decision}

    @cached_property
    def shuffled(self) -> Ints:
        return shuffled_rows(self.dataset, self.spec.seed)

    @cached_property
    def bench(self) -> Bench:
        spec, dataset = self.spec, self.dataset
        if not usable(dataset.target.values).all():
            raise DataError(
                f"The target {dataset.target.name} has values beyond ±{LARGEST:g}, too large to "
                "square. Rescale it, or list such values under `dataset.missing`."
            )
        yates = bool(spec.tests.chi_square and spec.tests.chi_square.yates)
        dependence = Dependence.of(dataset.group, dataset.time)
        settings = Settings(spec.decision.alpha, spec.seed, yates, dependence)
        target = Coded.of(dataset.target)
        mean_effect = dependence.of_mean(target.as_series()) if dependence else 1.0
        bench = Bench(dataset, spec, target, settings, mean_effect)
        if not spec.tests.stability:
            return bench
        halves = half_samples(dataset, self.shuffled, spec.seed)
        return replace(bench, halves=halves, periods=periods_of(dataset))

    def probe_bench(self) -> Bench:
        order = probes.probe_order(self.dataset, self.bench.target)
        return replace(self.bench, probe_order=order, halves=None, periods=None)

    def columns(self, names: Sequence[str], rows: Ints | None) -> list[Column]:
        def read(name: str) -> Column:
            return self.dataset.column(name).take(rows)

        return self.runner.here("Reading rows for the joint analyses", read, names, self.rows)

    def sample(self, names: Sequence[str], size: int) -> list[Column]:
        """The features on the first `size` of the shuffled rows."""
        kept = self._samples if size <= KEPT_ROWS else {}
        lacking = [name for name in names if name not in kept or len(kept[name].values) < size]
        kept.update(zip(lacking, self.columns(lacking, self.shuffled[:size]), strict=True))
        return [replace(kept[name], values=kept[name].values[:size]) for name in names]

    def training(self, rows: Ints) -> "Study":
        """The same selection on some of the rows, without the tests that only inform."""
        idle = {*self.spec.techniques, "probes"} - {*self.spec.deciders, "variance", "association"}
        idle -= {self.spec.decision.rank_by}
        tests = {n: getattr(self.spec.tests, n) for n in self.spec.tests.listed if n not in idle}
        values = {key: getattr(self.spec, key) for key in Spec.model_fields}
        spec = Spec.model_construct(None, **values | {"tests": Tests(**tests)})
        return Study(spec, self.dataset.take(np.sort(rows)), self.runner)
