"""Context managers whose state lies in one context variable. native/scopes.h is the other half."""

from collections.abc import Iterator
from contextlib import contextmanager
from types import TracebackType
from typing import Any

from irtrace import _native

(
    MANAGER,
    LOCATION,
    DERIVED,
    FUSED,
    MODULE,
    CALL,
    GRAPH_FRAME,
    NODE_FRAME,
    CONTEXT,
    IN_FLIGHT,
    TRIAL,
) = range(11)

# A kind and its arguments. It is known by its identity.
Entry = tuple[Any, ...]


class Scope:
    """Holds within a `with` block, and in the tasks and contexts that are made there.

    Scopes may end in any order, and one may be open in several threads at once.
    """

    __slots__ = ("_entry",)

    def __init__(self, *entry: object) -> None:
        self._entry: Entry = entry

    def __enter__(self) -> Any:
        outer = _native.scopes.get()
        _native.scopes.set((*outer, self._entry))
        try:
            _native.sync()
        except BaseException:
            _native.scopes.set(outer)
            raise

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        entries = _native.scopes.get()
        for index in range(len(entries) - 1, -1, -1):
            if entries[index] is self._entry:
                _native.scopes.set(entries[:index] + entries[index + 1 :])
                _native.sync()
                return


def open_of(*kinds: int) -> list[Entry]:
    """The open scopes of these kinds, outermost first."""
    return [entry for entry in _native.scopes.get() if entry[0] in kinds]


@contextmanager
def with_frames(frames: tuple[Entry, ...]) -> Iterator[None]:
    """Puts `frames` in place of the open eval frames."""
    others = (entry for entry in _native.scopes.get() if entry[0] not in (GRAPH_FRAME, NODE_FRAME))
    token = _native.scopes.set((*others, *frames))
    try:
        yield
    finally:
        _native.scopes.reset(token)
        _native.sync()
