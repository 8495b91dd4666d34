"""False discoveries and recall on simulated tables: python -m benchmarks.known_answers"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import pandas as pd

from benchmarks.simulated import TARGETS, table
from benchmarks.tools import PEERS, ours

SCENARIOS = [
    *product(TARGETS, (50, 500, 5_000, 50_000), ("noise", "mixed", "linear"), ["independent"]),
    *product(
        ("balanced", "multiclass", "skewed"),
        (500, 5_000),
        ("noise", "mixed"),
        ("clustered", "drifting", "random walks"),
    ),
]
KEYS = ["target", "rows", "mix", "structure"]


def score(scenario: tuple, seed: int, with_peers: bool) -> list[dict]:
    warnings.simplefilter("ignore")
    made, rows = table(*scenario, seed), []
    for tool, select in ({"selectreport": ours} | (PEERS if with_peers else {})).items():
        kept = select(made)
        found = {
            "fdr": len(kept - made.signals) / max(len(kept), 1),
            "recall": len(kept & made.signals) / len(made.signals) if made.signals else None,
        }
        rows.append(dict(zip(KEYS, scenario, strict=True), tool=tool, shared=with_peers, **found))
    return rows


def summarise(scores: pd.DataFrame) -> None:
    show = {"float_format": "{:.1%}".format, "na_rep": ""}
    scores["rows are"] = scores.structure.where(scores.structure == "independent", "dependent")
    if scores.shared.any():
        print("On the tables that every tool ran:")
        shared = scores[scores.shared]
        print(shared.pivot_table(["fdr", "recall"], "tool", ["rows are", "mix"]).to_string(**show))
    own = scores[scores.tool == "selectreport"]
    for key in ("target", "rows", "structure"):
        print(f"\nselectreport by {key}:")
        print(own.pivot_table(["fdr", "recall"], key, "mix").to_string(**show))
    each = own.groupby(KEYS).fdr.agg(["mean", "sem", "count"])
    over = each[each["mean"] - 2 * each["sem"] > 0.05]
    print(
        f"\n{len(over)} of {len(each)} scenarios are over 5% by two standard errors. The highest:"
    )
    print(each.nlargest(5, "mean").to_string(**show))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=100, help="for each scenario")
    parser.add_argument("--peer-tables", type=int, default=4, help="those that the peers run too")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--csv", help="a file for every table's scores")
    options = parser.parse_args()
    work = [
        (scenario, options.seed + index, index < options.peer_tables)
        for scenario in SCENARIOS
        # The largest tables take the longest, and the large-sample laws hold best there.
        for index in range(max(options.tables // (4 if scenario[1] > 5_000 else 1), 1))
    ]
    with ProcessPoolExecutor(options.jobs) as pool:
        scored = pool.map(score, *zip(*work, strict=True), chunksize=4)
        scores = pd.DataFrame([row for rows in scored for row in rows])
    if options.csv:
        scores.to_csv(options.csv, index=False)
    summarise(scores)


if __name__ == "__main__":
    main()
