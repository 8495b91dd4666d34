"""The PDF: its furniture, its attachments, and that it is the same every time."""

import os
import re
import subprocess
import sys

import pytest
import weasyprint
import yaml

from selectreport.report import render
from selectreport.report.document import LIMITS, document
from selectreport.report.templating import fill
from tests.public_data import ROOT
from tests.report.reading import Pdf, copies


def with_sections(results, count):
    report = results.report.model_copy(update={"details": count})
    return results.model_copy(update={"report": report})


def test_titanic_takes_at_most_seven_numbered_pages(titanic, titanic_pdf):
    pages = titanic_pdf.pages
    assert len(pages) <= 7
    for number, page in enumerate(pages, 1):
        assert f"Page {number} of {len(pages)}" in page
        assert titanic.report.title in page and titanic.data.sha256[:12] in page
    assert "Strongest probe" in pages[0] and "Reviewed by" in pages[-1]
    assert "χ² = 263.0506 1 3.841 3.71e-59" in titanic_pdf.text


def test_contents_and_bookmarks_lead_to_the_right_pages(titanic_pdf):
    reader = titanic_pdf.reader
    chapters = [item for item in reader.outline if not isinstance(item, list)]
    numbered = [item for item in chapters if item.title[0].isdigit()]
    assert len(numbered) == 8
    for item in numbered:
        title, page = item.title.split(" ", 1)[1], reader.get_destination_page_number(item) + 1
        assert re.search(rf"{title}[ .]+{page}\b", titanic_pdf.text)
        assert title in titanic_pdf.pages[page - 1]


def test_the_spec_and_the_results_are_attached(titanic, titanic_pdf):
    attachments = titanic_pdf.reader.attachments
    assert attachments["results.json"] == [render(titanic, "json")]
    assert yaml.safe_load(attachments["spec.yaml"][0]) == titanic.spec


def printed_boxes(results):
    """The pages, and the text boxes on them, as WeasyPrint lays them out."""
    pages = weasyprint.HTML(string=fill("report.html", document(results, pdf=True))).render().pages
    boxes = [box for page in pages for box in page._page_box.descendants() if hasattr(box, "text")]
    return pages, boxes


def test_long_and_awkward_names_stay_text_inside_the_margins(awkward):
    pages, boxes = printed_boxes(awkward)
    assert (pages[0].width, pages[0].height) == (8.5 * 96, 11 * 96)
    assert max(box.position_x + box.width for box in boxes) < (215.9 - 16) / 25.4 * 96
    assert {"x<y>", "{{7*7}}", "=1+1", awkward.report.title} <= {box.text for box in boxes}


@pytest.mark.parametrize(
    ("name", "sections", "figures"),
    [
        ("bike", 2, ["128.7696", "2,739,535,392.05", "950,595,868.46", "3, 727", "2.617"]),
        ("boston", 0, ["0.738", "0.958", "encodes race"]),
        ("play_tennis", 1, ["3.5467", "0.9333", "Not met"]),
    ],
)
def test_the_examples_print_their_textbook_figures(example, name, sections, figures):
    text = Pdf(render(with_sections(example(name), sections), "pdf")).text
    assert [figure for figure in figures if figure not in text] == []


def test_no_figure_is_broken_across_lines(example):
    _, boxes = printed_boxes(with_sections(example("credit"), 1))
    exponents = [found for box in boxes for found in re.findall(r"\de-(\d*)", box.text)]
    assert any(len(exponent) >= 3 for exponent in exponents) and all(exponents)
    cells = [box for box in boxes if box.element_tag == "td" and "e-" in box.text]
    assert all(set(box.text.split()) <= set(box.element.text.split()) for box in cells)


def test_a_long_decision_table_repeats_its_header_and_names_all_that_is_kept(small, monkeypatch):
    monkeypatch.setitem(LIMITS, "decisions", (60, 60))
    monkeypatch.setitem(LIMITS, "table", (2, 2))
    results = copies(small, 100)
    pdf = Pdf(render(results, "pdf"))
    assert "Contents" in pdf.pages[0]
    assert sum("pDecisionReason" in "".join(page.split()) for page in pdf.pages) >= 2
    assert "Shortened to 60 of 100 features" in pdf.text
    assert all(name in pdf.text for name in results.selected)


def test_no_output_names_a_folder_of_this_machine(titanic, titanic_pdf):
    attached = [content.decode() for (content,) in titanic_pdf.reader.attachments.values()]
    metadata = str(titanic_pdf.reader.metadata)
    for text in (render(titanic, "html").decode(), titanic_pdf.text, metadata, *attached):
        assert str(ROOT) not in text and "file:" not in text


def test_a_character_that_no_font_has_is_reported(small, tmp_path):
    (tmp_path / "report.html").write_text("<p>\u0378", encoding="utf-8")
    with pytest.warns(UserWarning, match="no installed font"):
        render(small, "pdf", tmp_path)


def test_another_process_at_another_time_writes_the_same_bytes(example, tmp_path):
    results = with_sections(example("play_tennis"), 1)
    (tmp_path / "in.json").write_bytes(render(results, "json"))
    code = (
        "from pathlib import Path; from selectreport import report, results\n"
        "loaded = results.ResultsFile.model_validate_json(Path('in.json').read_bytes())\n"
        "report.write_reports(loaded, Path(), 'out', ['html', 'pdf'])"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "out.html").read_bytes() == render(results, "html")
    assert (tmp_path / "out.pdf").read_bytes() == render(results, "pdf")


def test_each_page_is_laid_out_once(small, caplog):
    with caplog.at_level("INFO", "weasyprint.progress"):
        render(small, "pdf")
    assert "Page 1" in caplog.text and "Repagination" not in caplog.text


def test_a_house_style_keeps_its_footer_on_page_one(small, tmp_path):
    (tmp_path / "custom.css").write_text('@page { @bottom-left { content: "In confidence" } }')
    first = Pdf(render(small, "pdf", tmp_path)).pages[0]
    assert "In confidence" in first and "Contents" in first
