"""Reads rendered reports back, as a person would see them."""

import io
import re

import pypdf
import tinyhtml5

from selectreport.report import render
from selectreport.results import Alert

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


def section_of(page, name):
    sections = page.iter("section")
    return next(part for part in sections if words(part.find(".//h3")).split(" ", 1)[1] == name)


def first_page(results):
    return words(parse(render(results, "html")).find(".//*[@class='page-one']"))


def copies(results, count):
    """Results with so many kept features, named x1x, x2x and so on."""
    kept = results.features[0]
    features = [kept.model_copy(update={"name": f"x{n}x", "rank": n}) for n in range(1, count + 1)]
    update = {"features": features, "selected": [feature.name for feature in features]}
    return results.model_copy(update=update)


def flagged(feature, flag, decision="keep"):
    alerts = [Alert(flag=flag, text="Look at this one.")]
    return feature.model_copy(update={"flags": [flag], "alerts": alerts, "decision": decision})


class Pdf:
    def __init__(self, content):
        self.reader = pypdf.PdfReader(io.BytesIO(content))
        self.pages = [plain(page.extract_text()) for page in self.reader.pages]
        self.text = " ".join(self.pages)
