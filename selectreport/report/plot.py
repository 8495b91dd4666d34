"""The one kind of chart that the report uses: a table whose last columns are drawn.

Labels and figures are ordinary cells, so they can be searched, read aloud and set in any script;
WeasyPrint would set SVG text letter by letter. Each panel is one SVG beside all the rows, with
positions in percent, so it takes any width without scaling its marks.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from selectreport.report.axis import Axis, Tick
from selectreport.report.figures import width
from selectreport.results import Estimate

Tone = Literal["solid", "hollow", "probe"]

MOST_ROWS = 30
"""A plot cannot break across pages, so this is the most that one should hold."""


@dataclass(frozen=True)
class Row:
    label: str
    cells: Sequence[str] = ()
    spoken: str = ""
    """What the panels show of this row, for screen readers and as a tooltip."""
    link: int | None = None
    """The rank of the feature that the label names."""
    aside: bool = False
    """Not a level or feature like the others: missing values, folded levels, probes."""


@dataclass(frozen=True)
class Mark:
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
    most_ticks: int = 5
    marks: list[Mark] = field(default_factory=list)
    dashed: list[float] = field(default_factory=list)
    joined: list[Mark] = field(default_factory=list)
    fixed_ticks: list[Tick] | None = None

    @property
    def step(self) -> float:
        return 100 / (self.rows + 1)

    @property
    def ticks(self) -> list[Tick]:
        return self.axis.ticks(self.most_ticks) if self.fixed_ticks is None else self.fixed_ticks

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
    shared_widths: list[float] | None = None

    @property
    def widths(self) -> list[float]:
        """Of the label and cell columns, in em; the panels share what is left."""
        if self.shared_widths:
            return self.shared_widths
        columns = zip(self.heads, *((row.label, *row.cells) for row in self.rows), strict=True)
        letters = [max(map(width, texts)) for texts in columns]
        letters[0] = min(letters[0], self.label_width)
        return [round(0.56 * count + 1.1, 1) for count in letters]


def aligned(plots: Sequence[Plot]) -> list[Plot]:
    """The same plots, with the columns of each as wide as those of the others."""
    widths = [max(column) for column in zip(*(plot.widths for plot in plots), strict=True)]
    return [replace(plot, shared_widths=widths) for plot in plots]


def point(value: float | None, low: float | None, high: float | None) -> Estimate | None:
    """An estimate whose interval may be absent."""
    if value is None:
        return None
    return Estimate(
        value=value, low=value if low is None else low, high=value if high is None else high
    )


def extent(estimates: Iterable[Estimate | None]) -> list[float]:
    return [end for e in estimates if e for end in (e.low, e.value, e.high)]
