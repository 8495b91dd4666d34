"""Flags: what a person should look at before signing."""

from collections.abc import Iterable, Iterator
from itertools import chain

from selectreport.decision.selection import Selection
from selectreport.decision.technique import Sign
from selectreport.results import FLAGS, Alert

CHECK_TIMING = "Check that its value is known before {} is."


def _leakage(selection: Selection) -> Iterator[Sign]:
    for f in selection.features:
        if f.screen and f.screen.reason == "target_copy" and f.name in selection.selected:
            yield Sign("leakage", f.name, f.screen.explanation)
    for f in selection.candidates:
        if f.leak and (f.in_exact_fit or selection.associated(f) or f.name in selection.selected):
            yield Sign("leakage", f.name, f"{f.leak}. {CHECK_TIMING.format(selection.target)}")


def alerts(selection: Selection, more: Iterable[Sign] = ()) -> dict[str, list[Alert]]:
    """A later sign replaces an earlier one of its flag, but for joint use and instability."""
    signs = (technique.signs(selection) for technique in selection.techniques.values())
    texts: dict[str, dict[str, list[str]]] = {}
    for flag, name, text in chain(_leakage(selection), more, *signs):
        texts.setdefault(name, {}).setdefault(flag, []).append(text)

    def alert(name: str, flag: str) -> Alert:
        told = texts[name][flag]
        text = (
            f"The rule drops it, but {', and '.join(told)}."
            if flag == "useful_jointly"
            else " ".join(told if flag == "unstable" else told[-1:])
        )
        declared = selection.context.dataset.features[name]
        if flag in declared.settles and not declared.decision:
            text += f" The spec settles this: {str(declared.reason).strip().rstrip('.')}."
        return Alert(flag=flag, text=text, settled=selection.settles(name, flag))

    return {name: [alert(name, flag) for flag in FLAGS if flag in texts[name]] for name in texts}
