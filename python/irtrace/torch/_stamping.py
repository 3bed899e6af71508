"""Gives each new fx node its provenance."""

import sys
import weakref
from collections.abc import Sequence
from types import FrameType
from typing import Any

from torch import fx, nn

import irtrace
from irtrace import DebugInfo, kinds
from irtrace.torch import _private
from irtrace.torch import _surroundings as around
from irtrace.torch._nodes import Record, debug_info, put, record_of
from irtrace.torch._session import Session

RETRACE = irtrace.Kind("retrace")
DECOMPOSE = irtrace.Kind("decompose", "δ")

_LIVE_TRACING = frozenset([around.METHOD, around.TRACING])

_has_origin = irtrace.TraceManager.has_origin


class _GraphState:
    """What is remembered while one graph is built."""

    def __init__(self) -> None:
        self.names: around.ModuleNames | None = None
        # The address of the module that has those names, where that is known.
        self.root = 0
        # The node that each node of autograd's graph was made for, by its number.
        self.forward: dict[int, DebugInfo] = {}

    def names_in(self, root: nn.Module) -> around.ModuleNames:
        if self.names is None or self.names.root != id(root.__dict__):
            self.names, self.root = around.ModuleNames(root), 0
        return self.names

    def module_of(self, modules: Sequence[nn.Module]) -> tuple[str, str]:
        return self.names_in(modules[0]).innermost(modules) if modules else ("", "")


_states: "weakref.WeakKeyDictionary[fx.Graph, _GraphState]" = weakref.WeakKeyDictionary()


def stamp_node(session: Session, node: fx.Node) -> None:
    """Runs within the call that has just made `node`."""
    graph, state = session._last_graph
    if graph() is not node.graph:
        state = _states.setdefault(node.graph, _GraphState())
        session._last_graph = weakref.ref(node.graph), state
    roles, receivers = session._scanner.scan()
    record: Record | DebugInfo
    if around.TRACING in roles and _LIVE_TRACING.issuperset(roles):
        # What lies outside the outermost tracer is no part of the model.
        info = record = _traced(state, node, receivers[roles.index(around.TRACING) + 1 :])
    else:
        record = _record_of(session, state, node, sys._getframe())
        info = record.info
    put(node, record)
    if node.op == "call_function":
        state.forward.setdefault(_private.get("next_autograd_number")() - 1, info)


def _traced(state: _GraphState, node: fx.Node, receivers: Sequence[Any]) -> DebugInfo:
    """For a tracer that runs the model itself. `receivers` have its methods, outermost first."""
    names = state.names
    if names is None or not receivers or id(receivers[0]) != state.root:
        root = next(filter(around.is_model_module, receivers), None)
        if root is None:
            return irtrace.stamp_in(node.target if node.op == "call_module" else "")
        names = state.names_in(root)
        state.root = id(root)
    if node.op == "call_module":
        return irtrace.stamp_in(node.target, names.types.get(node.target, ""))
    return irtrace.stamp_in(*names.innermost(receivers))


def _record_of(
    session: Session, state: _GraphState, node: fx.Node, frame: FrameType | None
) -> Record:
    """For any node. It reads the frames one by one, which is too slow for the common case."""
    start, roles = frame, session._roles
    # The frames of the model, innermost first, and how many of them lie within the machinery.
    model: list[FrameType] = []
    within = 0
    traced = False
    translator = generated = None
    while frame is not None:
        known = roles.get(id(frame.f_code))
        role = known[0] if known else around.role_of(session, frame.f_code)
        if role >= around.ENTRY:
            within = len(model)
            if role == around.TRACER:
                traced = True
            elif translator is not None or generated is not None:
                pass
            elif role == around.DYNAMO:
                translator, model = _private.translator_of(frame), []
            elif role == around.COPY and (info := debug_info(old := frame.f_locals["node"])):
                maker = record_of(old).maker
                return Record(irtrace.derive(kinds.COPY, info), node.next.op != "root", maker)
            elif role == around.EVALUATION and (
                info := _derived(node, frame.f_locals["node"], model)
            ):
                return Record(info)
            elif role == around.BACKWARD:
                number = _private.autograd_number_being_run()
                if number is not None and (info := state.forward.get(number, DebugInfo())):
                    return Record(irtrace.derive(kinds.BACKWARD_GRADIENT, info))
        elif role != around.OTHER:
            if role == around.GENERATED and translator is None and generated is None:
                old = around.node_in(frame)
                if old is not None and (info := _derived(node, old, model)):
                    generated, model = info, []
            model.append(frame)
        frame = frame.f_back

    model = model[:within][::-1]
    if generated is not None:
        return Record(_as_submodule(state, generated, model))
    if translator is not None:
        return Record(_simulated(state, translator, model, node))
    if not traced and node.op.startswith("call_"):
        return _made_by_pass(node, start)
    modules = around.modules_of(model)
    if node.op == "call_module" and modules:
        types = state.names_in(modules[0]).types
        return Record(irtrace.stamp_in(node.target, types.get(node.target, "")))
    return Record(_stamp_in(state.module_of(modules)))


