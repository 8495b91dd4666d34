"""Prints the report's page to a PDF with WeasyPrint, which is imported only here."""

import contextlib
import io
import logging
import os
import sys
import warnings
from collections.abc import Callable, Iterator
from contextvars import ContextVar
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
lazy from urllib.request import url2pathname

from selectreport.errors import SetupError, SpecError
from selectreport.report.aside import ProcessEnded, Start, aside
lazy from selectreport.report.lookup import spec_yaml
lazy from selectreport.report.templating import fill, may_load
lazy from selectreport.results import ResultsFile

INSTALL = {
    "linux": "sudo apt-get install libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0 "
    "fonts-noto-core fonts-dejavu-core (on Fedora: sudo dnf install pango)",
    "darwin": "brew install pango",
    "win32": "pacman -S mingw-w64-ucrt-x86_64-pango (in MSYS2)",
}


class PdfUnavailable(SetupError):
    """WeasyPrint, or a system library that it needs, is missing or has crashed."""


class PrintJob(NamedTuple):
    page: str
    templates: Path | None
    files: list[tuple[str, str, str]]
    """Each attachment's name, description and text."""
    date: str | None


class Printed(NamedTuple):
    pdf: bytes
    refused: list[str]
    lacks_glyphs: bool


def start_pdf(page: str, results: ResultsFile, templates: Path | None) -> Callable[[], bytes]:
    """Returns a function that gives the page in print, with the spec and the results attached."""
    files = [
        ("results.json", "Every figure in this report", results.to_json()),
        ("spec.yaml", "The resolved spec", spec_yaml(results)),
    ]
    wait = _printer.get()(PrintJob(page, templates, files, results.provenance.date))
    return partial(_checked, wait, templates)


def _checked(wait: Callable[[], Printed], templates: Path | None) -> bytes:
    try:
        printed = wait()
    except ProcessEnded:
        raise PdfUnavailable(
            "The process that prints the PDF was ended, for lack of memory or by a fault in "
            "WeasyPrint's libraries. Leave the PDF out with --format html,json."
        ) from None
    if printed.lacks_glyphs:
        warnings.warn(
            "The PDF shows empty boxes for characters that no installed font has. Install a font "
            "for that script (on Debian and Ubuntu: fonts-noto-core, fonts-noto-cjk or "
            "fonts-noto-color-emoji) and build again.",
            stacklevel=1,
        )
    if printed.refused:
        raise SpecError(
            f"A template in {templates} asks for {printed.refused[0]}, but the PDF loads only "
            "files that are inside the template folder: styles, images and fonts that are not "
            "hidden. Put such a file there, and refer to it with asset()."
        )
    return printed.pdf


def _print(job: PrintJob) -> Printed:
    weasyprint, refused, templates = _import_weasyprint(), list[str](), job.templates
    with _missing_glyphs() as missing:
        html = weasyprint.HTML(
            string=job.page,
            base_url=templates.resolve().as_uri() + "/" if templates else None,
            url_fetcher=_local_fetcher(weasyprint, templates, refused),
        )
        fonts = weasyprint.text.fonts.FontConfiguration()
        pdf = html.write_pdf(font_config=fonts, attachments=_attachments(weasyprint, job))
    return Printed(pdf, refused, bool(missing))


def _prepare() -> None:
    if sys.platform == "linux":
        # For each name that its libraries have on other systems, ctypes would run gcc and ld.
        os.environ["PATH"] = os.devnull
    _import_weasyprint()


_printer: ContextVar[Start[PrintJob, Printed]] = ContextVar(
    "printer", default=lambda job: partial(_print, job)
)


@contextlib.contextmanager
def printing_aside() -> Iterator[None]:
    """PDFs are printed by a second process, which loads WeasyPrint while the tests run."""
    with aside(_print, _prepare) as printer:
        # The first page that WeasyPrint prints is slow, since it loads fonts and further modules.
        printer(PrintJob(fill("sample.html", {}), None, [], None))
        token = _printer.set(printer)
        try:
            yield
        finally:
            _printer.reset(token)


def _import_weasyprint() -> Any:
    try:
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings(action="ignore"):
            import weasyprint
    except (ImportError, OSError) as error:
        missing, command = "the Pango library", INSTALL.get(sys.platform, INSTALL["linux"])
        if isinstance(error, ImportError):
            missing, command = "WeasyPrint", "pip install weasyprint"
        raise PdfUnavailable(
            f"The PDF needs {missing}, which could not be loaded. Install it with: {command}\n"
            "Or leave the PDF out with --format html,json."
        ) from error
    return weasyprint


def _local_fetcher(weasyprint: Any, folder: Path | None, refused: list[str]) -> Any:
    class LocalFetcher(weasyprint.URLFetcher):
        def fetch(self, url: str, headers: Any = None) -> Any:
            parts = urlsplit(url)
            if parts.scheme == "data":
                return super().fetch(url, headers)
            if folder and parts.scheme == "file" and not parts.netloc:
                path = Path(url2pathname(parts.path))
                if may_load(path, folder) and path.is_file():
                    return super().fetch(path.as_uri(), headers)
            refused.append(url)
            raise ValueError("not a file of the template folder")

    return LocalFetcher(allowed_protocols=("data", "file"), allow_redirects=False)


def _attachments(weasyprint: Any, job: PrintJob) -> list[Any]:
    """Dated like the report, since WeasyPrint would otherwise read the clock."""
    try:
        date = datetime.fromisoformat(job.date or "")
    except ValueError:
        date = datetime(1970, 1, 1)
    return [
        weasyprint.Attachment(
            string=text, name=name, description=about, created=date, modified=date
        )
        for name, about, text in job.files
    ]


@contextlib.contextmanager
def _missing_glyphs() -> Iterator[list[str]]:
    """WeasyPrint only logs a character that no font has; a person should hear of it."""
    missing: list[str] = []

    def note(record: logging.LogRecord) -> bool:
        if ".notdef" in str(record.msg):
            missing.append(record.getMessage())
        return True

    logger = logging.getLogger("weasyprint")
    logger.addFilter(note)
    try:
        yield missing
    finally:
        logger.removeFilter(note)
