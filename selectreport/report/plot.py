"""The one kind of chart that the report uses: a table whose last columns are drawn.

Labels and figures are ordinary cells, so they can be searched, read aloud and set in any script;
WeasyPrint would set SVG text letter by letter. Each panel is one SVG beside all the rows, with
positions in percent, so it takes any width without scaling its marks.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from selectreport.report.axis import Axis, Tick
from selectreport.report.figures import EM, clip, clip_apart, width
from selectreport.report.table import FULL, GAP, HALF, Row
from selectreport.results import Estimate, Feature

Tone = Literal["solid", "hollow", "probe"]

MOST_ROWS = 30
"""A plot cannot break across pages, so this is the most that one should hold."""
MOST_BARS = 20
DENSE_ROWS = 12
RANGE_LETTERS = 27
"""A bin's cut points matter more than the width of its bar."""
NARROWEST_PANEL = 10
"""In em. Labels are cut shorter to leave this much."""
TICK_SIZE = 0.9
"""Of an axis label on screen, in em, with room for a wider font."""


class Mark(NamedTuple):
    kind: Literal["dot", "bar", "box"]
    y: float
    x: float
    low: float
    high: float
    tone: Tone = "solid"
    inner: tuple[float, ...] = ()
    """A box's quartiles and mean, or the chance level on a bar."""
    cut: tuple[bool, bool] = (False, False)
    """Whether it runs off the scale to the left, and to the right."""


@dataclass
class Panel:
    """One drawn column. The row after the last holds the axis."""

    title: str
    axis: Axis
    rows: int
    marks: list[Mark] = field(default_factory=list)
    dashed: list[float] = field(default_factory=list)
    joined: list[Mark] = field(default_factory=list)
    ticks_at: Sequence[float] = ()
    """In place of round values."""

    @property
    def step(self) -> float:
        return 100 / (self.rows + 1)

    def y(self, row: float) -> float:
        return round((row + 0.5) * self.step, 2)

    def rule(self, value: float | None) -> None:
        if value is not None:
            self.dashed.append(self.axis.x(value))

    def dot(self, row: int, estimate: Estimate | None, tone: Tone = "solid") -> None:
        if estimate:
            x = self.axis.x
            ends = x(estimate.low), x(estimate.high)
            cut = estimate.low < self.axis.low, estimate.high > self.axis.high
            self.marks.append(Mark("dot", self.y(row), x(estimate.value), *ends, tone, cut=cut))

    def bar(self, row: int, value: float, tone: Tone, chance: float | None = None) -> None:
        x = self.axis.x
        inner = () if chance is None else (x(chance),)
        low, high = sorted((x(0), x(value)))
        cut = value < self.axis.low, value > self.axis.high
        self.marks.append(Mark("bar", self.y(row), x(value), low, high, tone, inner, cut))


@dataclass(frozen=True)
class Plot:
    heads: Sequence[str]
    """Over the labels, then over each column of cells."""
    rows: Sequence[Row]
    panels: Sequence[Panel]
    caption: str = ""
    label_width: int = 36
    """Longer labels are cut to about this many letters."""
    room: float = FULL
    aligned_with: Sequence[Row] = ()
    """The rows of other plots whose columns must line up with these."""
    anchor: str = ""

    @property
    def dense(self) -> bool:
        """Whether its rows are closer in print, since it would tower over what is beside it."""
        return self.room == HALF and len(self.rows) > DENSE_ROWS

    @cached_property
    def cell_widths(self) -> list[float]:
        """In em, like the other widths."""
        cells = (row.cells for row in self.aligned_with or self.rows)
        columns = zip(self.heads[1:], *cells, strict=True)
        return [round(EM * max(map(width, texts)) + GAP, 1) for texts in columns]

    @cached_property
    def letters(self) -> int:
        """The length that labels are cut to."""
        spare = self.room - sum(self.cell_widths) - NARROWEST_PANEL * len(self.panels)
        least = RANGE_LETTERS if any(" to under " in row.label for row in self.rows) else 16
        return int(min(self.label_width, max(spare / EM, least)))

    @cached_property
    def labels(self) -> list[str]:
        return clip_apart([row.label for row in self.rows], self.letters)

    @cached_property
    def first_width(self) -> float:
        others = [self.heads[0], *(row.label for row in self.aligned_with)]
        labels = [*self.labels, *(clip(label, self.letters) for label in others)]
        return round(EM * max(map(width, labels)) + 0.5, 1)

    @cached_property
    def panel_width(self) -> float:
        """The panels share the room that the columns of text leave."""
        spare = self.room - self.first_width - sum(self.cell_widths)
        return max(spare / len(self.panels) - 1, 4)

    def ticks(self, panel: Panel) -> list[Tick]:
        return panel.axis.ticks(self.panel_width, panel.ticks_at)

    def least_width(self, *, phone: bool) -> float:
        """Under this the plot scrolls, so that no labels overprint. A phone has two ticks."""
        needs = [6.0]
        for panel in self.panels:
            ticks = self.ticks(panel)
            needs.append(EM * width(self.title(panel)))
            needs += [
                100 * (EM * (width(a.text) + width(b.text)) / 2 * TICK_SIZE + 0.4) / (b.x - a.x)
                for a, b in pairwise(ticks[:1] + ticks[-1:] if phone and ticks[3:] else ticks)
                if b.x > a.x
            ]
        panels = (max(needs) + 1.6) * len(self.panels)
        return round(self.first_width + sum(self.cell_widths) + panels, 1)

    def title(self, panel: Panel) -> str:
        return clip(panel.title, self.panel_width / EM)


def point(value: float | None, low: float | None, high: float | None) -> Estimate | None:
    """An estimate whose interval may be absent."""
    if value is None:
        return None
    return Estimate(
        value=value, low=value if low is None else low, high=value if high is None else high
    )


def extent(estimates: Iterable[Estimate | None]) -> list[float]:
    return [end for e in estimates if e for end in (e.low, e.value, e.high)]


def tone(feature: Feature) -> Tone:
    return "solid" if feature.decision == "keep" else "hollow"


def feature_row(feature: Feature, cells: Sequence[str], spoken: str = "") -> Row:
    return Row(feature.name, cells, spoken, link=feature.rank)


def cut_note(shown: int, total: int, which: str) -> str:
    return f" The {shown:,} {which} of {total:,} are shown." if shown < total else ""


Bar = tuple[Feature, float, float | None, Sequence[str]]
"""A feature, its value, its chance level, and the cells of its row."""


def bar_plot(
    heads: Sequence[str], bars: Sequence[Bar], axis: Axis, caption: str, dashed: float | None = None
) -> Plot:
    panel = Panel("", axis, len(bars))
    panel.rule(dashed)
    for row, (feature, value, chance, _) in enumerate(bars):
        panel.bar(row, value, tone(feature), chance)
    return Plot(
        ["Feature", *heads], [feature_row(bar[0], bar[3]) for bar in bars], [panel], caption
    )
