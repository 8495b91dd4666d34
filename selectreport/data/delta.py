"""The current version of a Delta table, through `deltalake`."""

from pathlib import Path

from selectreport.data.fingerprint import Fingerprint
from selectreport.data.table import MemoryTable, Table
from selectreport.errors import DataError, SetupError


def read_delta(folder: Path, source: str) -> Table:
    try:
        from deltalake import DeltaTable
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise SetupError(
            f"{source} is a Delta table, which needs deltalake. In a clone of selectreport, run: "
            'pip install ".[delta]"'
        ) from None
    folder = folder.resolve()
    try:
        delta = DeltaTable(folder)
        # The last entry of the log stands for deletions, which change no data file.
        log = folder / "_delta_log" / f"{delta.version():020}.json"
        files = (log, *sorted(map(Path, delta.file_uris())))
        fingerprints = tuple(Fingerprint(file, file.name) for file in files)
        table = MemoryTable(source, delta.to_pyarrow_table(engine="datafusion"))
    except (DeltaError, OSError) as error:
        cause = str(error).splitlines()[0][:200]
        raise DataError(
            f"The Delta table {source} cannot be read ({cause}). Export it as Parquet."
        ) from None
    table.files, table.fingerprints = files, fingerprints
    table.notes.append(f"Read version {delta.version()} of the Delta table.")
    return table
