"""A user's own templates: the documented examples, mistakes, and the sandbox."""

import re
from pathlib import Path

import pytest

from selectreport import SpecError
from selectreport.report import render
from tests.report.reading import Pdf, page_text, parse

GUIDE = (Path(__file__).parents[2] / "docs" / "templates.md").read_text()
LOGO = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="4"/></svg>'


def appendix(folder, body):
    lines = ['{% extends "base.html" %}', "{% block appendix %}", body, "{% endblock %}"]
    (folder / "report.html").write_text("\n".join(lines))
    return folder


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "private.txt").write_text("not for the report")
    (tmp_path / "style").mkdir()
    (tmp_path / "style" / "link.txt").symlink_to(tmp_path / "private.txt")
    (tmp_path / "style" / "logo.svg").write_text(LOGO)
    return tmp_path / "style"


def test_the_documented_examples_work(small, folder):
    examples = re.findall(r"```(?:css|jinja)\n((?:/\*|\{#) (\S+) .*?)```", GUIDE, re.DOTALL)
    assert [name for _, name in examples] == ["custom.css", "report.html", "summary.md"]
    for text, name in examples:
        (folder / name).write_text(text)
    html = render(small, "html", folder)
    page = parse(html)
    assert page.find(".//style").text.strip().endswith("h1 { color: #00594c }")
    assert page.find(".//img").get("src").startswith("data:image/svg+xml;base64,")
    for text in (page_text(html), Pdf(render(small, "pdf", folder)).text):
        assert "1 input: signal." in text and "Sign-off" in text
    assert render(small, "md", folder).decode().splitlines() == [
        "**1 of 2 features is kept.**",
        "- Dropped noise: Not significant",
    ]


def test_the_guide_names_every_block():
    base = (Path(__file__).parents[2] / "templates" / "base.html").read_text()
    assert all(f"`{name}`" in GUIDE for name in re.findall(r"{% block (\w+)", base))


def test_a_replaced_section_keeps_its_numbered_heading(small, folder):
    block = '{% block limits %}{{ heading("limits") }}<p>Our limits.</p>{% endblock %}'
    (folder / "report.html").write_text('{% extends "base.html" %}' + block)
    assert re.search(r"\d Limits Our limits\.", page_text(render(small, "html", folder)))


def test_the_sandbox_renders_the_built_in_templates_unchanged(example, folder):
    for format in ("html", "md"):
        assert render(example("credit"), format, folder) == render(example("credit"), format)


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        ("{% if %}", "Expected an expression"),
        ("{{ resluts.selected }}", "'resluts' is undefined"),
        ("{{ 1 / (results.format - 1) }}", "division by zero"),
        ('{% include "absent.html" %}', "no template absent.html"),
        ("{{ results.__class__.__mro__ }}", "unsafe"),
        ("{{ results.parse_file('x') }}", "unsafe"),
        ("{{ results.selected.append('x') }}", "unsafe"),
        ("{{ asset('../private.txt') }}", "inside the template folder"),
        ("{{ asset('link.txt') }}", "inside the template folder"),
        ('{% include "link.txt" %}', "outside the template folder"),
        ('{% include "../private.txt" %}', "outside the template folder"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_line(small, folder, body, cause):
    with pytest.raises(SpecError, match=rf"report\.html, line 3: .*{cause}"):
        render(small, "html", appendix(folder, body))


def test_a_template_that_extends_itself_is_explained(small, folder):
    (folder / "report.html").write_text('{% extends "report.html" %}')
    with pytest.raises(SpecError, match=r"base\.html"):
        render(small, "html", folder)


def test_a_template_in_a_legacy_encoding_is_explained(small, folder):
    (folder / "custom.css").write_bytes("\n/* é */".encode("latin-1"))
    with pytest.raises(SpecError, match=r"custom\.css, line 2: .*UTF-8"):
        render(small, "html", folder)


def test_a_missing_folder_is_explained(small, tmp_path):
    with pytest.raises(SpecError, match=r"report\.templates"):
        render(small, "html", tmp_path / "absent")


@pytest.mark.parametrize("target", ["../private.txt", "link.txt"])
def test_the_pdf_takes_no_file_from_outside_the_folder(small, folder, target):
    (folder / "report.html").write_text(f'<link rel="attachment" href="{target}"><p>Text')
    with pytest.raises(SpecError, match="only files that are inside"):
        render(small, "pdf", folder)


def test_the_pdf_takes_a_file_from_inside_the_folder(small, folder):
    (folder / "report.html").write_text('<link rel="attachment" href="logo.svg"><p>Text')
    assert Pdf(render(small, "pdf", folder)).reader.attachments["logo.svg"] == [LOGO.encode()]


@pytest.mark.parametrize("name", [".env", "loans.csv", ".git/logo.svg", "spec.yaml", "env.svg"])
@pytest.mark.parametrize(
    ("body", "format"),
    [
        ("{% include 'NAME' %}", "html"),
        ("{{ asset('NAME') }}", "html"),
        ('<link rel="attachment" href="NAME">', "pdf"),
    ],
)
def test_only_templates_styles_images_and_fonts_load(small, folder, name, body, format):
    (folder / ".git").mkdir()
    (folder / "env.svg").symlink_to(folder / ".env")
    (folder / name).write_text("made-up secret")
    (folder / "report.html").write_text(body.replace("NAME", name))
    with pytest.raises(SpecError, match="images and fonts"):
        render(small, format, folder)
