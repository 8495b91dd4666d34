"""Chooses each feature's tests from its type and margins, never from its relation to the target."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from selectreport.results import Profile
from selectreport.spec.model import Tests
from selectreport.stats.column import Column
from selectreport.stats.companions import COMPANIONS
from selectreport.stats.families import FAMILIES
from selectreport.stats.margin import fewest_rows
from selectreport.stats.methods import MAIN_TESTS, SCORE_TESTS, Method
from selectreport.stats.null_model import NullModel, scores_of
from selectreport.stats.overlap import Overlap
from selectreport.stats.pair import Pair
from selectreport.univariate.findings import Choice
from selectreport.univariate.profile import shortfall
from selectreport.univariate.searches import Search, searches
from selectreport.wording import count, number, sentence, series

SHAPE_SHARE, SHAPE_SHARE_OF_EVENTS = 0.3, 0.08
"""What curves take from the main test. Counts and survival have few events, and none to spare."""
LEAST_APART, MOST_APART = 0.1, 0.5
"""A test of other rows than the main test's weighs as much as those rows, within these limits."""
SET_ASIDE = {
    **{"interaction": 0.06, "band": 0.025, "cycle": 0.02, "classes": 0.05, "changes": 0.35},
    **dict.fromkeys(("mean", "spread", "levels"), 0.01),
}
"""Weights that come off first. A large effect has so small a p-value that it needs little."""
TAKES_FROM = {"curvature": ("shape", 0.8), "order": ("main", 0.65)}
"""Searches for weak effects, each with the test that it shares a weight with, and its share."""
USUAL_MAIN_WEIGHT = 0.64
FEWEST_BINS = 3
FEWEST_AMOUNTS = 10


class Screen(NamedTuple):
    """Why a feature is dropped without a test."""

    reason: str
    explanation: str


@dataclass(frozen=True)
class Plan:
    main: Choice | None = None
    companions: tuple[Choice, ...] = ()
    screen: Screen | None = None
    searches: tuple[Search, ...] = ()
    later: tuple[str, ...] = ()
    """Companions that need more than the two columns, such as `interaction`."""

    @property
    def choices(self) -> tuple[Choice, ...]:
        return (self.main, *self.companions) if self.main else self.companions

    @property
    def steps(self) -> list[tuple[str, str]]:
        """Each planned test, and why."""
        steps = [(choice.role.id, choice.why) for choice in self.choices]
        also = [*(search.role for search in self.searches), *self.later]
        return steps + [(", ".join(also), "These are shown where they find the evidence.")] * bool(
            also
        )

    @property
    def weights(self) -> dict[str, float]:
        """Each test's share in the weighted Bonferroni combination. They add up to 1."""
        roles = [*(search.role for search in self.searches), *self.later]
        weights = {"main": 1.0} if self.main else {}
        for choice in self.companions:
            share = choice.share if weights else 1.0
            weights = {role: weight * (1 - share) for role, weight in weights.items()}
            weights[choice.role.id] = share
        for role, (giver, share) in TAKES_FROM.items():
            if role in roles:
                weights[role], weights[giver] = share * weights[giver], (1 - share) * weights[giver]
        aside = {role: SET_ASIDE[role] for role in roles if role in SET_ASIDE}
        if not weights:
            aside = {role: weight / sum(aside.values()) for role, weight in aside.items()}
        left = 1 - sum(aside.values())
        return {role: round(left * weight, 12) for role, weight in weights.items()} | aside


def _consider(test: str | Method, pair: Pair, why: str = "") -> Choice:
    method = MAIN_TESTS[test] if isinstance(test, str) else test
    overlap = method.overlap(pair)
    return Choice(method, method, overlap, method.conditions(overlap), why)


def _failures(choice: Choice) -> str:
    return series([condition.figure for condition in choice.conditions if not condition.met])


def _score_choice(pair: Pair, model: NullModel, test: str | None = None) -> Choice:
    target = model.target
    own = FAMILIES[target.family].tests["numeric"] if target.has_rate else "score"
    method = SCORE_TESTS[test or own]
    side = scores_of(pair.x) if pair.x.ordered and method.id != "log_rank" else pair.x.as_groups
    named = {"weight": "weights", "exposure": "exposure", "duration": "censoring"}
    allowed = series(
        [*(named[key] for key in target.extras), *["the controls"] * bool(model.controls)]
    )
    form = "levels" if side.scores is None else "ranks" if side.ranked else "values"
    why = f"{pair.x.type} feature, {target.family} target: its {form}, allowing for {allowed}"
    return Choice(method, method, Overlap(pair, side, pair.y.as_groups), [], sentence(why))


