"""Results that many features share."""

import hashlib
from collections.abc import Callable

import numpy as np


class ArrayCache:
    """Results that follow from some arrays' values. It starts afresh once it holds `most`."""

    def __init__(self, most: int) -> None:
        self.most, self._found = most, dict[tuple[object, ...], np.ndarray]()

    def get(
        self, compute: Callable[[], np.ndarray], *inputs: np.ndarray | int | str | None
    ) -> np.ndarray:
        key = tuple(
            (part.dtype, hashlib.sha256(np.ascontiguousarray(part).data).digest())
            if isinstance(part, np.ndarray)
            else part
            for part in inputs
        )
        if (found := self._found.get(key)) is None:
            if len(self._found) >= self.most:
                self._found.clear()
            self._found[key] = found = compute()
            found.flags.writeable = False
        return found
