"""A table of text and figures, with column widths for print.

WeasyPrint's automatic table layout measures every cell twice, and its fixed layout breaks a figure
that does not fit. So the widths are estimated here, and no figure is ever broken.
"""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from selectreport.report.figures import ABSENT, EM, clip_apart, width

FULL, HALF = 65.0, 31.0
"""The width of the page's text, and of one of two columns, in em of a table's type."""
MARKS = {True: "✓", False: "✗", None: ABSENT}
GAP = 1.2
SHORT, LONGEST_WORD = 11.0, 14.0
"""Cells up to `SHORT` stay on one line if they can; words over `LONGEST_WORD` may be broken."""


class Row(NamedTuple):
    label: str
    cells: Sequence[str] = ()
    spoken: str = ""
    """What a plot draws of this row, for screen readers and as a tooltip."""
    link: int | None = None
    """The rank of the feature that the label names."""
    aside: bool = False
    """Not a level or feature like the others: missing values, folded levels, probes."""
    marked: Container[str] = ()
    """The heads of the cells that stand out."""


@dataclass(frozen=True)
class TextTable:
    kind: str
    heads: Sequence[str]
    """Over the labels, then over each column of cells."""
    rows: Sequence[Row]
    caption: str = ""
    words: Container[str] = ()
    """The heads of the columns that hold words; the others hold figures."""
    label_width: int = 44
    """Longer labels are cut to about this many letters."""
    room: float = FULL
    fills: bool = True
    """Whether it is spread over all of its room."""

    def without_empty_columns(self) -> TextTable:
        used = [
            index
            for index in range(len(self.heads) - 1)
            if any(row.cells[index] != ABSENT for row in self.rows)
        ]
        rows = [row._replace(cells=[row.cells[index] for index in used]) for row in self.rows]
        return replace(self, heads=[self.heads[0], *(self.heads[i + 1] for i in used)], rows=rows)

    @cached_property
    def labels(self) -> list[str]:
        return clip_apart([row.label for row in self.rows], self.label_width)

    @cached_property
    def widths(self) -> list[float]:
        """In em. They add up to more than the room only where the type must be made smaller."""
        lines = [(label, *row.cells) for label, row in zip(self.labels, self.rows, strict=True)]
        columns = list(zip(self.heads, *lines, strict=True))
        whole = [_widest(column) for column in columns]
        if (spare := self.room - sum(whole)) >= 0:
            spare = spare if self.fills else min(spare, len(whole))
            return [round(size + spare / len(whole), 2) for size in whole]
        words = [min(_widest(" ".join(column).split(" ")), LONGEST_WORD) for column in columns]
        least = [max(w, min(_widest(c[1:]), SHORT)) for w, c in zip(words, columns, strict=True)]
        if sum(least) > self.room:
            least = words
        share = max(self.room - sum(least), 0) / (sum(whole) - sum(least) or 1)
        return [
            round(low + share * (high - low), 2) for low, high in zip(least, whole, strict=True)
        ]

    @property
    def scale(self) -> float:
        return min(round(self.room / sum(self.widths), 2), 1)


def _widest(texts: Sequence[str]) -> float:
    return EM * max(map(width, set(texts)), default=0) + GAP
