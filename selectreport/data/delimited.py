"""Delimited text. Every cell is read as text, so no type is guessed from the first rows."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv as arrow_csv

from selectreport import wording
from selectreport.data import layout
from selectreport.data.arrays import holds
from selectreport.data.header import check_names_fit, refuse_headerless
from selectreport.data.streams import COMPRESSED_SUFFIXES, open_bytes, open_text, text_encoding
from selectreport.data.table import EmptyFile, MemoryTable, Table, check_width
from selectreport.errors import DataError
from selectreport.spec import Spec
from selectreport.spec.checks import SEPARATOR_NAMES
from selectreport.spec.text import quote
lazy from selectreport.data.parquet import SpilledTable

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
MAX_LINE = 16 << 20
HEAD_CHARACTERS = 100_000
PADDING = re.compile(r'("[^"]*")|(?:^[ \t]+|[ \t]+(?=[\r\n]|\Z))|([ \t]+)', re.MULTILINE)


@dataclass(frozen=True)
class Head:
    """The first rows, split by one separator."""

    separator: str
    rows: list[list[str]]
    ends: list[int]
    """The line on which each row ends."""
    header: int
    hits: int
    aligned: bool = False
    """Runs of spaces separate the fields."""

    @property
    def body(self) -> list[list[str]]:
        return [row for row in self.rows[self.header + 1 :] if any(row)]

    @property
    def width(self) -> int:
        """The number of fields, allowing for a trailing separator on the header or on the rows."""
        header, body = self.rows[self.header], self.body
        usual = Counter(map(len, body)).most_common(1)[0][0] if body else len(header)
        shorter = min(usual, len(header))
        padded = not any(cell.strip() for row in (header, *body) for cell in row[shorter:])
        return usual if padded else len(header)

    @property
    def score(self) -> tuple[int, bool, bool, bool, int]:
        width, body = self.width, self.body
        regular = width > 1 and sum(len(row) == width for row in body) >= len(body) / 2
        if self.separator == " " and not (regular and self.hits):
            return -1, False, False, False, 0
        aligned = self.aligned and sum(len(row) == width for row in body) >= 0.9 * len(body)
        width = -width if self.aligned else width
        return self.hits * (abs(width) > 1), regular, self.separator != " ", aligned, width


def _unpadded(text: str) -> str:
    """With single spaces between the fields of columns that were aligned."""
    return PADDING.sub(lambda found: found[1] or " " * bool(found[2]), text)


def read_delimited(path: Path, source: str, spec: Spec, *, spill: bool = False) -> Table:
    encoding = text_encoding(path, source, spec.dataset.encoding)
    try:
        with _long_fields():
            head = read_head(path, source, encoding, spec)
            table = _Reader(path, source, encoding, head, spill).read(spec)
    except pa.ArrowInvalid as error:
        if "UTF8" in str(error):
            raise UnicodeError from None
        if "straddl" in str(error):
            raise DataError(
                f"{source} has a quote that is never closed, or a row of several megabytes."
            ) from None
        raise
    how = [f"{encoding} text"] * (not encoding.startswith("utf-8"))
    if head.separator != ",":
        how.append(f"fields separated by {SEPARATORS.get(head.separator, quote(head.separator))}")
    if (spec.dataset.decimal or table.decimal) == ",":
        how.append("decimal commas")
    if encoding == "cp1252" and not spec.dataset.encoding:
        table.notes.insert(0, "If accented letters look wrong, set dataset.encoding.")
    if how:
        table.notes.insert(0, f"The file has {wording.series(how)}.")
    return table


@contextmanager
def _long_fields() -> Iterator[None]:
    before = csv.field_size_limit(MAX_LINE)
    try:
        yield
    finally:
        csv.field_size_limit(before)


def read_head(path: Path, source: str, encoding: str, spec: Spec) -> Head:
    lines: list[str] = []
    size = 0
    with open_text(path, encoding) as file:
        while (
            len(lines) < (layout.HEAD_ROWS if size < HEAD_CHARACTERS else 6) and size < 2 * MAX_LINE
        ):
            if not (line := file.readline(MAX_LINE)):
                break
            if len(line) == MAX_LINE:
                raise DataError(f"{source} has a line of over {MAX_LINE >> 20} MB. Is it a table?")
            lines.append(line if lines else line.lstrip("\ufeff"))
            size += len(line)
    text = "".join(lines)
    if not text.strip():
        raise EmptyFile(f"{source} is empty. Check the export.")
    if "\0" in text or len(re.findall("[\1-\10\16-\31]", text[:2000])) > 20:
        raise DataError(
            f"{source} holds control characters, as a binary file does. If it is compressed, give "
            "it a suffix such as .gz; else check `dataset.encoding`, or export it again."
        )
    if re.match(r"\s*(<(!doctype|html|\?xml|table)|%PDF|version https://git-lfs)", text, re.I):
        raise DataError(f"{source} is not a table: it starts with {quote(text.split(None, 1)[0])}.")
    given = spec.dataset.separator
    if declared := re.match(r'"?sep=(.)', lines[0], re.IGNORECASE):
        given, lines[0] = given or declared[1], "title\n"
    present = [separator for separator in SEPARATORS if separator in text] or [","]
    separators = [SEPARATOR_NAMES.get(given, given)] if given else present
    heads = [_split(lines, separator, source, spec) for separator in separators]
    if " " in separators and (unpadded := [*map(_unpadded, lines)]) != lines:
        heads.append(replace(_split(unpadded, " ", source, spec), aligned=True))
    head = max(heads, key=lambda head: head.score)
    if not spec.dataset.names:
        refuse_headerless(source, head.rows[head.header], head.body)
        return head
    if head.body and not head.hits:
        check_names_fit(source, spec.dataset.names, len(head.body[0]))
    return replace(head, ends=[1, *head.ends[1:]]) if declared else head


def _split(lines: list[str], separator: str, source: str, spec: Spec) -> Head:
    reader = csv.reader(lines, delimiter=separator)
    rows, ends = [], []
    with suppress(csv.Error):
        for row in reader:
            if separator != " ":
                check_width(source, len(row))
            rows.append(row)
            ends.append(reader.line_num)
    rows, ends = rows or [[""]], ends or [1]
    if names := spec.dataset.names:
        fitting = sum(len(row) >= len(names) and not any(row[len(names) :]) for row in rows)
        hits = int(2 * fitting >= sum(map(any, rows)))
        return Head(separator, [list(names), *rows], [0, *ends], 0, hits)
    return Head(separator, rows, ends, *layout.find_header(rows, spec))


class _Reader:
    def __init__(self, path: Path, source: str, encoding: str, head: Head, spill: bool) -> None:
        self.path, self.source, self.encoding, self.head = path, source, encoding, head
        self.spill = spill
        self.names = layout.column_names(head.rows[head.header], head.width)
        self.skip = head.ends[head.header]
        self.odd: list[arrow_csv.InvalidRow] = []
        """Lines with the wrong number of fields that are not blank lines or comments."""
        self.ignored: list[int] = []
        self.multiline = False
        check_width(source, len(self.names))

    def read(self, spec: Spec) -> Table:
        head, table = self.head, self.parse_rows()
        if self.multiline or self.ends_in_quote():
            self.check_quotes()
        table.first_row = self.skip + 1 if spec.dataset.names else head.header + 2
        table.decimal = spec.dataset.decimal or layout.usual_decimal(head.body, head.separator)
        shift = self.skip + 1 - table.first_row
        table.unparsed = sorted(number - shift for number in self.ignored)
        layout.tidy(table, spec, head.rows[: head.header])
        if self.odd:
            self.check_footer(table)
        if left_out := len(self.ignored) + len(self.odd):
            table.notes.append(f"Skipped {wording.count(left_out, 'line')} without data.")
        return table

    def parse(self, on_odd_row: Callable[[arrow_csv.InvalidRow], str] | None) -> Table:
        longest = max(sum(map(len, row)) + len(row) for row in self.head.rows)
        # Wide tables need large blocks, or each column is cut into very many small pieces.
        block = min(max(2 << 20, len(self.names) << (10 if self.spill else 12)), 64 << 20)
        options = {
            "read_options": arrow_csv.ReadOptions(
                column_names=self.names,
                skip_rows=self.skip,
                encoding="utf8"
                if self.head.aligned or self.encoding.startswith("utf-8")
                else self.encoding,
                block_size=max(block, 8 * longest),
                use_threads=on_odd_row is None,  # Only then are rows numbered.
            ),
            "parse_options": arrow_csv.ParseOptions(
                delimiter=self.head.separator,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_odd_row,
            ),
            "convert_options": arrow_csv.ConvertOptions(
                column_types=dict.fromkeys(self.names, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
            ),
        }
        if self.head.aligned:
            with open_text(self.path, self.encoding) as file:
                stream = pa.BufferReader(b"".join(_unpadded(line).encode() for line in file))
        else:
            stream = open_bytes(self.path)
        if self.spill:
            batches = map(self.watched, arrow_csv.open_csv(stream, **options))
            return SpilledTable(self.source, self.names, batches)
        return MemoryTable(self.source, self.watched(arrow_csv.read_csv(stream, **options)))

    def watched(self, content: pa.Table) -> pa.Table:
        """Notice cells that span lines, since a stray quote would make one of whole rows."""
        breaks = (b"\n", b"\r")
        self.multiline = self.multiline or any(holds(cells, *breaks) for cells in content.columns)
        return content

    def parse_rows(self) -> Table:
        """On all threads if the rows are regular, or else on one, which numbers the odd rows."""
        if not self.head.body:
            return MemoryTable(self.source, pa.table([pa.nulls(0)] * len(self.names), self.names))
        with suppress(pa.ArrowInvalid):
            return self.parse(None)
        comments = () if self.starts_rows(re.compile("#")) else ("#", "```")

        def on_odd_row(row: arrow_csv.InvalidRow) -> str:
            if not row.text.strip(f' \t\x1a"{self.head.separator}') or row.text.startswith(
                comments
            ):
                self.ignored.append(row.number)
                return "skip"
            self.odd.append(row)
            return "skip" if len(self.odd) <= layout.TAIL_ROWS else "error"

        try:
            return self.parse(on_odd_row)
        except pa.ArrowInvalid:
            if not self.odd:
                raise
            raise self.ragged() from None

    def starts_rows(self, label: re.Pattern[str]) -> bool:
        """Whether rows of data start this way, so that a short one may be a row cut off."""
        full = [row[0].strip() for row in self.head.body if len(row) == len(self.names)]
        return any(label.match(cell) for cell in full)

    def check_footer(self, table: Table) -> None:
        """Short lines are notes only under the table, after a gap or worded as notes."""
        first = self.odd[0]
        rows_above = first.number - self.skip - 1 - sum(n < first.number for n in self.ignored)
        below = np.arange(rows_above, table.rows)
        after_gap = rows_above - 1 in table.skipped and first.actual_columns < len(self.names)
        label = first.text.split(self.head.separator)[0].strip(' "')
        worded = any(
            form.match(label) and not self.starts_rows(form)
            for form in (layout.FOOTNOTE, layout.TOTAL)
        )
        prose = after_gap and re.search(r"[^\W\d]{2}.* ", label)
        if not ((worded or prose) and np.isin(below, table.skipped).all()):
            raise self.ragged()

    def ragged(self) -> DataError:
        row = self.odd[0]
        if row.text.count('"') % 2 or "\n" in row.text:
            self.check_quotes()
        separator = self.head.separator
        if separator == " ":
            remedy = (
                "Between spaces, write an empty cell as NA, and quote a cell that holds a space"
            )
        elif row.actual_columns < row.expected_columns:
            remedy = "The file may be cut short: export it again, or complete the row"
        elif f'{separator} "' in row.text or '\\"' in row.text:
            remedy = 'Put no space before an opening quote, and write a quote in a cell as ""'
        else:
            remedy = f"Put quotes around cells that hold {quote(separator)}"
            if all(len(cells) == row.actual_columns for cells in self.head.body):
                remedy += ", or give every column a name in the header"
        return DataError(
            f"Row {row.number} of {self.source} has {wording.count(row.actual_columns, 'field')}, "
            f"but the header has {row.expected_columns}: {quote(row.text)}. {remedy}."
        )

    def ends_in_quote(self) -> bool:
        if self.path.suffix.lower() in COMPRESSED_SUFFIXES:
            return False
        with self.path.open("rb") as file:
            file.seek(max(0, self.path.stat().st_size - (1 << 16)))
            last = file.read().rpartition(b"\n")[2]
        return last.count(b'"') % 2 == 1

    def check_quotes(self) -> None:
        """Arrow accepts quotes that do not pair up; Python's strict reader does not."""
        with open_text(self.path, self.encoding) as file:
            for _ in range(self.skip):
                file.readline()
            reader = csv.reader(file, delimiter=self.head.separator, strict=True)
            start = 0
            while True:
                try:
                    next(reader)
                except StopIteration:
                    return
                except csv.Error as error:
                    # Text after a closing quote loses nothing if the cell is on one line.
                    if reader.line_num > start + 1 or "expected after" not in str(error):
                        raise DataError(
                            f"Line {self.skip + start + 1} of {self.source} opens a quote that is "
                            "not closed. The file may be cut short; if the quote is part of a "
                            "cell, double it and put the cell in quotes."
                        ) from None
                start = reader.line_num
