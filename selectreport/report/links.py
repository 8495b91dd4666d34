"""Where in the report each flag's evidence is."""

from collections.abc import Container

from selectreport.results import Feature

PARTS_BY_FLAG = {
    "unstable": ("periods-{rank}", "stability"),
    "redundant": ("redundancy", "regression"),
    "useful_jointly": ("regression", "model-check", "shortlist"),
    "reversed": ("coefficients", "regression"),
    "dependent_rows": ("dependence",),
    "proxy": ("protected",),
}
"""The anchors that can support a flag, the best first. Others rest on the feature's chart."""


def flag_anchor(anchors: Container[str], feature: Feature, flag: str) -> str | None:
    wanted = PARTS_BY_FLAG.get(flag, ())
    said = feature.verdicts.get("regression")
    if flag == "useful_jointly" and not (said and said.passed):
        wanted = wanted[1:]
    if flag == "unstable" and feature.validation and feature.validation.faults:
        wanted = ("validation",)
    named = (anchor.format(rank=feature.rank) for anchor in (*wanted, "feature-{rank}"))
    return next((anchor for anchor in named if anchor in anchors), None)
