"""One module for each technique, named as the spec names it. Each defines `TECHNIQUE`."""

from importlib import import_module

from selectreport.decision.technique import Technique
from selectreport.execution.context import Context
from selectreport.spec.options import TECHNIQUES


def technique_class(code: str) -> type[Technique]:
    return import_module(f"{__name__}.{code}").TECHNIQUE


def techniques_of(context: Context) -> dict[str, Technique]:
    """Those that the spec lists, and association, which always runs."""
    spec, target = context.spec, context.dataset.target
    codes = [code for code in TECHNIQUES if code == "association" or code in spec.techniques]
    for code in codes:
        if (needed := TECHNIQUES[code].target) and needed != target.family:
            message = f"{code} needs a {needed} target, and {target.name} is {target.family}."
            raise context.loaded.error([(("tests", code), f"{message} Remove it from tests.")])
    return {code: technique_class(code)(getattr(spec.tests, code)) for code in codes}
