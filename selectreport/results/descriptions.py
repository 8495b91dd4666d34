"""Puts the docstring under each field of a model into its JSON Schema.

pydantic's `use_attribute_docstrings` does the same, but reads the source on every import.
"""

import ast
import inspect
import sys
from functools import cache
from itertools import pairwise
from typing import Any


@cache
def _docstrings(module: str) -> dict[tuple[str, str], str]:
    """By the names of the class and of the field."""
    found = {}
    for node in ast.parse(inspect.getsource(sys.modules[module])).body:
        if isinstance(node, ast.ClassDef):
            for pair in pairwise(node.body):
                match pair:
                    case ast.AnnAssign(ast.Name(field)), ast.Expr(ast.Constant(str(text))):
                        found[node.name, field] = inspect.cleandoc(text)
    return found


def describe_fields(schema: dict[str, Any], model: type) -> None:
    """For a model's `json_schema_extra`."""
    for name, field in schema["properties"].items():
        owner = next(base for base in model.__mro__ if name in inspect.get_annotations(base))
        if text := _docstrings(owner.__module__).get((owner.__name__, name)):
            field["description"] = text
