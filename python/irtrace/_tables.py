"""The side file from which a runtime turns integers back into source stacks."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple, Self

from irtrace import _native
from irtrace._native import DebugInfo
from irtrace._provenance import Frame, TraceManager


class TableBuilder:
    """Writes a debug table.

    Args:
        embed_source: Keep the text of each file, and not only its hash.
        names: Keep the names of nodes.
        path_map: Prefixes of paths to replace.
    """

    def __init__(
        self,
        traces: TraceManager,
        *,
        embed_source: bool = False,
        names: bool = True,
        path_map: Mapping[str, str] | None = None,
    ) -> None:
        prefixes = list((path_map or {}).items())
        self._table = _native.TableBuilder(traces._traces, embed_source, names, prefixes)

    def add(
        self, info: DebugInfo, op: str = "", name: str = "", *, handle: int | None = None
    ) -> int:
        """Returns the operation's handle: the one given, or the lowest free one from 1."""
        return self._table.add(info, op, name, handle)

    def to_bytes(self) -> bytes:
        return self._table.to_bytes()

    def write(self, path: str | os.PathLike[str]) -> None:
        self._table.write(os.fspath(path))


class Operation(NamedTuple):
    op: str
    name: str
    module: str
    derived_by: str
    """The kind of the latest transform that led to it, or nothing."""
    stack: list[Frame]
    """Innermost first."""
    origins: list[list[Frame]]
    """If it was fused, the stack of each node that it stands for."""


class DebugTable:
    """Reads a debug table. Bytes that are not one raise a `ValueError`."""

    def __init__(self, data: bytes) -> None:
        self._table = _native.DebugTable(data)

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> Self:
        try:
            return cls(Path(path).read_bytes())
        except ValueError as error:
            raise ValueError(f"{os.fspath(path)}: {error}") from None

    def find(self, handle: int) -> list[Operation]:
        """The operations that `handle` stands for. There are none for an unknown handle."""
        return [
            Operation(op, name, module, kind, _frames(stack), [_frames(each) for each in origins])
            for op, name, module, kind, stack, origins in self._table.find(handle)
        ]

    def handles(self) -> list[int]:
        return self._table.handles()

    def handles_named(self, name: str) -> list[int]:
        return self._table.handles_named(name)

    def handles_at(self, file: str, line: int = 0) -> list[int]:
        """Those with a frame on this line, or in this file. `file` may lack its leading folders."""
        return self._table.handles_at(file, line)

    def handles_in(self, module: str) -> list[int]:
        """Those in the module with this dotted path, or in one within it."""
        return self._table.handles_in(module)

    def describe(self, handle: int, *outer: int) -> str:
        """The modules and the traceback of a handle, within those of the frames that called it."""
        return self._table.describe([handle, *outer])


def _frames(stack: "list[_native.FrameFields]") -> list[Frame]:
    return [Frame(*fields) for fields in stack]
