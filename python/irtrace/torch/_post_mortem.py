"""Works out from an exception's frames what PyTorch was doing when it failed."""

from collections.abc import Mapping
from types import FrameType
from typing import Any

import torch
from torch import fx

import irtrace
from irtrace.torch import _dynamo_failures, _private, _spelling
from irtrace.torch import _surroundings as around
from irtrace.torch._failure import Failure, OpenGraph, chain_of, traceback_of
from irtrace.torch._nodes import debug_info
from irtrace.torch._session import Session
from irtrace.torch._spelling import Operand

_queries = irtrace.TraceManager


def failure_of(session: Session, error: BaseException) -> Failure | None:
    """None for an exception that has nothing to do with tracing or compiling."""
    chain = chain_of(error)
    if translated := next(filter(None, [_dynamo_failures.take_failure(x) for x in chain]), None):
        return translated
    raised = next((each for each in reversed(chain) if each.__traceback__), error)
    passed = traceback_of(raised)
    stack = around.stack_to(passed[0][0].f_back if passed else None) + [x for x, _ in passed]
    roles = [around.role_of(session, frame.f_code) for frame in stack]
    # Dynamo takes its frames off the tracebacks of its own exceptions.
    is_dynamos = isinstance(error, _private.get("dynamo_error"))
    tracing = [x for x, each in zip(roles, stack, strict=True) if not _private.only_runs(each)]
    if max(tracing, default=around.OTHER) < around.GENERATED and not is_dynamos:
        return None

    offsets = {id(frame): offset for frame, offset in passed}
    opened = _open_graphs(stack, roles)
    if opened and opened[-1].tracer is None:
        if _private.checks_inputs(opened[-1].node):
            return Failure(_call_of_pytorch(stack, roles, offsets), opened)
        return _in_running_node(opened, offsets)
    model = around.model_frames(session, stack)
    modules = around.modules_of(model)
    module = "", ""
    if modules:
        # A module's hooks run within its call, but not within its `forward`.
        called = around.modules_of(x for x in stack if x in model or _private.calls_module(x))
        module = around.ModuleNames(modules[0]).innermost(called)
    with irtrace.in_module(*module):
        info = irtrace.stamp_exception(raised)
    if not opened and not modules and all(x.library for x in _queries.stack(info)):
        # No code of the model's has run.
        info = _call_of_pytorch(stack, roles, offsets) or info
    if not opened and (failure := _dynamo_failures.failure_at(session, info)):
        return failure
    call = _call_in(stack, roles)
    if not opened or call is None or not model:
        failure = Failure(info, opened)
        if model and not failure.has_operator:
            failure.notes += _arguments_of(model[-1])
        return failure
    return _in_traced_call(info, opened, call, model[-1], modules)


def _call_of_pytorch(
    stack: list[FrameType], roles: list[int], offsets: Mapping[int, int]
) -> irtrace.DebugInfo:
    """The place at which the program entered PyTorch's machinery, or a graph that it has made."""
    outer = stack[: next((i for i, role in enumerate(roles) if role >= around.GENERATED), 0)]
    return irtrace.stamp_stack([around.place_of(x, offsets.get(id(x))) for x in outer])


def _open_graphs(stack: list[FrameType], roles: list[int]) -> list[OpenGraph]:
    opened: list[OpenGraph] = []
    for frame, role in zip(stack, roles, strict=True):
        last = opened[-1] if opened else None
        running = None
        if role == around.TRACING:
            if hasattr(tracer := frame.f_locals["tracer"], "graph"):
                opened.append(OpenGraph(tracer.graph, tracer=tracer))
        elif role == around.EVALUATION:
            node = frame.f_locals["node"]
            running = OpenGraph(node.graph, node, frame.f_locals["interpreter"].env)
        elif role == around.GENERATED and (node := around.node_in(frame)) and debug_info(node):
            variables = frame.f_locals
            live = [x for x in node.graph.nodes if variables.get(x.name) is not None]
            running = OpenGraph(node.graph, node, {x: variables[x.name] for x in live})
        elif node := _private.node_being_converted(frame):
            running = OpenGraph(node.graph, node)
        elif last and around.is_model(role):
            last.frames.append(frame)
        elif last and last.tracer:
            last.node = last.node or _private.node_being_run(frame)
        if running is not None:
            # A tracer that only runs another graph has nothing to add to it.
            if last and last.tracer and not last.frames:
                opened.pop()
            opened.append(running)
    return opened