def _asked_score(
    pair: Pair, own: Choice, model: NullModel, listed: Sequence[str], pinned: str | None
) -> Choice:
    """Only the log-rank test differs from the planner's own. If pinned, it compares bins."""
    if pinned == "log_rank" or ("log_rank" in listed and not pair.x.quantity and not pinned):
        choice = _score_choice(pair.binned if pair.x.quantity else pair, model, "log_rank")
        return replace(choice, why="The spec asks for it.", textbook=True)
    return own


def own_choice(pair: Pair, model: NullModel | None = None) -> Choice:
    if model:
        return _score_choice(pair, model)
    first, *second = FAMILIES[pair.y.type].main_tests(pair.x.type)
    choice = _consider(first, pair)
    kind = "bins" if pair.x.binned else f"{pair.x.type} feature"
    why = f"{kind}, {pair.y.type} target"
    if choice.sound:
        return replace(choice, why=sentence(f"{why}, and each column on its own suits this test"))
    why += f": {_failures(choice)}, so "
    if second:
        choice = _consider(second[0], pair)
        why += "an exact test" if choice.method.id == "fisher_exact" else "ranks"
        why += "" if choice.sound else f"; {_failures(choice)}, so "
    return replace(
        choice, why=sentence(why + ("" if choice.sound else "an exact or permutation p-value"))
    )


def _asked_choice(pair: Pair, own: Choice, listed: Sequence[str], pinned: str | None) -> Choice:
    if pinned:
        return replace(_consider(pinned, pair, "The spec pins this test."), textbook=True)
    preferred = dict.fromkeys(
        [own.method.id, *FAMILIES[pair.y.type].main_tests(pair.x.type), *MAIN_TESTS]
    )
    fitting = [t for t in preferred if t in listed and MAIN_TESTS[t].fits(pair.x.type, pair.y.type)]
    if not fitting:
        why = f"No listed test fits, so the planner chose. {own.why}"
        return replace(own, why=why) if listed else own
    kinds = f"{pair.x.type} feature, {pair.y.type} target"
    options = [
        _consider(test, pair, f"The spec lists it, and it fits: {kinds}.") for test in fitting
    ]
    return replace(next((option for option in options if option.sound), options[0]), textbook=True)


def companion(
    role: str, pair: Pair, purpose: str, model: NullModel | None, method: Method | None = None
) -> Choice:
    choice = _consider(method, pair) if method and not model else own_choice(pair, model)
    detail = choice.why.partition(": ")[2]
    why = f"{purpose}; {detail}" if detail else f"{purpose}."
    return replace(choice, role=COMPANIONS[role], why=why)


def _apart(choice: Choice, rows: int, of: int) -> Choice:
    return replace(choice, share=min(max(rows / of, LEAST_APART), MOST_APART))


def _missingness(pair: Pair, model: NullModel | None) -> Choice:
    absent, special = int(pair.x.counts[pair.x.keys > 0].sum()), pair.x.type != "binary"
    purpose = f"No finite value on {absent:,} of {pair.n:,} rows"
    purpose += ", where each special code is a group of its own" * special
    choice = _apart(companion("missingness", pair, purpose, model), absent, pair.n)
    if not special:
        return choice
    h0 = "{y} is the same where {x} is present, is missing, or has any one special code."
    h1 = "{y} differs between rows where {x} is present, is missing, or has each special code."
    return replace(choice, role=replace(choice.role, h0=h0, h1=h1))


def obstacle(pair: Pair, fewest: int) -> str | None:
    """Why a pair gives no test, as a clause. A handful of rows may never carry a decision."""
    if pair.n < max(3, fewest):
        return f"it has a value on only {count(pair.n, 'row')}"
    for margin, where in ((pair.y, " where it is present"), (pair.x, "")):
        others = pair.n - int(margin.counts.max())
        if not others:
            return f"{margin.name} has one value on the rows{where or ' that can be used'}"
        if others < fewest:
            return (
                f"{margin.name} differs from its usual value on only {count(others, 'row')}{where}"
            )
        if not margin.quantity and len(margin) == pair.n:
            return "no level occurs twice"
    return None


