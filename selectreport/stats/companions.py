"""The tests that run beside a feature's main test, for the patterns that it cannot see."""

from selectreport.stats.methods import Description

_COMPANIONS = [
    Description(
        "shape",
        "Shape test",
        "Compares the target across about five quantile bins of an ordered feature, with the test "
        "that a categorical feature would get. It finds U shapes, thresholds and integer codes.",
        "{y} is distributed alike in every bin of {x}.",
        "{y} differs between bins of {x}, in any pattern.",
    ),
    Description(
        "missingness",
        "Missingness test",
        "Compares the target between rows with and without a finite value, with the test that a "
        "binary feature would get. Each special code is a group of its own.",
        "Whether {x} is missing is independent of {y}.",
        "{y} differs between rows where {x} is missing and rows where it is present.",
    ),
    Description(
        "amount",
        "Amount test",
        "Where a numeric target has one value on half of the rows or more, such as claims of "
        "zero, the planner tests the feature again on the other rows alone.",
        "Where {y} is not its usual value, it is independent of {x}.",
        "Where {y} is not its usual value, it depends on {x}.",
    ),
    Description(
        "interaction",
        "Interaction test",
        "Correlates the target with the product of two features' contrasts, such as their ranks or "
        "common levels, after each feature's own effect is removed. The p-value is that of the "
        "feature's best product, corrected for all those tried. The variance is robust.",
        "None of the products tried, of {x} with one other feature, is correlated with {y} beyond "
        "the two features' own effects.",
        "The effect of {x} on {y} depends on another feature.",
    ),
    Description(
        "curvature",
        "Curvature test",
        "Tests for a trend along the distance from the feature's middle rank. It finds U shapes, "
        "and classes that differ in the feature's spread.",
        "{y} does not change with how far {x} is from its median.",
        "{y} changes with how far {x} is from its median.",
    ),
    Description(
        "band",
        "Band test",
        "Scans both ends and all narrow bands of the feature, from an eighth of the rows down to "
        "1 in 256, and compares the most unusual band with the other rows. The p-value is "
        "corrected for all the bands scanned.",
        "{y} is the same in each band of {x} as elsewhere.",
        "{y} differs in some band of {x}.",
    ),
    Description(
        "mean",
        "Mean test",
        "Where the main test uses ranks, this compares the target's means across the feature's "
        "levels or bins. The five most extreme values at each end are first pulled in.",
        "The mean of {y} is the same at every level of {x}.",
        "The mean of {y} differs between levels of {x}.",
    ),
    Description(
        "spread",
        "Spread test",
        "Counts the feature's levels or bins against bins of the target. It finds a change in the "
        "target's spread or shape.",
        "The whole distribution of {y} is the same at every level of {x}.",
        "The distribution of {y} differs between levels of {x}, perhaps only in its spread.",
    ),
    Description(
        "classes",
        "Classes test",
        "Reads an undeclared target of many whole numbers as unordered classes.",
        "{x} is the same in every class of {y}.",
        "{x} differs between classes of {y}.",
    ),
    Description(
        "order",
        "Order test",
        "Reads an undeclared target of a few whole numbers as ordered, like a rating or a count.",
        "{y} tends to be neither higher nor lower anywhere along {x}.",
        "{y} tends to be higher for some values of {x} than for others.",
    ),
    Description(
        "levels",
        "Levels test",
        "Takes each common value of the feature as a level, and pools the rare ones. It finds "
        "numeric codes, and the common levels of a long-tailed category.",
        "{y} is the same at every common value of {x}.",
        "{y} differs between common values of {x}.",
    ),
    Description(
        "cycle",
        "Cycle test",
        "Compares the target across the hours, the weekdays, the days of the month and the months "
        "of a date. The p-value is the smallest of the four, times four.",
        "{y} is the same at every hour, weekday, day of the month and month of {x}.",
        "{y} differs by the hour, weekday, day of the month or month of {x}.",
    ),
    Description(
        "changes",
        "Test of changes",
        "With dependent rows, this correlates what is new in the feature with what is new in the "
        "target: what their own past does not predict (Haugh 1976), or how they differ from their "
        "group's mean.",
        "Changes in {x} are unrelated to changes in {y}.",
        "Changes in {x} go with changes in {y}.",
    ),
]
COMPANIONS = {entry.id: entry for entry in _COMPANIONS}
IMPLIED = COMPANIONS.keys() - {"shape", "missingness", "interaction"}
"""Companions that only `association` runs; a spec cannot list them."""
