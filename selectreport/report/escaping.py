"""Keeps users' text as text. HTML's own escaping is Jinja's."""

import re

# Control characters, and those that reorder the text around them or cannot be encoded.
_HIDDEN = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_MARKDOWN = re.compile(
    r"""[\\`*\[\]<>|~&#$@]
    | (?<![^\W_])_ | _(?![^\W_])      # an underscore inside a word is plain already
    | :(?=//) | (?<=www)\.            # bare links
    | ^[-+=](?!\d)                    # list markers and underlines
    """,
    re.VERBOSE,
)
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?= |$)")


def visible(text: str) -> str:
    """Hidden characters written out, as in `\\x1b`."""
    if text.isprintable():
        return text
    return _HIDDEN.sub(lambda match: ascii(match[0])[1:-1], text)


def markdown_text(text: str) -> str:
    """One line that Markdown shows as it is, in a paragraph, a list or a table."""
    line = " ".join(visible(text).split())
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN.sub(r"\\\g<0>", line))


def spreadsheet_text(text: str) -> str:
    """A cell that no spreadsheet runs as a formula."""
    text = visible(text)
    return "'" + text if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text
