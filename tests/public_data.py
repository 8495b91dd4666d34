"""Finds the optional folder of public data and reference values beside the checkout."""

from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
FOLDER = ROOT.parent / "shared" / "data"


def public_file(name):
    """The file's path; skips the test where the folder is absent."""
    if not (FOLDER / name).exists():
        pytest.skip("the optional public data is not beside this checkout")
    return FOLDER / name
