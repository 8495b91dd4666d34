"""Parquet, read one column at a time."""

import tempfile
import threading
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from selectreport.data.arrays import Arrow
from selectreport.data.fingerprint import Fingerprint
from selectreport.data.table import MemoryTable, Table
from selectreport.errors import DataError, SetupError

ROW_GROUP_BYTES = 64 << 20
SMALL_PART_CELLS = 20_000
SPARK_TIMES = {"coerce_int96_timestamp_unit": "us"}
"""In nanoseconds, Spark's dates after 2262 would wrap around."""


class ParquetTable(Table):
    shared = True

    def __init__(self, fingerprint: Fingerprint, *, keep_open: bool = True) -> None:
        self.fingerprint, self.path = fingerprint, fingerprint.path
        self.keep_open = keep_open
        self.local = threading.local()
        with pq.ParquetFile(self.path, **SPARK_TIMES) as file:
            schema, self.metadata = file.schema_arrow, file.metadata
        super().__init__(fingerprint.source, schema.names, self.metadata.num_rows)
        self.describe(schema)
        # Text is read as dictionaries, which spares a string for every row.
        texts = (pa.string(), pa.large_string()) if self.shared else ()
        self.encoded = [field.name for field in schema if field.type in texts]

    def _open(self) -> pq.ParquetFile:
        """Opening costs time for each column, so each thread keeps its own reader."""
        file = getattr(self.local, "file", None) or pq.ParquetFile(
            self.path,
            metadata=self.metadata,
            read_dictionary=self.encoded,
            pre_buffer=False,
            **SPARK_TIMES,
        )
        if self.keep_open:
            self.local.file = file
        return file

    def read(self, name: str) -> Arrow:
        stored = next((given for given, own in self.repeated.items() if name in own), name)
        place = self.repeated.get(stored, [name]).index(name)
        self.fingerprint.check()
        try:
            file = self._open()
            # By row group, so that the decoder's buffers stay small.
            groups = [
                file.read_row_group(index, [stored], use_threads=False)
                for index in range(file.num_row_groups)
            ] or [file.read([stored])]
        except MemoryError:
            raise
        except (pa.ArrowException, OSError) as error:
            raise DataError(
                f"Column {name!r} of {self.source} is damaged ({error}). Export the file again."
            ) from None
        finally:
            self.fingerprint.check()
        return pa.concat_tables(groups).column(
            groups[0].schema.get_all_field_indices(stored)[place]
        )

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "local": None, "metadata": None, "folder": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, local=threading.local())


def read_parquet(fingerprint: Fingerprint, *, alone: bool, spill: bool) -> Table:
    """A small part of a table is read whole, since opening it for each column costs more."""
    if not (alone or spill):
        with pq.ParquetFile(fingerprint.path, pre_buffer=False, **SPARK_TIMES) as file:
            if file.metadata.num_rows * file.metadata.num_columns <= SMALL_PART_CELLS:
                return MemoryTable(fingerprint.source, file.read(use_threads=False))
    return ParquetTable(fingerprint, keep_open=alone)


class SpilledTable(ParquetTable):
    """Text too large for memory, in a temporary file that goes when the table does."""

    shared = False

    def __init__(self, source: str, names: Sequence[str], batches: Iterable[pa.RecordBatch]):
        self.folder = tempfile.TemporaryDirectory(
            prefix="selectreport-", ignore_cleanup_errors=True
        )
        path = Path(self.folder.name, "table.parquet")
        schema = pa.schema([(name, pa.string()) for name in names])
        plain = {"use_dictionary": False, "write_statistics": False, "compression": "none"}
        try:
            with pq.ParquetWriter(path, schema, **plain) as writer:
                for group in _grouped(batches):
                    writer.write_table(pa.Table.from_batches(group), row_group_size=1 << 26)
        except BaseException as error:
            self.folder.cleanup()
            if isinstance(error, OSError) and error.errno:
                raise SetupError(
                    f"{source} is too large for memory, and its temporary copy failed: "
                    f"{error.strerror}. Set TMPDIR to a folder with twice its size free."
                ) from None
            raise
        super().__init__(Fingerprint(path, source))


def _grouped(batches: Iterable[pa.RecordBatch]) -> Iterable[list[pa.RecordBatch]]:
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += batch.get_total_buffer_size()
        if size >= ROW_GROUP_BYTES:
            yield group
            group, size = [], 0
    if group:
        yield group
