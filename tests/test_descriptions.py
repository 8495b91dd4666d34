"""Fields' docstrings in the schemas."""

from pydantic import BaseModel, ConfigDict

from selectreport.results import Estimate
from selectreport.results.descriptions import describe_fields


class Ours(BaseModel):
    model_config = ConfigDict(json_schema_extra=describe_fields)
    plain: int
    long: Estimate
    """Of two

    paragraphs."""
    last: str = ""
    """One line."""


class Heir(Ours):
    pass


class Theirs(BaseModel):
    model_config = ConfigDict(use_attribute_docstrings=True)
    plain: int
    long: Estimate
    """Of two

    paragraphs."""
    last: str = ""
    """One line."""


def test_they_are_those_that_pydantic_finds():
    expected = Theirs.model_json_schema()["properties"]
    assert expected["last"]["description"] == "One line."
    for model in (Ours, Heir):
        assert model.model_json_schema()["properties"] == expected
