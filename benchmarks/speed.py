"""Whole-process time and memory: python -m benchmarks.speed [peers] [large] [shapes] [paths]"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from operator import methodcaller as call
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.speed_tables import KINDS, chunks, write

ROOT = Path(__file__).parent.parent
OURS = [sys.executable, "-m", "selectreport"]
DEFAULT = ["variance", "association", "mutual_information", "regression", "redundancy", "probes"]
CAP = 900_000_000
MEASURE = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""
"""A child inherits its parent's peak memory, so a small parent stands between."""


class Timing(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.megabytes:,.0f} MB"


def _median(timings: Sequence[Timing]) -> Timing:
    return Timing(*map(statistics.median, zip(*timings, strict=True)))


class Bench:
    def __init__(self, folder: Path, repeats: int) -> None:
        self.folder, self.repeats = folder, repeats

    def time(self, *words: Any) -> Timing:
        """The median of the repeats; a run of over 20 seconds is not repeated."""
        runs: list[Timing] = []
        while len(runs) < self.repeats and not (runs and runs[0].seconds > 20):
            start = time.perf_counter()
            command = [sys.executable, "-S", "-c", MEASURE, *map(str, words)]
            done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"{' '.join(map(str, words))} failed:\n{done.stderr}")
            runs.append(Timing(time.perf_counter() - start, int(done.stdout) / 1e6))
        return _median(runs)

    def in_turns(self, *runs: Callable[[Bench], Timing]) -> list[Timing]:
        """Each one's median. They take turns, so that a busy spell of the machine slows all."""
        once = Bench(self.folder, 1)
        rounds = [[run(once) for run in runs] for _ in range(self.repeats)]
        return [_median(timings) for timings in zip(*rounds, strict=True)]

    def table(
        self, rows: int, features: int, suffix: str = "csv", target: str = "binary", kind: str = ""
    ) -> Path:
        path = self.folder / f"{target}{kind.replace(' ', '-')}-{rows}x{features}.{suffix}"
        return write(path, chunks(rows, features, target, *[[kind]] * bool(kind)))

    def spec(self, data: Path, **settings: Any) -> Path:
        path = self.folder / "spec.yaml"
        path.write_text(json.dumps({"dataset": str(data), "target": "y"} | settings))
        return path

    def build(self, data: Path, *options: Any, **settings: Any) -> Timing:
        return self.time(
            *OURS, "build", self.spec(data, **settings), "--format", "html,json", *options
        )

    def build_with_pdf(self, data: Path) -> Timing:
        return self.time(*OURS, "build", self.spec(data))

    def peer(self, tool: str, data: Path, target: str = "y") -> Timing:
        return self.time(
            sys.executable, ROOT / "benchmarks/peers.py", tool, data, target, "peer.html"
        )


def peers(bench: Bench) -> Iterator[list[Any]]:
    yield ["Input", "selectreport", "Peer", "Its time", "Ratio"]
    few = [kind for kind in KINDS if kind != "wide"]
    small = write(bench.folder / "small.csv", chunks(20_000, 30, related=range(4)))
    rich = write(bench.folder / "rich.csv", chunks(7_000, 20, related=range(17)))
    wide = write(bench.folder / "few.csv", chunks(5_000, 2_000, kinds=few))
    for name, data, pdf, tools in (
        ("20,000 × 30, four related, with the PDF", small, True, ["skrub"]),
        ("7,000 × 20, 17 related, with the PDF", rich, True, ["skrub"]),
        ("20,000 × 30", small, False, ["skrub"]),
        ("1,000,000 × 50", bench.table(1_000_000, 50), False, ["skrub", "textbook"]),
        ("5,000 × 2,000, at most 6 levels", wide, False, ["tsfresh"]),
    ):
        ours, *theirs = bench.in_turns(
            call("build_with_pdf" if pdf else "build", data),
            *(call("peer", tool, data) for tool in tools),
        )
        for tool, peer in zip(tools, theirs, strict=True):
            yield [name, ours, tool, peer, f"{peer.seconds / ours.seconds:.1f}×"]


def shapes(bench: Bench) -> Iterator[list[Any]]:
    yield ["Input", "selectreport", "Compared with", "Its time", "Ratio"]

    def row(name: str, ours: Any, other: str, base: Any) -> list[Any]:
        ours, base = bench.in_turns(ours, base)
        return [name, ours, other, base, f"{ours.seconds / base.seconds:.1f} times as long"]

    short, tall = (
        call("build", bench.table(n, 2_300, "csv", "classes", "skewed")) for n in (55, 2_000)
    )
    yield row("55 × 2,300, five classes", short, "2,000 rows", tall)
    data = bench.table(1_000_000, 20, "parquet")
    timed = call("build", data, dataset={"path": str(data), "time": "x0"})
    yield row("1,000,000 × 20 with `time`", timed, "no `time`", call("build", data))
    base = call("build", data := bench.table(200_000, 30))
    for name, settings in {
        "weights": {"dataset": {"path": str(data), "weight": "x1"}},
        "counts": {"target": {"name": "y", "type": "count", "exposure": "x1"}},
        "survival": {"target": {"name": "y", "type": "survival", "duration": "x1"}},
        "a control": {"features": {"x0": {"role": "control"}}, "other_features": "infer"},
    }.items():
        yield row(f"200,000 × 30, {name}", call("build", data, **settings), "a binary target", base)


