"""How weights, exposures, durations and controls are declared, and what is refused."""

import numpy as np
import pytest
from pytest import approx

import selectreport
from selectreport.errors import SelectReportError
from tests.running import analyze
from tests.targets.tables import CONTROL, COUNT, SURVIVAL, figures, p_of_x, table


@pytest.mark.parametrize(
    ("column", "value", "words"),
    [("w", -1, "negative"), ("w", np.nan, "no value"), ("years", 0, "although there is an event")],
)
def test_a_bad_weight_or_exposure_names_its_row(column, value, words):
    frame = table("counts").frame.assign(w=1.0)
    frame.loc[4, [column, "y"]] = value, 1
    with pytest.raises(SelectReportError, match=f"{words}.* row .*`where`"):
        analyze(frame, COUNT, dataset={"weight": "w"})


def test_rows_without_weight_or_exposure_are_left_out_and_counted():
    frame = table("counts").frame.assign(w=1.0)
    frame.loc[:2, "w"], frame.loc[3:4, ["years", "y"]] = 0, 0
    results = analyze(frame, COUNT, dataset={"weight": "w"})
    assert results.data.rows_filtered == 5
    assert figures(results) == approx(figures(analyze(frame[5:].drop(columns="w"), COUNT)))


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        ({"target": COUNT, "tests": ["mutual_information"]}, "mutual_information.*count"),
        ({"target": "y", "dataset": {"weight": "years"}, "tests": ["anova"]}, "anova.*weight"),
        ({"target": {"name": "y", "exposure": "years"}}, "type: count"),
        ({"target": {"name": "y", "type": "survival"}}, "duration"),
    ],
)
def test_pairs_that_cannot_work_are_refused_by_name(spec, words):
    with pytest.raises(SelectReportError, match=words):
        analyze(table("counts").frame, **spec)


def test_page_one_points_out_an_undeclared_exposure():
    assert any("exposure: years" in n for n in analyze(table("counts").frame).notices)


def test_the_selector_takes_weights_and_a_structured_y():
    frame, spec = table("weights")
    fitted = selectreport.Selector().fit(
        frame.drop(columns=["w", "y"]), frame["y"], sample_weight=frame["w"]
    )
    assert figures(fitted.results_) == approx(figures(analyze(frame, **spec)))
    frame = table("survival").frame
    y = np.array([*zip(frame["y"], frame["days"], strict=True)], [("y", bool), ("days", float)])
    fitted = selectreport.Selector().fit(frame.drop(columns=["days", "y"]), y)
    assert figures(fitted.results_) == approx(figures(analyze(frame, SURVIVAL)))


def test_the_event_is_never_guessed_from_its_share():
    frame = table("survival").frame.assign(y=lambda f: np.where(f["y"], "relapsed", "well"))
    with pytest.raises(SelectReportError, match="Which value of 'y' is the event"):
        analyze(frame, SURVIVAL)


def test_a_control_with_too_many_levels_is_refused():
    frame = {
        "site": [f"s{i % 300}" for i in range(3000)],
        "x": np.arange(3000) % 7,
        "y": np.arange(3000) % 11,
    }
    with pytest.raises(SelectReportError, match="more than 100 levels"):
        p_of_x(frame, features={"site": CONTROL})


def test_a_third_status_gets_advice_that_suits_survival():
    with pytest.raises(SelectReportError, match="for the event and one for censoring"):
        analyze({"x": range(90), "days": range(1, 91), "y": [0, 1, 2] * 30}, SURVIVAL)


@pytest.mark.parametrize("levels", [["1", "2"], ["2", "1"]])
def test_of_one_and_two_the_event_is_two_in_either_order(levels):
    frame = {"x": range(90), "days": range(1, 91), "y": [1, 2, 2] * 30}
    results = analyze(frame, SURVIVAL | {"levels": levels})
    assert results.target.positive == "2"
    assert any("2 is taken as the event" in notice for notice in results.notices)


def test_text_among_the_durations_gets_a_remedy_that_works():
    frame = {"x": range(90), "days": ["lost", *map(str, range(1, 90))], "y": [0, 1] * 45}
    with pytest.raises(SelectReportError, match=r"is the duration.*lost.*out with `where`"):
        analyze(frame, SURVIVAL)
