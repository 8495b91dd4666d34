"""Finds the files of a folder or a glob, and the columns that their folders stand for."""

import glob
import os
from collections.abc import Callable, Iterator
from pathlib import Path
from urllib.parse import unquote

from selectreport.data.streams import inner_suffix
from selectreport.errors import DataError
from selectreport.spec.document import shown
from selectreport.spec.text import nearest, quote

PASSED_OVER = (".", "_", "~$")
VERSIONED = {
    "_delta_log": "a Delta table, and may be out of date. Name the table's own folder",
    "metadata/*.metadata.json": "an Iceberg table, which is not read. Export it as Parquet",
    ".hoodie": "a Hudi table, which is not read. Export it as Parquet",
}
"""What marks a table whose folder also holds superseded files."""


def find_files(path: Path, is_data: Callable[[Path], bool]) -> tuple[Path, list[Path]]:
    """The folder that the files are named from, and the files."""
    # What exists is meant as written, even with brackets in its name.
    root = next(folder for folder in (path, *path.parents) if os.path.isdir(folder))  # noqa: PTH112
    pattern = str(path.relative_to(root))
    matched = glob.glob(pattern, root_dir=root, recursive=True)  # noqa: PTH207
    if not matched:
        raise DataError(f"There is no file {shown(path)}. {_nearby(path)}")
    files = sorted(
        {
            file
            for name in matched
            if not any(part.startswith(PASSED_OVER) for part in Path(name).parts)
            for file in _walk(root / name, ())
        }
    )
    _refuse_versioned(files)
    if root == path:
        files = list(filter(is_data, files))
    if not files:
        raise DataError(f"{shown(path)} holds no data files. Name a file, or a glob like *.csv.")
    if len(kinds := sorted({inner_suffix(file) or "no suffix" for file in files})) > 1:
        raise DataError(
            f"{shown(path)} holds files of several kinds ({', '.join(kinds)}). "
            f"Name one file, or a glob such as *{kinds[0]}."
        )
    seen: dict[Path, Path] = {}
    for file in files:
        if (other := seen.setdefault(file.resolve(), file)) != file:
            raise DataError(
                f"{shown(other)} and {shown(file)} are one file, so its rows would count twice. "
                "Remove the link, or narrow `dataset.path`."
            )
    return root, files


def _walk(path: Path, above: tuple[Path, ...]) -> Iterator[Path]:
    """Follows links, except back into a folder that is being listed."""
    if not path.exists():
        raise DataError(f"{shown(path)} is a link to nothing. Mend it, or remove it.")
    if path.is_file():
        yield path
    elif path.is_dir() and (real := path.resolve()) not in above:
        try:
            entries = [entry for entry in path.iterdir() if not entry.name.startswith(PASSED_OVER)]
        except PermissionError:
            raise DataError(f"{shown(path)} cannot be opened. Check its permissions.") from None
        for entry in entries:
            yield from _walk(entry, (*above, real))


def _refuse_versioned(files: list[Path]) -> None:
    for folder in sorted({folder for file in files for folder in file.parents}):
        for mark, problem in VERSIONED.items():
            if glob.glob(mark, root_dir=folder):  # noqa: PTH207
                raise DataError(f"The files under {shown(folder)} belong to {problem}.")


def _nearby(path: Path) -> str:
    names = [file.name for file in path.parent.iterdir()] if os.path.isdir(path.parent) else []  # noqa: PTH112
    names = [name for name in names if not name.endswith((".yaml", ".yml"))]
    if (close := nearest(path.name, names)) is not None:
        return f"Did you mean {quote(close)}?"
    return "A path in a spec starts from the spec's own folder."


def partition_keys(name: Path) -> dict[str, str]:
    pairs = (part.split("=", 1) for part in name.parts[:-1] if "=" in part)
    return {
        unquote(key): "" if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for key, value in pairs
    }
