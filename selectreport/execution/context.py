"""One spec on one set of rows: what every technique draws on."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from selectreport.data import Dataset
from selectreport.errors import DataError
from selectreport.execution import sampling
from selectreport.execution.pool import Pool, Work
from selectreport.results import Decision
from selectreport.spec import LoadedSpec, Spec
from selectreport.stats.column import Column, Ints
from selectreport.stats.dependence import Dependence, standard
from selectreport.stats.families import target_scores
from selectreport.stats.intervals import RARE_EVENT
from selectreport.stats.margin import LARGEST, usable
from selectreport.stats.null_model import NullModel
from selectreport.stats.pair import Coded
from selectreport.stats.score import Contrasts
from selectreport.stats.subsets import Subsets
from selectreport.univariate.calendar import Calendar
from selectreport.univariate.changes import new_parts
from selectreport.univariate.evidence import ColumnFault, Evidence, FeatureContext, Measure, Subject
from selectreport.univariate.findings import TestSettings

MOST_FAULTS = 20


@dataclass(frozen=True, eq=False)
class Context:
    loaded: LoadedSpec
    dataset: Dataset
    pool: Pool
    _samples: dict[str, Column] = field(default_factory=dict, repr=False)

    @property
    def spec(self) -> Spec:
        return self.loaded.spec

    @property
    def rows(self) -> int:
        return len(self.dataset.target.values)

    @cached_property
    def overrides(self) -> dict[str, Decision]:
        return {name: f.decision for name, f in self.dataset.features.items() if f.decision}

    @cached_property
    def controls(self) -> list[str]:
        return sorted(name for name, f in self.dataset.features.items() if f.role == "control")

    @cached_property
    def shuffled(self) -> Ints:
        return sampling.shuffled_rows(self.dataset, self.spec.seed)

    @cached_property
    def shared(self) -> FeatureContext:
        """The part that the work on each feature needs."""
        spec, dataset = self.spec, self.dataset
        if not usable(dataset.target.values).all():
            raise DataError(
                f"The target {dataset.target.name} has values beyond ±{LARGEST:g}, too large to "
                "square. Rescale it, or list such values under `dataset.missing`."
            )
        yates = getattr(dict(spec.tests)["chi_square"], "yates", False)
        dependence = Dependence.of(dataset.group, dataset.time)
        target = Coded.of(dataset.target)
        model = plain = (
            NullModel(dataset.target, target, ())
            if dataset.target.extras or self.controls
            else None
        )
        if self.controls:
            model = NullModel(dataset.target, target, [*map(dataset.column, self.controls)])
        settings = TestSettings(
            spec.decision.alpha, spec.seed, yates, dependence, model, plain, self.rows
        )
        scores = standard(model.series()[-1] if model else target_scores(target))
        mean_effect = dependence.of_mean(scores) if dependence else 1.0
        shared = FeatureContext(
            dataset,
            spec,
            target,
            settings,
            mean_effect,
            scores=scores,
            has_partners=len(dataset.features) > 1,
        )
        if not dependence:
            return shared
        series = model.series() if model else Contrasts.of(dataset.target, ranks=False).series
        shared = replace(
            shared, settings=replace(settings, dependence=dependence.for_target(series))
        )
        if dependence.period is not None and dataset.time is not None:
            calendar = Calendar(dependence.period, dataset.time, dataset.time_is_date, series)
            shared = replace(shared, calendar=calendar)
        return replace(shared, target_changes=new_parts(dependence, series))

    @cached_property
    def has_rare_events(self) -> bool:
        """Whether the target is a rate, or has a class that is rare once the rows are weighted."""
        target = self.dataset.target
        sizes = np.bincount(self.shared.target.codes, target.weight)
        return target.has_rate or bool(sizes.min() < RARE_EVENT * sizes.sum())

    @property
    def effective_rows(self) -> float:
        """How many independent rows of equal weight would give a test the same power."""
        return self.rows * self.shared.settings.efficiency / self.shared.mean_effect

    @cached_property
    def halves(self) -> Subsets:
        return sampling.half_samples(self.dataset, self.shuffled, self.spec.seed)

    def gather(
        self,
        work: Work[Evidence | ColumnFault],
        measures: Mapping[str, Callable[[Subject], Measure | None]],
        *,
        subsets: bool = False,
    ) -> list[Evidence]:
        """Every feature's evidence, or one error with every column's fault."""
        shared = replace(self.shared, measures=measures)
        if subsets:
            shared = replace(shared, halves=self.halves, periods=sampling.periods_of(self.dataset))
        found = self.pool.map("Testing features", work, shared, list(self.dataset.features))
        pa.default_memory_pool().release_unused()  # The columns' text is now parsed.
        faults = [entry for entry in found if isinstance(entry, ColumnFault)]
        if misfits := [fault for fault in faults if fault.in_spec]:
            raise self.loaded.error(
                (
                    ("features", self.dataset.roles.keys.get(name, name), "test"),
                    f"{name}: {message}",
                )
                for name, message, _ in misfits
            )
        if faults:
            lines = [fault.message for fault in faults[:MOST_FAULTS]]
            more = [f"{len(faults) - len(lines):,} more columns have faults."]
            raise DataError("\n".join(lines + more * (len(faults) > len(lines))))
        return [entry for entry in found if isinstance(entry, Evidence)]

    @property
    def sample_size(self) -> int:
        """How many rows a model of the target is fitted on."""
        target, size = self.shared.target.margin, sampling.SAMPLE_ROWS
        if not target.quantity or self.dataset.target.exposure is not None:
            rare = max(target.n - int(target.counts.max()), 1)
            size = min(max(size, sampling.RARE_ROWS * target.n // rare), sampling.LARGEST_SAMPLE)
        return min(size, self.rows)

    def sample(self, names: Sequence[str], size: int, *, ahead: bool = False) -> list[Column]:
        """The features on the first `size` of the shuffled rows. Small samples are cached.

        `ahead` reads the usual sample's rows at once, to spare reading each column again.
        """
        read_size = max(size, self.sample_size if ahead else 0)
        kept, rows = (
            self._samples if size <= sampling.LARGEST_SAMPLE else {},
            self.shuffled[:read_size],
        )
        lacking = [name for name in names if name not in kept or len(kept[name].values) < size]

        def read(name: str) -> Column:
            return self.dataset.column(name).take(rows)

        columns = self.pool.here("Reading rows for the joint analyses", read, lacking, self.rows)
        kept.update(zip(lacking, columns, strict=True))
        return [replace(kept[name], values=kept[name].values[:size]) for name in names]

    def sample_text(self, size: int) -> str:
        return f"a seeded sample of {size:,} of the {self.rows:,} rows"

    def on_rows(self, rows: Ints) -> Context:
        return Context(self.loaded, self.dataset.take(np.sort(rows)), self.pool)
