"""Reads rendered reports back, as a person would see them."""

import io
import re

import pypdf
import tinyhtml5

AWKWARD_NAMES = ["x<y>", "{{7*7}}", "=1+1", "âge", "a|b", "*a*_[b](c)", "long_" * 40]


def parse(html):
    text = html.decode() if isinstance(html, bytes) else html
    return tinyhtml5.parse(text, namespace_html_elements=False)


def words(element):
    """An element's text, with a space between its parts and a plain minus sign."""
    return plain(" ".join(element.itertext()))


def plain(text):
    return re.sub(r"\s+", " ", text).replace("−", "-").strip()


def page_text(html):
    return words(parse(html).find(".//main"))


def table_rows(element, kind):
    """The body cells of each table of a class."""
    tables = [table for table in element.iter("table") if kind in table.get("class", "").split()]
    return [[words(cell) for cell in row] for table in tables for row in table.find("tbody")]


def section_of(html, results, name):
    rank = next(feature.rank for feature in results.features if feature.name == name)
    sections = parse(html).iter("section")
    return next(part for part in sections if part.find(f".//*[@id='feature-{rank}']") is not None)


class Pdf:
    def __init__(self, content):
        self.content = content
        self.reader = pypdf.PdfReader(io.BytesIO(content))
        self.pages = [plain(page.extract_text()) for page in self.reader.pages]
        self.text = " ".join(self.pages)
