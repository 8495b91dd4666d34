"""The threshold rule of statistical disclosure control (Hundepool et al. 2012).

It applies only to what is shown: tests and decisions use every row.
"""

FEWEST_SHOWN = 5
SMALL_TABLE = 100
"""A table of up to this many rows is shown in full, as a textbook's is."""


def fewest_shown(rows: int) -> int:
    """The fewest rows that a report on a table of this size may name or give a figure for."""
    return FEWEST_SHOWN if rows > SMALL_TABLE else 1