def large(bench: Bench) -> Iterator[list[Any]]:
    yield ["Input", "selectreport"]
    for rows in (1_000_000, 10_000_000):
        yield [f"{rows:,} × 50 Parquet", bench.build(bench.table(rows, 50, "parquet"), "--jobs", 2)]
    data = bench.table(2_700_000, 50)
    name, results = (
        f"A CSV of {data.stat().st_size / 1e6:.0f} MB",
        bench.folder / "reports/spec.json",
    )
    yield [name, bench.build(data, "--jobs", 2)]
    free = results.read_bytes()
    capped = f"import resource as r; r.setrlimit(r.RLIMIT_DATA, ({CAP},) * 2); "
    capped += "import selectreport.__main__"
    timing = bench.time(sys.executable, "-c", capped, "build", "spec.yaml", "--format", "html,json")
    same = "the same results" if results.read_bytes() == free else "OTHER RESULTS"
    yield [f"{name} under a cap of {CAP / 1e6:.0f} MB", f"{timing}, {same}"]


def _saved_as(source: Path, suffix: str, save: Callable[[Any, Path], None]) -> Path:
    import pandas as pd

    if not (path := source.with_suffix(suffix)).exists():
        save(pd.read_csv(source), path)
    return path


def _paths(bench: Bench, rows: int) -> Iterator[tuple[str, Timing]]:
    data = bench.table(rows, 30)
    for target in ("binary", "rare", "classes", "numeric"):
        yield f"Target: {target}", bench.build(bench.table(rows, 30, target=target))
    ordinal = {"name": "y", "type": "ordinal"}
    yield "Target: ordinal", bench.build(bench.table(rows, 30, target="classes"), target=ordinal)
    for kind in ("mostly zero", "many levels"):
        yield (
            f"Rare target, columns {kind}",
            bench.build(bench.table(rows, 30, "csv", "rare", kind)),
        )
    semicolons = _saved_as(
        data, ".txt", lambda f, to: f.to_csv(to, sep=";", decimal=",", index=False)
    )
    yield "Semicolons, decimal commas", bench.build(semicolons)
    yield (
        "Workbook",
        bench.build(_saved_as(data, ".xlsx", lambda f, to: f.to_excel(to, index=False))),
    )
    for test in ("information_value", "stability", "model_check"):
        yield f"With {test}", bench.build(data, tests=[*DEFAULT, test])
    knn = ["association", {"mutual_information": {"method": "knn"}}]
    yield "Nearest-neighbour information", bench.build(data, tests=knn)
    yield "Regression decides", bench.build(data, decision={"by": ["regression"]})
    yield "With dataset.time", bench.build(data, dataset={"path": str(data), "time": "x0"})
    yield "With dataset.group", bench.build(data, dataset={"path": str(data), "group": "x9"})
    yield "With the PDF", bench.build_with_pdf(data)
    yield "plan", bench.time(*OURS, "plan", bench.spec(data))
    fresh = "import pathlib; pathlib.Path('new.yaml').unlink(True); import selectreport.__main__"
    yield (
        "init",
        bench.time(sys.executable, "-c", fresh, "init", data, "--target", "y", "--out", "new.yaml"),
    )
    start = f"import pandas, selectreport as s; f = pandas.read_csv({str(data)!r}); "
    for name, code in (
        ("pandas.read_csv alone", ""),
        ("It, and analyze", "s.analyze({'target': 'y'}, f)"),
        ("It, and Selector.fit", "y = f.pop('y'); s.Selector().fit(f, y)"),
    ):
        yield name, bench.time(sys.executable, "-c", start + code)


def paths(bench: Bench) -> Iterator[list[Any]]:
    yield ["30 features", "2,000 rows", "200,000 rows"]
    for (name, small), (_, big) in zip(_paths(bench, 2_000), _paths(bench, 200_000), strict=True):
        yield [name, f"{small.seconds:.1f} s", f"{big.seconds:.1f} s"]


def main() -> None:
    parts = {part.__name__: part for part in (peers, large, shapes, paths)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", type=Path, help="keeps the generated tables for the next run")
    options = parser.parse_args()
    folder = (options.folder or Path(tempfile.mkdtemp())).absolute()
    folder.mkdir(exist_ok=True)
    print(f"{os.cpu_count()} cores")
    try:
        for name in options.parts:
            print()
            for number, row in enumerate(parts[name](Bench(folder, options.repeats))):
                rule = "\n" + "|---" * len(row) + "|" if not number else ""
                print("|", " | ".join(map(str, row)), "|" + rule, flush=True)
    finally:
        if not options.folder:
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
