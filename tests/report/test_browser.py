"""The HTML in headless Chromium."""

import json
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from selectreport.report import render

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
