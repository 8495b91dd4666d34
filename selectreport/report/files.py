"""Writes a set of reports so that all of them change, or none."""

import os
import shutil
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import cast, get_args

from selectreport.errors import SetupError, SpecError
from selectreport.report.formats import start
from selectreport.report.pdf import PdfUnavailable
from selectreport.results import Format, ResultsFile
from selectreport.wording import series


def check_outputs(
    out: Path, name: str, formats: Sequence[str], protect: Iterable[Path] = ()
) -> list[Path]:
    """The paths that a build would write; refuses any that is one of the `protect` inputs."""
    known = get_args(Format)
    for format in formats:
        if format not in known:
            raise SpecError(f"There is no report format {format!r}. Choose from {series(known)}.")
    paths = [out / f"{name}.{format}" for format in dict.fromkeys(formats)]
    for source in protect:
        for path in paths:
            if _same_file(path, source):
                raise SpecError(
                    f"The report {path} would overwrite {source}, which this build reads. "
                    "Choose another folder with --out, or rename the spec."
                )
    return paths


def write_reports(
    results: ResultsFile,
    out: Path,
    name: str,
    formats: Sequence[str],
    templates: Path | None = None,
    protect: Iterable[Path] = (),
) -> list[Path]:
    """Write `out/name.<format>` for each format, and return the paths."""
    contents: dict[Path, bytes] = {}
    unavailable = None
    paths = check_outputs(out, name, formats, protect)
    started = {path: start(results, cast(Format, path.suffix[1:]), templates) for path in paths}
    for path in sorted(paths, key=lambda path: path.suffix == ".pdf"):
        try:
            contents[path] = started[path]()
        except PdfUnavailable as error:
            unavailable = error
    try:
        _replace_all(out, contents)
    except OSError as error:
        raise SetupError(
            f"Cannot write the reports to {out}: {error.strerror or error}. Earlier reports are "
            "unchanged. Check the folder's permissions and free space, or change --out."
        ) from error
    if unavailable:
        lines = [str(unavailable)]
        if contents:
            lines.append(f"Written without it: {series([str(path) for path in contents])}.")
        if (older := out / f"{name}.pdf").exists():
            lines.append(f"{older} is from an earlier build and is now out of date.")
        raise SetupError("\n".join(lines)) from unavailable
    return paths


def _same_file(a: Path, b: Path) -> bool:
    try:
        return a.samefile(b)
    except OSError:
        return os.path.realpath(a) == os.path.realpath(b)


def _replace_all(out: Path, contents: dict[Path, bytes]) -> None:
    """Stage every file, then swap each in; put the old ones back if a swap fails."""
    if not contents:
        return
    out.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".selectreport-", dir=out) as folder:
        new = {path: Path(folder, f"new{path.suffix}") for path in contents}
        old = {path: Path(folder, f"old{path.suffix}") for path in contents if path.exists()}
        for path, content in contents.items():
            new[path].write_bytes(content)
        for path, backup in old.items():
            shutil.copy2(path, backup)
            shutil.copymode(path, new[path])
        try:
            for path in contents:
                new[path].replace(path)
        except BaseException:
            for path in (path for path in contents if not new[path].exists()):
                if path in old:
                    old[path].replace(path)
                else:
                    path.unlink()
            raise
