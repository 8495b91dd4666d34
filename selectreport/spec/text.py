"""Text as people save and mistype it."""

import difflib
import unicodedata
from collections.abc import Iterable

lazy import chardet

PLAIN_ASCII = bytes([*b"\t\n\r", *range(0x20, 0x7F)])
ENCODINGS = ["ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]
OTHER_NAMES = {
    "chi2": "chi_square",
    "fdr": "bh",
    "fdr_bh": "bh",
    "fdr_by": "by",
    "mi": "mutual_information",
}


def encoding_of(sample: bytes) -> str | None:
    """None where the bytes are not text in any of the usual encodings."""
    # chardet would load its models of languages even for this.
    if not sample.translate(None, PLAIN_ASCII):
        return "utf-8"
    found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=ENCODINGS)
    return "utf-8" if found["encoding"] == "ascii" else found["encoding"]


def fold(name: str) -> str:
    """A name without the differences that people do not mean: case, spacing, composed accents."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def quote(text: str) -> str:
    """Text from a file, short and safe to print."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def nearest(name: str, choices: Iterable[str], cutoff: float = 0.6) -> str | None:
    folded = {fold(choice): choice for choice in choices}
    if (meant := OTHER_NAMES.get(fold(name))) in folded:
        return folded[meant]
    close = difflib.get_close_matches(fold(name)[:200], folded, n=1, cutoff=cutoff)
    return folded[close[0]] if close else None


def suggest(name: str, choices: Iterable[str], most: int = 25) -> str:
    """A sentence with the nearest valid name, or else with the choices."""
    choices = list(choices)
    if (close := nearest(name, choices)) is not None:
        return f"Did you mean {quote(close)}?"
    more = f" and {len(choices) - most:,} more" if len(choices) > most else ""
    return f"Choose from {', '.join(map(quote, choices[:most])) or 'nothing'}{more}."
