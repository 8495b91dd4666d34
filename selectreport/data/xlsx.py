"""What only the XML of an .xlsx workbook shows: a sheet's size, and its formulas."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from xml.etree import ElementTree

from selectreport.errors import DataError

MAX_UNPACKED = 2 << 30
MAX_CELLS = 100_000_000
_CELL = rb'<c r="([A-Z]+)(\d+)"[^>/]*>'


def _column(letters: bytes) -> int:
    return sum(26**i * (letter - 64) for i, letter in enumerate(letters[::-1]))


class SheetFiles:
    """The sheets of an .xlsx file by name. A workbook of another kind has none."""

    def __init__(self, path: Path, source: str) -> None:
        self.path, self.members, self.uncalculated = path, dict[str, str](), False
        if not zipfile.is_zipfile(path):
            return
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
                raise DataError(
                    f"{source} unpacks to over {MAX_UNPACKED >> 30} GB. Save it as CSV."
                )
            parts = ("xl/workbook.xml", "xl/_rels/workbook.xml.rels")
            if not {*parts} <= {*archive.namelist()}:
                return
            book, links = (ElementTree.fromstring(archive.read(part)) for part in parts)
            files = {name.rpartition("worksheets/")[2]: name for name in archive.namelist()}
        targets = {k.get("Id"): k.get("Target", "").rpartition("worksheets/")[2] for k in links}
        for sheet in book.iterfind(".//{*}sheet"):
            link = next((value for key, value in sheet.items() if key.endswith("}id")), None)
            if member := files.get(targets.get(link, "")):
                self.members[sheet.get("name", "")] = member
        # A program that writes formulas without working them out asks for this.
        settings = book.iterfind("{*}calcPr")
        self.uncalculated = any(s.get("fullCalcOnLoad") in ("1", "true") for s in settings)

    def _xml(self, sheet: str, size: int = -1) -> bytes:
        if sheet not in self.members:
            return b""
        with zipfile.ZipFile(self.path) as archive, archive.open(self.members[sheet]) as file:
            return file.read(size)

    def far_corner(self, sheet: str) -> str | None:
        """Where a sheet's values end, if the rectangle up to there would exhaust memory."""
        stated = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', self._xml(sheet, 4096))
        if not stated or _column(stated[1]) * int(stated[2]) <= MAX_CELLS:
            return None
        # The stated size also counts cells that are only formatted.
        cells = re.findall(_CELL + rb"\s*<[fvi]", self._xml(sheet))
        letters = max((letters for letters, _ in cells), key=_column, default=b"A")
        row = max((int(row) for _, row in cells), default=1)
        return f"{letters.decode()}{row}" if _column(letters) * row > MAX_CELLS else None

    def doubtful_formulas(self, sheet: str) -> Iterator[tuple[int, int]]:
        """The row and the column, from 0, of each formula that may not have been calculated."""
        for found in re.finditer(
            _CELL + rb"\s*<f\b", self._xml(sheet) if self.uncalculated else b""
        ):
            yield int(found[2]) - 1, _column(found[1]) - 1
