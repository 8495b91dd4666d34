"""The HTML in headless Chromium."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright

import selectreport
from selectreport.report import render
from tests.report.reading import copies, flagged

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
NAMES = "table.decisions tbody tr:visible th"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if not program:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report, and checks afterwards that it asked for nothing and raised no error."""
    events, contexts = [], []

    def open_report(results, **options):
        path = tmp_path / "report.html"
        path.write_bytes(render(results, "html"))
        contexts.append(browser.new_context(offline=True, **options))
        page = contexts[-1].new_page()
        page.on("request", lambda request: request.url == path.as_uri() or events.append(request))
        page.on("pageerror", lambda error: events.append(error))
        page.on("console", lambda message: events.append(message.text))
        page.goto(path.as_uri())
        return page

    yield open_report
    for context in contexts:
        context.close()
    assert events == []


def test_the_report_is_complete_without_javascript(visit, titanic):
    page = visit(titanic, java_script_enabled=False)
    assert page.locator(NAMES).all_inner_texts() == [f.name for f in titanic.features]
    assert "263.0506" in page.inner_text("main")
    assert not page.locator(".tools").is_visible()


def test_the_table_sorts_by_keyboard_with_absent_figures_last(visit, titanic):
    page = visit(titanic)
    tested = [f for f in titanic.features if f.log10_p_adjusted is not None]
    untested = [f.name for f in titanic.features if f.log10_p_adjusted is None]
    page.get_by_role("button", name="Adjusted p").focus()
    for sign in (1, -1):
        page.keyboard.press("Enter")
        ordered = sorted(tested, key=lambda f: sign * f.log10_p_adjusted)
        assert page.locator(NAMES).all_inner_texts() == [f.name for f in ordered] + untested
    assert page.locator("th[aria-sort]").get_attribute("aria-sort") == "descending"


def test_the_table_filters(visit, titanic):
    page = visit(titanic)
    page.select_option("#show", "keep")
    assert page.locator(NAMES).all_inner_texts() == titanic.selected
    page.fill("#filter", "FARE")
    assert page.locator(NAMES).all_inner_texts() == ["Fare"]
    assert page.inner_text("#status") == f"1 of {len(titanic.features)} shown"


def test_the_kept_list_copies_with_names_as_typed(visit, awkward):
    page = visit(awkward, permissions=["clipboard-read", "clipboard-write"])
    page.click("#copy")
    expect(page.locator("#status")).to_contain_text("Copied")
    assert json.loads(page.evaluate("navigator.clipboard.readText()")) == awkward.selected


@pytest.mark.parametrize("width", [360, 1400])
def test_the_page_fits_and_dots_line_up_with_their_rows(visit, example, awkward, width):
    for results in (example("credit"), awkward):
        page = visit(results, viewport={"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        gaps = page.evaluate(
            """() => [...document.querySelectorAll(".page-one .plot circle")].map((dot, row) => {
                const a = dot.getBoundingClientRect();
                const b = dot.closest("tbody").rows[row].cells[0].getBoundingClientRect();
                return Math.abs(a.top + a.bottom - b.top - b.bottom) / 2;
            })"""
        )
        assert gaps and max(gaps) < 2


def test_the_controls_agree_with_the_rows_after_going_back(visit, example):
    results = example("credit")
    page = visit(results)
    page.select_option("#show", "flagged")
    page.goto("about:blank")
    page.go_back()
    wanted = [f.name for f in results.features if f.flags or not page.input_value("#show")]
    assert page.locator(NAMES).all_inner_texts() == wanted


def test_a_filtered_table_prints_whole(visit, titanic):
    page = visit(titanic)
    page.fill("#filter", "fare")
    page.emulate_media(media="print")
    assert page.locator(NAMES).count() == len(titanic.features)


def test_features_without_a_test_sort_last(visit, titanic):
    page = visit(titanic)
    for _ in range(2):
        page.get_by_role("button", name="Test").click()
        assert page.locator(NAMES).all_inner_texts()[-3:] == ["Name", "PassengerId", "Ticket"]


def test_a_search_matches_names_and_puts_the_exact_one_first(visit, small):
    results = copies(small, 4)
    names = ["wage", "calls", "age_band", "age"]
    features = [
        f.model_copy(update={"name": n}) for f, n in zip(results.features, names, strict=True)
    ]
    features[1] = flagged(features[1], "leakage")
    page = visit(results.model_copy(update={"features": features}))
    page.fill("#filter", "age")
    assert page.locator(NAMES).all_inner_texts() == ["age", "wage", "age_band"]
    page.fill("#filter", "")
    assert page.locator(NAMES).all_inner_texts() == names


def test_a_narrow_window_has_a_skip_link_a_sticky_header_and_a_way_back(visit, small):
    page = visit(copies(small, 90), viewport={"width": 1000, "height": 600})
    for key in ("Tab", "Enter", "Tab"):
        page.keyboard.press(key)
    expect(page.locator("#filter")).to_be_focused()
    page.locator(NAMES).nth(60).scroll_into_view_if_needed()
    expect(page.locator(".decisions thead")).to_be_in_viewport()
    page.get_by_role("link", name="Top").click()
    expect(page.locator("h1")).to_be_in_viewport()


def test_labels_on_a_phone_are_whole_and_distinct(visit, example):
    rng = np.random.default_rng(2)
    y = rng.integers(2, size=300)
    names = [f"customer_account_balance_{n}_month_rolling_average_in_euros" for n in (3, 6)]
    frame = pd.DataFrame({name: (y + rng.normal(size=300)) * 1e6 for name in names} | {"y": y})
    results = selectreport.analyze({"target": "y"}, data=frame)
    for shown in (example("credit"), results):
        page = visit(shown, viewport={"width": 360, "height": 800})
        faults = page.evaluate(
            """() => [...document.querySelectorAll("figure .plot:not(.heat)")].flatMap((plot) => [
                ...[...plot.querySelectorAll("tbody th")].filter(
                    (cell) => cell.scrollWidth > cell.clientWidth + 8),
                ...[...plot.querySelectorAll("text")].filter(
                    (tick) => tick.getBoundingClientRect().width).filter((tick, i, all) => i
                    && all[i - 1].parentNode === tick.parentNode
                    && all[i - 1].getBoundingClientRect().right
                        > tick.getBoundingClientRect().left),
            ]).map((part) => part.textContent)"""
        )
        assert faults == []
    first, second = page.locator(".page-one .plot tbody th").all_inner_texts()[:2]
    assert first != second
