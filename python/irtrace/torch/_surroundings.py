"""Reads from the Python stack who is tracing, and in which of the model's modules."""

import itertools
import re
import traceback
import weakref
from collections.abc import Iterable, Sequence
from types import CodeType, FrameType
from typing import Any

from torch import fx, nn

import irtrace
from irtrace.torch import _private
from irtrace.torch._session import Session

# What a frame is. Those from ENTRY on are PyTorch's machinery, outside of which no model begins.
OTHER, FUNCTION, METHOD, GENERATED, ENTRY, TRACING, TRACER, DYNAMO, COPY, EVALUATION, BACKWARD = (
    range(11)
)

OURS = irtrace.__path__[0]
_LAYERS = _private.TORCH + "nn"
_ASSIGNMENT = re.compile(r"\s*(\w+)\s*(?::[^=]*)?=(?!=)")

# The functions of ours that have a role. The one for EVALUATION has the locals `interpreter` and
# `node`, and the one for TRACING has `tracer`.
own_roles: dict[CodeType, int] = {}


def role_of(session: Session, code: CodeType) -> int:
    known = session._roles.get(id(code))
    if known is None:
        known = session._roles[id(code)] = _classify(code), code
    return known[0]


def classify_for_scanner(code: CodeType) -> int:
    """Leaves out the many frames that say nothing of a node within TRACING."""
    role = _classify(code)
    return OTHER if role in (FUNCTION, ENTRY, TRACER) else role


def _classify(code: CodeType) -> int:
    file = code.co_filename
    is_method = code.co_argcount > 0 and code.co_varnames[0] == "self"
    if file.startswith(_private.GENERATED_FILE):
        return GENERATED if is_method else OTHER
    if file.startswith(OURS):
        return own_roles.get(code, OTHER)
    if (file, code.co_name) == ("<string>", "<lambda>"):
        return OTHER
    if not file.startswith(_private.TORCH):
        return METHOD if is_method else FUNCTION
    if file.startswith(_LAYERS):
        return METHOD if is_method and code.co_name == "forward" else OTHER
    if code is _private.code_of("dynamo_create_node"):
        return DYNAMO
    if code is _private.code_of("backward"):
        return BACKWARD
    if code.co_qualname == "Graph.node_copy":
        return COPY
    if code.co_qualname == "TracerBase.create_node":
        return TRACER
    return ENTRY if file.startswith(_private.ENTRIES) else OTHER


def is_model_module(value: object) -> bool:
    kind = type(value)
    return issubclass(kind, nn.Module) and (
        issubclass(kind, fx.GraphModule) or not kind.__module__.startswith(_private.WRAPPERS)
    )


def modules_of(frames: Iterable[FrameType]) -> list[nn.Module]:
    """The modules whose methods these frames run."""
    receivers = (frame.f_locals.get("self") for frame in frames if frame.f_code.co_argcount)
    return [each for each in receivers if is_model_module(each)]


def place_of(frame: FrameType, offset: int | None = None) -> traceback.FrameSummary:
    code = frame.f_code
    index = max(frame.f_lasti if offset is None else offset, 0) // 2
    line, end_line, column, end_column = next(itertools.islice(code.co_positions(), index, None))
    return traceback.FrameSummary(
        code.co_filename,
        line,
        code.co_name,
        lookup_line=False,
        end_lineno=end_line,
        colno=column,
        end_colno=end_column,
    )


class ModuleNames:
    """The names of the modules within one root, as `named_modules()` gives them."""

    def __init__(self, root: nn.Module) -> None:
        # Export wraps a shared module in a proxy with the same attributes, so those identify it.
        self.root = id(vars(root))
        self._by_identity = {self.root: ("", "")}
        self._add("", root.__dict__[_private.CHILDREN])
        self.types = dict(self._by_identity.values())

    def _add(self, prefix: str, children: dict[str, nn.Module | None]) -> None:
        found = self._by_identity
        for name, child in children.items():
            if child is not None and (identity := id(attributes := child.__dict__)) not in found:
                found[identity] = prefix + name, type(child).__name__
                if inner := attributes[_private.CHILDREN]:
                    self._add(f"{prefix}{name}.", inner)

    def innermost(self, objects: Sequence[object]) -> tuple[str, str]:
        """The path and type of the last of `objects` that is a module within the root."""
        for each in reversed(objects):
            if issubclass(type(each), nn.Module) and (
                found := self._by_identity.get(id(each.__dict__))
            ):
                return found
        return "", ""


class GeneratedLines:
    """The node that each line of a GraphModule's `forward` runs."""

    def __init__(self, module: fx.GraphModule) -> None:
        by_name = {node.name: node for node in module.graph.nodes}
        self._nodes: dict[int, weakref.ref[fx.Node]] = {}
        for number, text in enumerate(module.code.split("\n"), 1):
            if (match := _ASSIGNMENT.match(text)) and match[1] in by_name:
                self._nodes[number] = weakref.ref(by_name[match[1]])

    def get(self, line: int | None) -> fx.Node | None:
        reference = self._nodes.get(line or 0)
        return reference and reference()


_generated: "weakref.WeakKeyDictionary[Any, tuple[str, GeneratedLines]]" = (
    weakref.WeakKeyDictionary()
)


def node_at(module: object, file: str, line: int | None) -> fx.Node | None:
    """The node at a line of generated code, which `module` is running."""
    if not isinstance(module, fx.GraphModule):
        return None
    # Each compilation of the graph has a file name of its own.
    known = _generated.get(module.graph)
    if known is None or known[0] != file:
        known = _generated[module.graph] = file, GeneratedLines(module)
    return known[1].get(line)


def node_in(frame: FrameType) -> fx.Node | None:
    return node_at(frame.f_locals.get("self"), frame.f_code.co_filename, frame.f_lineno)


def stack_to(frame: FrameType | None) -> list[FrameType]:
    """`frame` and its callers, outermost first."""
    stack = []
    while frame is not None:
        stack.append(frame)
        frame = frame.f_back
    return stack[::-1]


def is_model(role: int) -> bool:
    return OTHER < role < ENTRY


def model_frames(session: Session, stack: list[FrameType]) -> list[FrameType]:
    """Those within the outermost frame of PyTorch's machinery, but for the machinery's own."""
    roles = [role_of(session, frame.f_code) for frame in stack]
    first = next((i for i, role in enumerate(roles) if role >= ENTRY), len(roles))
    return [stack[i] for i in range(first, len(stack)) if is_model(roles[i])]


def from_first_module(frames: list[FrameType]) -> list[FrameType]:
    """Drops the outer frames of an interpreter, which are not the model's."""
    return list(itertools.dropwhile(lambda frame: not modules_of([frame]), frames))
