"""The PDF: its furniture, its attachments, and that it is the same every time."""

import os
import re
import subprocess
import sys

import pytest
import yaml

from selectreport.report import render
from tests.report.reading import Pdf


def test_titanic_takes_at_most_ten_numbered_pages(titanic, titanic_pdf):
    pages = titanic_pdf.pages
    assert len(pages) <= 10
    for number, page in enumerate(pages, 1):
        assert f"Page {number} of {len(pages)}" in page
        assert titanic.report.title in page and titanic.data.sha256[:12] in page
    assert "Strongest probe" in pages[0] and "Reviewed by" in pages[-1]
    assert "263.0506" in titanic_pdf.text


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


def test_long_and_awkward_names_stay_text_inside_the_margins(awkward):
    import weasyprint

    from selectreport.report.document import document
    from selectreport.report.templating import fill

    letter = awkward.report.model_copy(update={"paper": "Letter"})
    html = fill("report.html", document(awkward.model_copy(update={"report": letter}), pdf=True))
    pages = weasyprint.HTML(string=html).render().pages
    assert (pages[0].width, pages[0].height) == (8.5 * 96, 11 * 96)
    boxes = [box for page in pages for box in page._page_box.descendants() if hasattr(box, "text")]
    assert max(box.position_x + box.width for box in boxes) < (215.9 - 16) / 25.4 * 96
    assert {"x<y>", "{{7*7}}", "=1+1", awkward.report.title} <= {box.text for box in boxes}


def test_a_long_decision_table_repeats_its_header_and_names_all_that_is_kept(small, monkeypatch):
    from selectreport.report.document import LIMITS

    monkeypatch.setitem(LIMITS, "decisions", (70, 70))
    monkeypatch.setitem(LIMITS, "table", (2, 2))
    kept = small.features[0]
    features = [kept.model_copy(update={"name": f"x{n}x", "rank": n}) for n in range(1, 101)]
    update = {"features": features, "selected": [feature.name for feature in features]}
    pdf = Pdf(render(small.model_copy(update=update), "pdf"))
    assert sum("Adjusted p Decision Reason" in page for page in pdf.pages) >= 2
    assert "Shortened to 70 of 100 features" in pdf.text
    assert all(feature.name in pdf.text for feature in features)


def test_a_character_that_no_font_has_is_reported(small, tmp_path):
    (tmp_path / "report.html").write_text("<p>\u0378", encoding="utf-8")
    with pytest.warns(UserWarning, match="no installed font"):
        render(small, "pdf", tmp_path)


def test_another_process_at_another_time_writes_the_same_bytes(titanic, titanic_pdf, tmp_path):
    (tmp_path / "in.json").write_bytes(render(titanic, "json"))
    code = (
        "from pathlib import Path; from selectreport import report, results\n"
        "loaded = results.ResultsFile.model_validate_json(Path('in.json').read_bytes())\n"
        "report.write_reports(loaded, Path(), 'out', ['html', 'pdf'])"
    )
    environment = os.environ | {"PYTHONHASHSEED": "7", "TZ": "Asia/Tokyo"}
    subprocess.run([sys.executable, "-c", code], cwd=tmp_path, env=environment, check=True)
    assert (tmp_path / "out.html").read_bytes() == render(titanic, "html")
    assert (tmp_path / "out.pdf").read_bytes() == titanic_pdf.content
