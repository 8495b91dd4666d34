"""The spec stage: from a YAML file or a dict to a validated `Spec`."""

from selectreport.spec.load import InvalidSpec, LoadedSpec, load_spec
from selectreport.spec.model import Spec
from selectreport.spec.schema import spec_schema

__all__ = ["InvalidSpec", "LoadedSpec", "Spec", "load_spec", "spec_schema"]
