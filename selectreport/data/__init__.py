"""The data stage: from a file, a query or a table in memory to typed columns."""

from selectreport.data.dataset import Dataset
from selectreport.data.load import load_dataset, load_inputs

__all__ = ["Dataset", "load_dataset", "load_inputs"]
