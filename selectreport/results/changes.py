"""What differs between two results files."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from selectreport.results import REASONS, Change, Changes, Feature, ResultsFile
from selectreport.results.drift import drift, not_compared
from selectreport.wording import number, p_text, percent

MOVED = 0.01
"""A change of strength that is worth a line."""
NONE = "none"


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Change]:
    return [
        Change(subject=key, before=str(old.get(key, NONE)), after=str(new.get(key, NONE)))
        for key in dict.fromkeys([*old, *new])
        if old.get(key, NONE) != new.get(key, NONE)
    ]


def _flattened(value: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if path == "tests":
        listed = [entry if isinstance(entry, dict) else {entry: {}} for entry in value]
        value = {name: options for entry in listed for name, options in entry.items()}
        yield path, ", ".join(sorted(value))
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _flattened(inner, f"{path}.{key}" if path else key)
    elif not (path.startswith(("features.", "dataset.")) and value in ("infer", [])):
        yield path, value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _data(results: ResultsFile) -> dict[str, str]:
    data, target = results.data, results.target
    positives = target.classes.get(target.positive or "")
    return {
        "source": data.source,
        "SHA-256": data.sha256[:12],
        "rows read": f"{data.rows:,}",
        "rows used": f"{data.rows_used:,}",
        "columns": f"{data.columns:,}",
        "target": target.name,
        "positive class": target.positive or NONE,
        "positive rate": percent(positives / sum(target.classes.values())) if positives else NONE,
        "target's mean": NONE if target.mean is None else number(target.mean),
    }


def _outcome(feature: Feature) -> str:
    return f"{feature.decision} ({REASONS.get(feature.reason, feature.reason).lower()})"


def _evidence(feature: Feature) -> str:
    parts = [] if feature.strength is None else [f"strength {feature.strength:.3f}"]
    if feature.log10_p_adjusted is not None:
        parts.append(f"adjusted p {p_text(feature.log10_p_adjusted)}")
    return ", ".join(parts) or "not tested"


def _main_test(feature: Feature) -> str:
    return next((test.test for test in feature.tests if test.weight), NONE)


def _moved(old: Feature, new: Feature) -> bool:
    if _evidence(old) == _evidence(new):
        return False
    gap = abs((old.strength or 0) - (new.strength or 0))
    return gap >= MOVED or old.decision != new.decision or old.reason != new.reason


def compare(old: ResultsFile, new: ResultsFile) -> Changes:
    before, after = ({f.name: f for f in results.features} for results in (old, new))
    both = [(before[name], feature) for name, feature in after.items() if name in before]

    def listed(describe: Any, pairs: list[tuple[Feature, Feature]] = both) -> list[Change]:
        return _differences(*({pair[i].name: describe(pair[i]) for pair in pairs} for i in (0, 1)))

    def absent(feature: Feature, side: str) -> Change:
        sides = {"before": "absent", "after": "absent", side: _outcome(feature)}
        return Change(subject=feature.name, why=feature.explanation * (side == "after"), **sides)

    moved = [pair for pair in both if _moved(*pair)]
    settings = _differences(dict(_flattened(old.spec)), dict(_flattened(new.spec)))
    flipped = [
        Change(subject=b.name, before=_outcome(a), after=_outcome(b), why=b.explanation)
        for a, b in both
        if a.decision != b.decision
    ]
    if moved or flipped:
        versions = _differences(old.provenance.versions, new.provenance.versions)
        settings += [c.model_copy(update={"subject": f"{c.subject} version"}) for c in versions]
    target = ({new.target.name: results.target.type} for results in (old, new))
    return Changes(
        drift=drift(old, new),
        flipped=flipped,
        added=[absent(f, "after") for name, f in after.items() if name not in before],
        removed=[absent(f, "before") for name, f in before.items() if name not in after],
        flags=listed(lambda feature: ", ".join(feature.flags) or NONE),
        data=_differences(_data(old), _data(new)),
        settings=settings,
        types=[*_differences(*target), *listed(lambda feature: feature.type)],
        tests=listed(_main_test),
        evidence=listed(_evidence, moved),
        notes=not_compared(old, new),
    )
