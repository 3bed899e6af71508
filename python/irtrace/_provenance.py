"""The manager, the relations between nodes, and the questions about them."""

import os
from collections.abc import Iterable
from typing import NamedTuple, Self

from irtrace import _native, _scopes
from irtrace._native import DebugInfo
from irtrace.kinds import Kind


class Frame(NamedTuple):
    """A place in source. Lines and columns count from 1, and 0 is unknown.

    Columns count bytes of UTF-8, and the end is exclusive.
    """

    file: str
    line: int
    column: int = 0
    end_line: int = 0
    end_column: int = 0
    function: str = ""
    code: str = ""
    """The line's text without its indentation, if that is known."""
    library: bool = False


class Derivation(NamedTuple):
    kind: Kind
    parent: DebugInfo


class TraceManager(_scopes.Scope):
    """Owns the provenance of one compilation. `with` makes it current.

    It is freed with the last of its handles. The queries take any handle, and answer from the
    manager that made it.
    """

    __slots__ = ("_traces",)

    def __init__(self, max_records: int = _native.MAX_RECORDS) -> None:
        self._traces = _native.Traces(max_records)
        super().__init__(_scopes.MANAGER, self._traces)

    def __enter__(self) -> Self:
        super().__enter__()
        return self

    def add_source(self, path: str | os.PathLike[str], text: str) -> None:
        """Gives the text of a file that `linecache` cannot find."""
        self._traces.add_source(os.fspath(path), text)

    def from_bits(self, bits: int) -> DebugInfo:
        """The handle of this manager whose `bits` a host has kept, such as in an `array("I")`."""
        return self._traces.from_bits(bits)

    @property
    def full(self) -> bool:
        """Whether a stamp has been unknown for want of room."""
        return self._traces.full()

    @property
    def bytes_reserved(self) -> int:
        """The memory that records and their tables hold, without source text."""
        return self._traces.bytes_reserved()

    @staticmethod
    def stack(info: DebugInfo) -> list[Frame]:
        """The node's place and its callers, innermost first."""
        return [Frame(*fields) for fields in _native.stack(info)]

    @staticmethod
    def user_frame(info: DebugInfo) -> Frame | None:
        """The innermost frame of the user's own code, else of a library's."""
        frame = Frame(*_native.user_frame(info))
        return frame if frame.file else None

    @staticmethod
    def carets(info: DebugInfo) -> str:
        """The lines of that frame, underlined."""
        return _native.carets(info)

    @staticmethod
    def module_path(info: DebugInfo) -> str:
        """The names of the enclosing modules, joined with dots."""
        return _native.module_path(info)

    @staticmethod
    def modules(info: DebugInfo) -> list[tuple[str, str]]:
        """The instance and type names of the enclosing modules, outermost first."""
        return _native.modules(info)

    @staticmethod
    def name(info: DebugInfo) -> str:
        """What `rename` gave the node, which copies keep."""
        return _native.name(info)

    @staticmethod
    def has_origin(info: DebugInfo) -> bool:
        """Whether the node has a source location, or a kind that needs none."""
        return _native.has_origin(info)

    @staticmethod
    def is_fused(info: DebugInfo) -> bool:
        """Whether the node or any of its ancestors was fused."""
        return _native.is_fused(info)

    @staticmethod
    def identity(info: DebugInfo) -> DebugInfo:
        """Equal for two handles exactly when they are one node, through copies and renames."""
        return _native.identity(info)

    @staticmethod
    def forward_node(info: DebugInfo) -> DebugInfo:
        """The node that the latest gradient in the history was made from, or unknown."""
        return _native.forward_node(info)

    @staticmethod
    def history(info: DebugInfo) -> list[Derivation]:
        """Every transform that led to the node, latest first."""
        return [Derivation(Kind(*kind), parent) for kind, parent in _native.history(info)]

    @staticmethod
    def origins(info: DebugInfo, limit: int = 1024) -> list[DebugInfo]:
        """The first `limit` unfused nodes that a node stands for. An unfused one gives itself."""
        return _native.origins(info, limit)


# Each of these copies a parent of another manager into the current one. With no current manager,
# it uses the parent's.


def derive(kind: Kind, parent: DebugInfo) -> DebugInfo:
    """A new node that a transform made from `parent`, and which has its stack."""
    return _native.derive(kind, parent)


def fuse(parents: Iterable[DebugInfo]) -> DebugInfo:
    """A new node that stands for all of `parents`, with the stack of the first that has one."""
    return _native.fuse(list(parents))


def called_from(callee: DebugInfo, caller: DebugInfo) -> DebugInfo:
    """`callee` as inlined at `caller`."""
    return _native.called_from(callee, caller)


def rename(info: DebugInfo, name: str) -> DebugInfo:
    """The same node under another name."""
    return _native.rename(info, name)
