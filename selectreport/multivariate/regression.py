"""Does each feature add anything, given the others?"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from selectreport.multivariate.coefficients import coefficient_table
from selectreport.multivariate.design import Block, Design, Layout, block_of
from selectreport.multivariate.exact import exact_members
from selectreport.multivariate.inflation import variance_inflation
from selectreport.multivariate.joint_model import JointModel, JointTest, Request, shrunk
from selectreport.multivariate.linear import LinearFit
from selectreport.multivariate.logit import LogitFit
from selectreport.multivariate.robust import RobustFit
from selectreport.results import Regression, Step, TestResult
from selectreport.stats.column import Column
from selectreport.stats.corrections import adjust_named, significant
from selectreport.stats.dependence import standard
from selectreport.stats.methods import Description
from selectreport.stats.tails import p_from
from selectreport.univariate.findings import verdict_fields
from selectreport.wording import p_words, series

ABOUT = Description(
    "regression",
    "Regression",
    "Fits all features together by the regression that suits the target, and "
    "tests each feature's terms jointly. Numbers enter as straight lines, so a curved effect can "
    "seem to add nothing. Where the regression decides, a curve that it misses gets a spline.",
    "Given the other features, every coefficient of {x} in the model of {y} is zero.",
    "Given the other features, {x} still helps to explain {y}.",
)

CLEAR_Z = 3.0


@dataclass
class Fitted:
    summary: Regression
    tests: dict[str, TestResult] = field(default_factory=dict)
    log10_p: dict[str, float] = field(default_factory=dict)
    """When it decides: in the final model, or at the step where the feature left."""
    cautious: dict[str, float] = field(default_factory=dict)
    """In the full model, and only where its conditions allow a flag to rest on it."""
    aliased: dict[str, list[str]] = field(default_factory=dict)
    exact: list[str] = field(default_factory=list)
    """The features that together give the target exactly."""
    separated: bool = False
    """Together the features tell every row's class."""
    turned: dict[str, float] = field(default_factory=dict)
    """The coefficients whose sign is against the feature's clear correlation with the target."""
    exempt: dict[str, TestResult] = field(default_factory=dict)
    """The features that may not be removed, each with the test whose finding has no term."""
    family: int = 0
    """How many features the correction runs over."""


