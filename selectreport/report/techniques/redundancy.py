"""The near-duplicates, and the heat map of similarities."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from selectreport.report import figures
from selectreport.report.lookup import shortened
from selectreport.report.plot import MOST_ROWS
from selectreport.report.table import Row, TextTable
from selectreport.results import Redundancy, ResultsFile

SHADES = 10
ALIKE = 0.3
"""The similarity from which a figure is printed."""
MOST_NUMBERED_TILES = 16


class Tile(NamedTuple):
    row: int
    column: int
    opacity: float
    text: str


class HeatMap(NamedTuple):
    names: list[str]
    tiles: list[Tile]
    spoken: list[str]
    """For each feature, the one that it most resembles."""


def part(results: ResultsFile, limits: Mapping[str, int]) -> dict[str, Any] | None:
    if not results.redundancy:
        return None
    twins, most = results.redundancy.twins, limits["twins"]
    rows = [Row(t.feature, [figures.clip(t.of), figures.fixed(t.similarity, 4)]) for t in twins]
    heads = ["Feature", "Nearly repeats", "Similarity"]
    caption = shortened(most, len(twins), "pair", "the first")
    table = TextTable("twins", heads, rows[:most], caption, heads[1:2], fills=False)
    return {"twins": table, "heat": heat_map(results.redundancy, limits["alike"])}


def heat_map(redundancy: Redundancy, filled: int = MOST_ROWS) -> HeatMap | None:
    """The features that resemble another, and others until there are `filled`."""
    matrix, places = redundancy.matrix, range(min(len(redundancy.names), MOST_ROWS))
    alike = {i for i in places for j in places if i != j and abs(matrix[i][j]) >= ALIKE}
    shown = sorted([*alike, *[i for i in places if i not in alike][: max(filled - len(alike), 0)]])
    names = [redundancy.names[i] for i in shown]
    if len(names) < 2:
        return None
    tiles, spoken = [], []
    for row in range(len(names)):
        others = {j: matrix[shown[row]][shown[j]] for j in range(len(names)) if j != row}
        for column, value in others.items():
            if shade := round(abs(value) * SHADES):
                numbered = len(names) <= MOST_NUMBERED_TILES and abs(value) >= ALIKE
                text = ">0.99" if 0.995 <= value < 1 else f"{value:.2f}"
                tiles.append(Tile(row, column, shade / SHADES, text * numbered))
        nearest = max(others, key=lambda j: abs(others[j]))
        spoken.append(f"most like {names[nearest]}, {others[nearest]:.2f}")
    return HeatMap(names, tiles, spoken)