def stamp_simulated(translator: Any, live: list[FrameType]) -> DebugInfo:
    """The place that Dynamo has come to, under the model's frames that are running."""
    return _simulated(_GraphState(), translator, live, None)


def _stamp_in(module: tuple[str, str], places: Sequence[Any] | None = None) -> DebugInfo:
    if places is None:
        return irtrace.stamp_in(*module)
    with irtrace.in_module(*module):
        return irtrace.stamp_stack(places)


def _derived(node: fx.Node | None, old: fx.Node, inner: list[FrameType]) -> DebugInfo:
    """For a node made while `old` runs. `inner` are the frames within that, innermost first."""
    if not _has_origin(info := debug_info(old)):
        return DebugInfo()
    if old.op == "call_module" and (frames := around.from_first_module(inner[::-1])):
        modules = around.modules_of(frames)
        module = around.ModuleNames(modules[0]).innermost(modules)
        callee = _stamp_in(module, [around.place_of(frame) for frame in frames])
        if _has_origin(callee):
            return irtrace.called_from(callee, info)
    return irtrace.derive(RETRACE if node is None or node.target == old.target else DECOMPOSE, info)


def _as_submodule(state: _GraphState, info: DebugInfo, outer: list[FrameType]) -> DebugInfo:
    """`outer` ends with the frame of a GraphModule, which may be a part of a larger model."""
    modules = around.modules_of(outer)
    if len(modules) < 2 or not (module := state.module_of([modules[0], modules[-1]]))[0]:
        return info
    return irtrace.called_from(info, _stamp_in(module, [around.place_of(each) for each in outer]))


def _simulated(
    state: _GraphState, translator: Any, live: list[FrameType], node: fx.Node | None
) -> DebugInfo:
    calls = _private.simulated_calls(translator)
    for place, receiver in reversed(calls):
        if place.filename.startswith(_private.GENERATED_FILE):
            old = around.node_at(receiver, place.filename, place.lineno)
            if old is not None and (info := _derived(node, old, [])):
                return info
    receivers = [call.receiver for call in calls]
    if node is not None and node.op == "call_module":
        receivers.append(_private.called_module(translator, node))
    modules = around.modules_of(live) + [x for x in receivers if around.is_model_module(x)]
    module = state.module_of(modules)
    places = [*map(around.place_of, live), *(call.place for call in calls)]
    info = _stamp_in(module, _private.as_written(places))
    # A model of PyTorch's own layers has no line but the one that compiles it.
    return info if _has_origin(info) else _stamp_in(module)


def _made_by_pass(node: fx.Node, frame: FrameType | None) -> Record:
    while frame is not None and (
        frame.f_code.co_qualname.startswith("Graph.")
        or frame.f_code.co_filename.startswith(around.OURS)
    ):
        frame = frame.f_back
    assert frame is not None
    maker = f"{frame.f_globals.get('__name__')}.{frame.f_code.co_qualname}"
    if frame.f_code.co_filename.startswith(_private.TORCH):
        for operand in node.all_input_nodes:
            if _has_origin(info := debug_info(operand)):
                return Record(irtrace.derive(kinds.GENERATED, info), True, maker)
    return Record(irtrace.stamp(), True, maker)
