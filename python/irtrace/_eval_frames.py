"""What the compiler is doing right now: the graphs and nodes that it is evaluating."""

from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import Any, NamedTuple

from irtrace import _native, _scopes
from irtrace._native import DebugInfo

_AT_RAISE = "_irtrace_frames"


class Description(NamedTuple):
    """A graph or a node as one activation saw it. Any field may stay empty."""

    name: str = ""
    op: str = ""
    operands: Sequence[str] = ()
    """A node's operands or a graph's parameters."""
    types: Sequence[str] = ()


class Line(NamedTuple):
    """A line of a listing. One that shows a node has its provenance and its frame's subject."""

    text: str
    info: DebugInfo = DebugInfo()
    subject: object = None


class Host:
    """Turns the subjects of frames into text. It is called only when something is reported."""

    comment = "#"
    """What starts a comment in the host's syntax."""

    def describe(self, subject: Any) -> Description:
        return Description()

    def listing(self, graph: Any) -> Iterable[Line]:
        """The graph in the host's own syntax, for the dump."""
        return ()


class _FramesAtRaise(tuple[_scopes.Entry, ...]):
    def __reduce__(self) -> tuple[type, tuple[()]]:
        # A pickled exception leaves the host's objects behind.
        return tuple, ()


class _EvalFrame(_scopes.Scope):
    __slots__ = ()

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        if isinstance(error, Exception) and _AT_RAISE not in vars(error):
            frames = _scopes.open_of(_scopes.GRAPH_FRAME, _scopes.NODE_FRAME)
            vars(error)[_AT_RAISE] = _FramesAtRaise(frames)
        super().__exit__(kind, error, traceback)


def graph_frame(
    label: str, info: DebugInfo, graph: object = None, host: Host | None = None
) -> _scopes.Scope:
    """The graph is being evaluated. `label` names the work, such as "infer"."""
    return _EvalFrame(_scopes.GRAPH_FRAME, label, info, graph, host)


def node_frame(
    label: str, info: DebugInfo, node: object = None, host: Host | None = None
) -> _scopes.Scope:
    """The node is being evaluated, so a failure within the block is shown at its line."""
    return _EvalFrame(_scopes.NODE_FRAME, label, info, node, host)


def render_stacks() -> str:
    """The open graph and node frames as text."""
    return _native.render_stacks()


def take_frames_at_raise(error: BaseException) -> tuple[_scopes.Entry, ...]:
    """The frames that were open where `error` was raised, if it has left any of them."""
    return tuple(vars(error).pop(_AT_RAISE, ()))