def _amounts(pair: Pair, fewest: int) -> Pair | None:
    """The other rows of a target that is mostly one value, as claims are mostly zero."""
    counts = pair.y.counts
    if not pair.y.quantity or len(counts) <= FEWEST_AMOUNTS or 2 * counts.max() < pair.n:
        return None
    amounts = pair.restricted(np.ones(len(pair.x), bool), counts < counts.max())
    return amounts if amounts.n >= 2 * FEWEST_AMOUNTS and not obstacle(amounts, fewest) else None


def _without_values(column: Column, whole: Pair, pair: Pair, fewest: int) -> Screen | None:
    """Why a column's values give no test, though its missing values still may."""
    if column.identifier:
        why = f"An identifier or free text ({column.reason}), so its values are not tested."
        return Screen("identifier", why)
    if len(whole.x) == 1:
        return Screen("constant", "It has one value, so it cannot tell rows apart.")
    cause = obstacle(pair, fewest)
    return Screen("untestable", f"Its values cannot be tested: {cause}.") if cause else None


def plan_feature(
    column: Column,
    pair: Pair,
    missingness: Pair | None,
    profile: Profile,
    tests: Tests,
    pinned: str | None,
    later: tuple[str, ...] = (),
    *,
    two_readings: bool = False,
    model: NullModel | None = None,
) -> tuple[Plan, Plan]:
    """The plan that the spec asks for, and the planner's own. They are one object where they agree.

    A plan with a `screen` and companions tests only whether the feature is missing.
    """
    if not pair.n:
        why = "It has no finite value on any row used."
        if column.special is not None and column.special.any():
            why = "It holds only special codes. To test them as levels, remove its `special`."
        own = Plan(screen=Screen("all_missing", why))
        return own, own
    whole, fewest = pair, fewest_rows(len(column.values))
    pair = whole.without_strays(fewest)
    missingness = missingness and missingness.without_strays(fewest)
    screen, limits = _without_values(column, whole, pair, fewest), tests.variance
    failure = limits and shortfall(profile, limits.threshold, limits.max_share)
    if failure and not screen:
        own = Plan(screen=Screen("low_variance", sentence(failure)))
        return own, own
    companions = []
    if not screen and pair.x.ordered and len(pair.binned.x) >= FEWEST_BINS:
        purpose = f"{len(pair.binned.x)} bins can show a pattern that is not a steady rise or fall"
        share = SHAPE_SHARE_OF_EVENTS if model and model.target.has_rate else SHAPE_SHARE
        companions.append(replace(companion("shape", pair.binned, purpose, model), share=share))
    if (
        not screen
        and not (model and model.target.exposure is not None)
        and (amounts := _amounts(pair, fewest))
    ):
        usual = number(pair.y.values[pair.y.counts.argmax()], 6)
        purpose = (
            f"Ranks hardly tell apart the {amounts.n:,} rows where {pair.y.name} is not {usual}"
        )
        companions.append(_apart(companion("amount", amounts, purpose, model), amounts.n, pair.n))
    if missingness and not obstacle(missingness, fewest):
        companions.append(_missingness(missingness, model))
    main = None if screen else own_choice(pair, model)
    if main and pair.n < whole.n:
        aside = f"It sets aside {count(whole.n - pair.n, 'row')} in very rare levels."
        main = replace(main, why=f"{main.why} {aside}")
    ranked = bool(main and main.overlap.b.ranked)
    found = (
        tuple(searches(pair, ranked=ranked, two_readings=two_readings, model=model)) if main else ()
    )
    later = later if main or companions else ()
    own = Plan(main, tuple(companions), screen, found, later)
    if tests.associates and not tests.association:
        companions = [choice for choice in companions if choice.role.id in tests.listed]
        found, later = (
            (),
            tuple(role for role in later if role in tests.listed and (main or companions)),
        )
    if main and model:
        main = _asked_score(whole, main, model, tests.named, pinned)
    elif main:
        main = _asked_choice(whole, main, tests.named, pinned)
    asked = Plan(main, tuple(companions), screen, found, later)
    return own if asked == own else asked, own


def misfit(pinned: str, feature: str, target: str) -> str | None:
    """Why a pinned test cannot run, with the tests that can."""
    if pinned in SCORE_TESTS or MAIN_TESTS[pinned].fits(feature, target):
        return None
    fitting = ", ".join(test for test, method in MAIN_TESTS.items() if method.fits(feature, target))
    return (
        f"{pinned} does not fit a feature of type {feature} with a target of type {target}. "
        f"Use one of {fitting}, or change the feature's type."
    )
