"""A cached property without a lock.

Python 3.11's holds one lock for all instances of a class, so threads that each work on their own
feature would take turns.
"""

import hashlib
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

T = TypeVar("T")


class cached_property(Generic[T]):
    def __init__(self, compute: Callable[[Any], T]) -> None:
        self.compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: Any, owner: type | None = None) -> T:
        if instance is None:
            return self  # type: ignore[return-value]
        value = instance.__dict__[self.compute.__name__] = self.compute(instance)
        return value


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
