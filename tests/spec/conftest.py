import textwrap

import pytest

from selectreport import SpecError
from selectreport.data import load_inputs


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Saves a spec in the working directory, beside `loans.csv`."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loans.csv").write_text("income,grade,y\n1,A,0\n2,B,1\n3,C,1\n")

    def write(text, name="spec.yaml"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    return write


@pytest.fixture
def errors(write):
    """The lines of the error that a spec gives."""

    def errors(text):
        with pytest.raises(SpecError) as caught:
            load_inputs(write(text))
        return str(caught.value).splitlines()

    return errors