def _in_running_node(opened: list[OpenGraph], offsets: Mapping[int, int]) -> Failure:
    """The node's stack goes on with the frames and modules that were entered to run it."""
    node, frames = opened[-1].node, opened[-1].frames
    assert node is not None
    info = debug_info(node)
    module = _queries.module_path(info), ""
    if node.op != "call_module":
        target = getattr(node.target, "__code__", None)
        frames = next((frames[i:] for i, f in enumerate(frames) if f.f_code is target), [])
    elif frames := around.from_first_module(frames):
        modules = around.modules_of(frames)
        inner, type_name = around.ModuleNames(modules[0]).innermost(modules)
        path = ".".join(filter(None, [module[0] or node.target, inner]))
        module = path, type_name or type(modules[0]).__name__
    if frames:
        places = [around.place_of(frame, offsets.get(id(frame))) for frame in frames]
        with irtrace.in_module(*module):
            info = irtrace.stamp_stack([*reversed(_queries.stack(info)), *places])
    failure = Failure(info, opened)
    if len(frames) > 1:
        failure.notes += _arguments_of(frames[-1])
    return failure


def _call_in(stack: list[FrameType], roles: list[int]) -> Mapping[str, Any] | None:
    """The locals of PyTorch's hook on the call that the model's innermost frame made."""
    start = max((i for i, role in enumerate(roles) if around.is_model(role)), default=len(stack))
    for frame in stack[start:]:
        if frame.f_code.co_name in ("__torch_function__", "__torch_dispatch__"):
            return frame.f_locals if "func" in frame.f_locals else None
    return None


def _in_traced_call(
    info: irtrace.DebugInfo,
    opened: list[OpenGraph],
    call: Mapping[str, Any],
    caller: FrameType,
    modules: list[torch.nn.Module],
) -> Failure:
    """The model's own call says more than an operator that it was decomposed into."""
    node, tracer = opened[-1].node, opened[-1].tracer
    # A graph's inputs and weights have names that say nothing, so they get those of the source.
    names = {id(value): name for name, value in caller.f_locals.items()}
    for module in modules[-1:]:
        owned = (*module.named_parameters(), *module.named_buffers())
        names |= {id(value): name for name, value in owned}

    def resolve(value: Any) -> Operand | None:
        if not isinstance(value, torch.Tensor):
            return None
        made: fx.Node | None = _private.node_of_tensor(value, tracer)
        if made is not None and (made.op.startswith("call_") or id(value) not in names):
            return Operand(made.name, value, made)
        return Operand(names.get(id(value), ""), value)

    operands = _spelling.operands_of(call.get("args") or (), call.get("kwargs") or {}, resolve)
    function = _spelling.name_of(call["func"])
    if node is None:
        return Failure(info, opened, ("", function, operands))
    operator = _spelling.operator_of(node)
    if operator.rpartition(".")[2] == function.rpartition(".")[2]:
        return Failure(info, opened, (node.name, operator, operands))
    failure = Failure(info, opened, ("", function, operands))
    lowered = _spelling.spell_call(operator, _spelling.operands_of_node(node, {}))
    failure.notes.append(f"it failed as {node.name} = {lowered}")
    return failure


def _arguments_of(frame: FrameType) -> list[str]:
    """A note with the tensors among a function's parameters, if there are any."""
    code, variables = frame.f_code, frame.f_locals
    operands = [Operand(name, variables.get(name)) for name in code.co_varnames[: code.co_argcount]]
    tensors = [each for each in operands if _spelling.is_tensor(each.value)]
    return [f"within {_spelling.spell_call(code.co_qualname, tensors)}"] if tensors else []
