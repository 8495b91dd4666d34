"""One column's raw cells, and their distinct values, on which all work on text is done."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from selectreport import wording
from selectreport.data import arrays
from selectreport.data.arrays import Arrow, Bools
from selectreport.errors import DataError
from selectreport.spec.text import quote
from selectreport.stats.column import Floats, Ints


def _spellings(words: str) -> list[str]:
    return sorted({form for w in words.split() for form in (w, w.lower(), w.upper(), w.title())})


_NO_VALUE = _spellings(
    "NA N/A n.a. NaN -nan NaT null (null) <NA> ? #N/A #DIV/0! #VALUE! #REF! #NAME? #NUM! #NULL! #NV"
)
NO_VALUE = arrays.strings([*_NO_VALUE, "\\N"])
"""Missing in a column of numbers or dates, in the target, and beside declared levels."""
NO_NUMBER = arrays.strings(
    [*_NO_VALUE, "\\N", "None", "NONE", "-", "--", "–", "—", ".", "missing", "Missing"]
)
"""Missing among numbers, dates and declared levels; the further ones could be a target's class."""

_INVISIBLE = " \t\r\n\xa0\u2007\u2009\u202f\u3000\u200b\ufeff"


def tidied(texts: Arrow) -> Arrow:
    """Without surrounding space, or the quoting that spreadsheets and padded files leave."""
    if arrays.holds(texts, b'"'):
        texts = pc.replace_substring_regex(texts, r'^(?:=| +)"([^"]*)" *$', r"\1")
    if arrays.holds(texts, b"\xef\xbc"):  # Full-width digits, as East Asian keyboards type them.
        is_figure = pc.match_substring_regex(texts, r"^[０-９．，－＋％\d.,\s]+$")
        texts = pc.if_else(is_figure, pc.utf8_normalize(texts, "NFKC"), texts)
    return pc.utf8_trim(texts, _INVISIBLE)


@dataclass(frozen=True, eq=False)
class Distinct:
    """For each row a position in `texts`, or -1. Every text is different and occurs."""

    codes: NDArray[np.int32]
    texts: pa.Array
    counts: Ints

    def __len__(self) -> int:
        return len(self.texts)

    def spread(self, values: Floats | Ints) -> Floats:
        """From a value for each text to a value for each row."""
        return np.append(values.astype(np.float64), np.nan)[self.codes]

    def renamed(self, texts: Arrow) -> Distinct:
        """With a new text for each old one: equal ones merge, and nulls go missing."""
        mapping, texts = arrays.encode(texts)
        if len(texts) == len(mapping):
            return Distinct(self.codes, texts, self.counts)
        counts = np.bincount(mapping + 1, self.counts, len(texts) + 1)[1:].astype(np.int64)
        return Distinct(np.append(mapping, np.int32(-1))[self.codes], texts, counts)

    def without(self, unwanted: Bools) -> Distinct:
        return (
            self.renamed(arrays.blanked(self.texts, pa.array(unwanted))) if unwanted.any() else self
        )

    def among(self, texts: Arrow) -> Bools:
        return arrays.positions(self.texts, texts) >= 0

    def listed(self, which: Bools) -> list[str]:
        return sorted(self.texts.filter(pa.array(which)).to_pylist())


@dataclass(eq=False)
class Cells:
    """A column on the rows in use, with the settings for reading it."""

    name: str
    array: Arrow
    locate: Callable[[int], str]
    missing: Sequence[str] = ()
    decimal: str | None = None
    """The decimal mark that the spec gives."""
    usual_decimal: str | None = "."
    """The decimal mark that the rest of the file uses, if that is known."""
    date_format: str | None = None
    categorical: bool = False
    lenient: bool = False
    """Cells that cannot be read as the column's numbers or dates count as missing."""
    timed: bool = False
    """The cells are known to be times or durations, even if these few do not show it."""
    notes: list[str] = field(default_factory=list)

    @cached_property
    def distinct(self) -> Distinct:
        """The cells as text, without blanks and without what the spec lists as `missing`."""
        codes, values = arrays.encode(self.array)
        counts = np.bincount(codes + 1, minlength=len(values) + 1)[1:]
        texts = tidied(arrays.as_text(pa.chunked_array([values])).combine_chunks())
        absent = (counts == 0) | (arrays.positions(texts, arrays.strings([""])) == 0)
        found = Distinct(codes, texts, counts).renamed(arrays.blanked(texts, pa.array(absent)))
        if not self.missing:
            return found
        return self.drop(found, found.among(arrays.strings(_forms(self.missing))))

    @cached_property
    def present(self) -> Distinct:
        """Also without the words that mean no value among numbers and dates."""
        return self.distinct.without(self.distinct.among(NO_NUMBER))

    def without_gaps(self) -> Distinct:
        """The same, with a note on those words."""
        return self.drop(self.distinct, self.distinct.among(NO_NUMBER))

    def drop(self, found: Distinct, absent: Bools) -> Distinct:
        """Make some values missing, and say so."""
        self.note_missing(int(found.counts[absent].sum()), found.listed(absent))
        return found.without(absent)

    def note(self, text: str) -> None:
        if (sentence := f"{self.name}: {text}") not in self.notes:
            self.notes.append(sentence)

    def note_missing(self, cells: int, written: Sequence[str]) -> None:
        if cells:
            forms = wording.series([quote(text) for text in sorted(written)])
            self.note(f"{wording.count(cells, 'cell')} with {forms} counted as missing.")

    def error(self, problem: str) -> DataError:
        return DataError(f"Column {quote(self.name)} {problem}")

    def example(self, found: Distinct, bad: Bools) -> str:
        """The first of some cells, with its row and the number of others."""
        row = int(np.append(bad, False)[found.codes].argmax())
        others = int(found.counts[bad].sum()) - 1
        more = f" (and {wording.count(others, 'more such cell')})" if others else ""
        return f"{self.locate(row)} holds {quote(found.texts[int(found.codes[row])].as_py())}{more}"


def _forms(missing: Sequence[str]) -> list[str]:
    """Each value as given, and a whole number also as a column of floats writes it."""
    stems = [text.strip().removesuffix(".0") for text in missing]
    whole = [stem for stem in stems if stem.removeprefix("-").isdigit()]
    return [*(text.strip() for text in missing), *whole, *(f"{stem}.0" for stem in whole)]
