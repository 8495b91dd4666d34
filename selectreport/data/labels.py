"""Turns text into levels: merges spellings of one label, sorts them, and matches the spec's."""

import unicodedata
from collections.abc import Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from selectreport import wording
from selectreport.data import arrays
from selectreport.data.arrays import Arrow
from selectreport.data.cells import NO_NUMBER, Cells, Distinct, tidied
from selectreport.data.numbers import PLAIN, plain_numbers
from selectreport.data.privacy import is_identifier, private
from selectreport.spec.text import quote
from selectreport.stats.column import Floats, Ints

_NO = arrays.strings(["no"])


def _decomposed(texts: Arrow) -> Arrow:
    return (
        texts
        if arrays.to_mask(pc.string_is_ascii(texts)).all()
        else pc.utf8_normalize(texts, "NFKD")
    )


def _keys(texts: Arrow, *, short_too: bool = False) -> Arrow:
    """Equal for spellings of one label. Case tells codes of one or two letters apart."""
    texts = _decomposed(texts)
    if arrays.holds(texts, b"  ", b"\t", b"\r", b"\n", "\xa0".encode()):
        texts = pc.replace_substring_regex(texts, r"[\s\x{a0}]+", " ")
    lower = pc.utf8_lower(texts)
    if short_too:
        return lower
    if arrays.to_mask(pc.string_is_ascii(texts)).all():
        short = arrays.to_numpy(pc.binary_length(texts)) <= 2
    else:
        short = arrays.matches(texts, r"(?:\PM\pM*){1,2}")
    is_code = short & (arrays.positions(lower, _NO) < 0)
    return pc.if_else(pa.array(is_code), texts, lower)


def count_labels(found: Distinct) -> int:
    return len(_keys(found.texts).unique())


def text_order(texts: Arrow) -> Ints:
    return arrays.to_numpy(pc.sort_indices(texts), np.int64, 0)


def _ranks(order: Ints) -> Ints:
    ranks = np.empty_like(order)
    ranks[order] = np.arange(len(order))
    return ranks


def merge_spellings(cells: Cells, found: Distinct) -> Distinct:
    """Each label takes its most common spelling; of equally common ones, the first in order."""
    groups, keys = arrays.encode(_keys(found.texts))
    if len(keys) < len(found):
        order = np.lexsort((_ranks(text_order(found.texts)), -found.counts, groups))
        chosen = order[np.searchsorted(groups[order], np.arange(len(keys)))][groups]
        spelt = found.texts.take(pa.array(chosen))
        changed = chosen != np.arange(len(found))
        sizes = np.bincount(groups, found.counts).astype(np.int64)
        hidden = private(keys.to_pylist(), sizes, len(found.codes))[groups] | is_identifier(sizes)
        old, new = (texts.filter(pa.array(changed & ~hidden)) for texts in (found.texts, spelt))
        first = pa.array(text_order(old)[:5])
        pairs = zip(old.take(first).to_pylist(), new.take(first).to_pylist(), strict=True)
        merges = [f"{quote(before)} as {quote(after)}" for before, after in pairs]
        rest = int(changed.sum()) - len(merges)
        listed = wording.series(merges + [f"{rest:,} more"] * bool(rest))
        cells.note(
            f"spellings were merged, reading {listed}." if merges else "spellings were merged."
        )
        found = found.renamed(spelt)
    if 0 < len(found) <= 2 and arrays.matches(found.texts, "(?i:true|false)").all():
        return found.renamed(pc.utf8_lower(found.texts))
    return found


def number_codes(cells: Cells, found: Distinct) -> Distinct:
    """Where labels are numbers, NA is missing and 1.0 is 1; 01 and 1 stay apart."""
    absent = found.among(NO_NUMBER)
    if absent.all() or not (absent | arrays.matches(found.texts, PLAIN + r"|-?\d+,0+")).all():
        return found
    found = cells.drop(found, absent)
    if (
        arrays.holds(found.texts, b".", b",")
        and arrays.matches(found.texts, r"-?\d+(?:[.,]0+)?").all()
    ):
        return found.renamed(pc.replace_substring_regex(found.texts, r"[.,]0+$", ""))
    return found


def sorted_codes(found: Distinct) -> tuple[Floats, Ints]:
    """Each row's position among the sorted texts (as numbers, if all are), and that order."""
    order = text_order(found.texts)
    if arrays.matches(found.texts.slice(0, 1), PLAIN).all():
        numbers = plain_numbers(found.texts)
        if not np.isnan(numbers).any():
            order = order[np.argsort(numbers[order], kind="stable")]
    return found.spread(_ranks(order)), order


def sorted_levels(found: Distinct) -> tuple[Floats, list[str]]:
    values, order = sorted_codes(found)
    texts = found.texts.take(pa.array(order)).to_pylist()
    return values, [unicodedata.normalize("NFC", text) for text in texts]


def match_labels(texts: Arrow, labels: Sequence[str]) -> Ints:
    """For each text the label that it stands for, or -1: as typed, else in another spelling."""
    wanted = tidied(arrays.strings(labels))
    result = arrays.positions(_decomposed(texts), _decomposed(wanted))
    if (result >= 0).all():
        return result
    exact = np.isin(np.arange(len(labels)), result)

    def fill(have: Arrow, want: Arrow, allowed: bool | np.ndarray = True) -> None:
        """Match by a looser form, unless several labels share that form."""
        codes, _ = arrays.encode(want)
        alone = np.bincount(codes + 1)[codes + 1] == 1
        at = arrays.positions(have, want)
        np.copyto(result, at, where=(result < 0) & np.append(alone, False)[at] & allowed)

    fill(_keys(texts), _keys(wanted))
    # "a" may stand for the label "A" only if no cell is "A" itself.
    loose, loosely_wanted = _keys(texts, short_too=True), _keys(wanted, short_too=True)
    fill(loose, loosely_wanted, ~np.append(exact, True)[arrays.positions(loose, loosely_wanted)])
    have, want = _numbers(texts), _numbers(wanted)
    padded = arrays.matches(texts, r"0\d+") & np.append(exact, True)[arrays.positions(have, want)]
    fill(have, want, ~padded)
    return result


def _numbers(texts: Arrow) -> pa.Array:
    # A comma before three digits could be a thousands separator, so those match only as typed.
    pointed = pc.replace_substring_regex(texts, r"^(-?\d+),(\d{1,2}|\d{4,})$", r"\1.\2")
    values = plain_numbers(pointed) + 0.0
    return pa.array(values, mask=~(np.abs(values) < 2**53))
