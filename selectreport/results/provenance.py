"""What a reader needs to reproduce a report. It holds no clock time, path or user name."""

import hashlib
import json
import os
import platform
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, date, datetime
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from selectreport import __version__
from selectreport.results import Commit, Provenance

LIBRARIES = ("numpy", "scipy", "pyarrow", "scikit-learn", "jinja2", "weasyprint")
HOOK_VARIABLES = ("GIT_DIR", "GIT_INDEX_FILE", "GIT_WORK_TREE")
"""Git sets these for a hook, relative to a folder that need not be the spec's."""


def _git(folder: Path, *command: str) -> list[str]:
    """The words that git prints; none where there is no git, or no repository."""
    try:
        done = subprocess.run(
            ["git", "--no-optional-locks", "--literal-pathspecs", *command],
            cwd=folder,
            env={key: value for key, value in os.environ.items() if key not in HOOK_VARIABLES},
            capture_output=True,
            timeout=30,
        )
    except OSError, subprocess.TimeoutExpired:
        return []
    return done.stdout.decode(errors="replace").split()


def last_commit(files: Sequence[Path]) -> Commit | None:
    """None where it is unknown. The files may lie in different repositories, as in a submodule."""
    files = [file.resolve() for file in files]
    log = ("log", "-1", "--no-show-signature", "--format=%ct %H %cs", "--")
    commits = []
    for file in files:
        if found := _git(file.parent, *log, file.name):
            # Of two commits in one second, the later has the longer history.
            depth = _git(file.parent, "rev-list", "--count", found[1]) if files[1:] else []
            commits.append((int(found[0]), [*map(int, depth)], found[1], found[2], file))
    if not commits:
        return None
    *_, commit, day, newest = max(commits)
    # The oldest commit of a shallow clone seems to have added every file.
    parents = _git(newest.parent, "rev-list", "--parents", "-1", commit)[1:]
    if not parents and _git(newest.parent, "cat-file", "commit", commit)[2:3] == ["parent"]:
        return None
    changed = (_git(file.parent, "status", "--porcelain", "--", file.name) for file in files)
    return Commit(id=commit, date=day, modified=len(commits) < len(files) or any(changed))


def _date(given: date | None, commit: Commit | None) -> str | None:
    if given:
        return given.isoformat()
    if epoch := os.environ.get("SOURCE_DATE_EPOCH"):
        return datetime.fromtimestamp(int(epoch), UTC).date().isoformat()
    return commit.date if commit else None


def provenance(
    name: str, files: Sequence[Path], spec: dict[str, Any], given: date | None
) -> Provenance:
    """For the resolved `spec` that was read from `files`. `given` is the date that it sets."""
    commit = last_commit(files)
    versions = {"selectreport": __version__, "python": platform.python_version()}
    for library in LIBRARIES:
        with suppress(PackageNotFoundError):
            versions[library] = version(library)
    return Provenance(
        spec_name=name,
        spec_sha256=hashlib.sha256(json.dumps(spec, sort_keys=True).encode()).hexdigest(),
        seed=spec["seed"],
        versions=versions,
        commit=commit,
        date=_date(given, commit),
    )