def _blocks(columns: Sequence[Column], model: JointModel) -> tuple[list[Block], dict[str, str]]:
    """The strongest features that fit. One more term is allowed, since one may prove aliased."""
    blocks, left_out, room = [], {}, model.room()
    for place, column in enumerate(columns, 1):
        if room < 0:
            left_out[column.name] = model.no_room()
            continue
        levels = max(room, model.room() // 2, 2)
        waiting = sum(later.name in model.request.evident for later in columns[place:])
        if waiting and column.name not in model.request.controls:
            # A category leaves a term for each of those, or else half of the room.
            levels = max(room - waiting, room // 2, 2)
        levels = min(model.limits.levels, levels)
        fewest, presence_only = model.fewest_rows(), column.name in model.request.presence_only
        block = block_of(
            column, levels, fewest, presence_only=presence_only, curves=model.request.curves
        )
        if block is None:
            left_out[column.name] = (
                f"It has no two values or levels of {fewest:,} rows among the rows fitted."
            )
        elif len(block.labels) > room + (room == 0):
            left_out[column.name] = model.no_room()
        else:
            blocks.append(block)
            room -= len(block.labels)
    return blocks, left_out


def _stepwise(
    model: JointModel, design: Design, layout: Layout, tests: dict[str, JointTest]
) -> tuple[dict[str, float], list[Step]]:
    """Removes the least significant feature and refits, until all that remain pass."""
    request, names, steps = model.request, list(layout.spans), list[Step]()
    log10_p: dict[str, float] = {}
    while True:
        log10_p |= {name: tests[name].counted for name in tests if name not in request.controls}
        adjusted = adjust_named(log10_p, request.correction, request.alpha, request.family)
        free = [
            name for name in reversed(names) if name in log10_p and name not in request.overridden
        ]
        worst = max(free, key=lambda name: round(log10_p[name], 9), default=None)
        if worst is None or significant(adjusted[worst], request.alpha):
            return log10_p, steps
        names.remove(worst)
        figures = {"log10_p": log10_p[worst], "log10_p_adjusted": adjusted[worst]}
        steps.append(Step(feature=worst, remaining=len(names), **figures))
        smaller = design.layout(names)
        tests = model.tests(model.fit(design, smaller, len(layout.spans)), design, smaller)


def _result(name: str, test: JointTest, vif: float, model: JointModel) -> TestResult:
    entry, reading = ABOUT, shrunk(test.reading, test.design_effect)
    note, counted = None, p_words(test.counted, model.request.alpha)
    linear = model.kind == "ols" and not model.request.target.extras
    differs = counted != p_words(test.p.log10, model.request.alpha)
    if differs and model.request.target.extras:
        note = f"The larger p with robust errors counts: {counted}."
    elif differs:
        cause = "Residual variance is unequal" if linear else "The classes are nearly separated"
        other = "HC3" if linear else "score-test"
        note = f"{cause}, so the larger {other} p counts: {counted}."
    return TestResult(
        n=model.target.margin.n,
        symbol=reading.symbol,
        statistic=reading.observed,
        df=list(reading.df),
        vif=vif,
        robust_p=None if test.robust is None or not linear else p_from(test.robust),
        design_effect=test.design_effect if model.request.dependence else None,
        note=note,
        **entry.stated(name, model.target.margin.name),
        **verdict_fields(test.p, reading, model.request.alpha),
    )


def _notes(blocks: Sequence[Block], tests: dict[str, JointTest], layout: Layout) -> list[str]:
    notes = []
    if pooled := [block.name for block in blocks if block.pooled]:
        notes.append(f"Rare levels are pooled in {series(pooled)}.")
    partial = [
        b.name
        for b in blocks
        if (s := layout.spans.get(b.name)) and s.stop - s.start < len(b.labels)
    ]
    if partial:
        notes.append(f"Terms that repeat a stronger feature's are left out of {series(partial)}.")
    if any(
        test.reading.symbol.startswith("Wald") and test.robust is None for test in tests.values()
    ):
        notes.append(
            "The fit is large, so it uses Wald tests where they are safe "
            "and likelihood ratios elsewhere."
        )
    if any(test.design_effect > 1 for test in tests.values()):
        notes.append(
            "Standard errors, statistics and p-values allow for the dependence between rows."
        )
    return notes


def _turned(
    model: JointModel, fit: LinearFit | LogitFit | RobustFit, design: Design, layout: Layout
) -> dict[str, float]:
    target = model.target
    if len(fit.coefficients) > 1:
        return {}
    if isinstance(fit, RobustFit):
        response = fit.fits[0].response
        y: np.ndarray = (
            response.weight * response.state(np.full(fit.n, response.intercept)).residuals
        )
    else:
        y = target.codes == model.others[0] if model.others else target.margin.values[target.codes]
    alone, beta = fit.terms @ standard(y) / fit.n**0.5, fit.coefficients[0]
    # A second term for being missing leaves the first its meaning. Levels and curves do not.
    bent = {*design.factors, *(model.request.curves or ())}
    slopes = {n: s.start for n, s in layout.spans.items() if s.stop - s.start == 1 or n not in bent}
    return {n: float(beta[i]) for n, i in slopes.items() if alone[i] * np.sign(beta[i]) < -CLEAR_Z}


def regress(columns: Sequence[Column], request: Request) -> Fitted:
    """`columns` come strongest first."""
    model = JointModel(request)
    margin = model.target.margin
    if len(margin) < 2 or margin.n < 3:
        why = "The rows that the fit could use are too few, or have one value of the target."
        left_out = dict.fromkeys((column.name for column in columns), why)
        return Fitted(
            Regression(
                model=model.kind, n=margin.n, outcome=margin.name, fitted=[], not_fitted=left_out
            )
        )
    blocks, left_out = _blocks(columns, model)
    design = Design(blocks, margin.n)
    layout = design.layout(block.name for block in blocks)
    if len(layout.columns) > model.room() + 1:
        left_out[blocks.pop().name] = model.no_room()
        layout = design.layout(block.name for block in blocks)
    for name, sources in layout.aliased.items():
        left_out[name] = f"It is an exact linear combination of {series(sources)}."
    fit = model.fit(design, layout, len(layout.spans))
    tests = {} if fit.exact else model.tests(fit, design, layout)
    log10_p, steps = {name: test.counted for name, test in tests.items()}, list[Step]()
    if request.decides and tests:
        log10_p, steps = _stepwise(model, design, layout, tests)
    exact = exact_members(fit, layout) if isinstance(fit, LinearFit) and fit.exact else []
    notes, conditions = _notes(blocks, tests, layout), fit.conditions()
    if exact:
        notes.insert(
            0, f"{margin.name} follows exactly from {series(exact)}, so there are no p-values."
        )
    if isinstance(fit, RobustFit):
        notes += ["The fit is weighted, and its errors are robust."] * (
            request.target.weight is not None
        )
        notes += ["Its errors allow for overdispersion."] * (model.kind == "poisson")
        if (concordance := fit.concordance()) is not None:
            notes.append(f"Its concordance on these rows is {concordance:.3f}.")
    outcomes = [margin.label(k) for k in model.others] if model.kind == "multinomial" else [None]
    scale = (margin.as_values.mean, margin.as_values.sd) if model.kind == "ols" else (0.0, 1.0)
    inflation = {name: test.design_effect for name, test in tests.items()}
    summary = Regression(
        model=model.kind,
        n=margin.n,
        outcome=model.outcome,
        fitted=list(layout.spans),
        not_fitted=left_out,
        terms=coefficient_table(fit, design, layout, list(outcomes), scale, inflation)[
            model.kind == "cox" :
        ],
        r_squared=None if model.kind == "cox" else min(1.0, max(0.0, fit.r_squared)),
        df_residual=fit.df,
        exact_fit=fit.exact,
        conditions=conditions,
        steps=steps,
        notes=notes,
    )
    vifs = variance_inflation(design, layout)
    trusted = isinstance(fit, LinearFit) or conditions[0].met
    cautious = {
        name: max(t.p.log10, t.p.log10 if t.robust is None else t.robust)
        for name, t in tests.items()
    }
    results = {name: _result(name, test, vifs[name], model) for name, test in tests.items()}
    return Fitted(
        summary,
        results,
        log10_p,
        cautious if trusted else {},
        layout.aliased,
        exact,
        fit.separated,
        _turned(model, fit, design, layout),
    )
