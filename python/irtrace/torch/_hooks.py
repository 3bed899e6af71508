"""The functions of PyTorch that a session wraps, and what it does around each."""

import functools
import sys
from collections.abc import Callable
from typing import Any

import torch
from torch import fx

import irtrace
from irtrace.torch import (
    _dynamo_failures,
    _onnx,
    _post_mortem,
    _private,
    _reporting,
    _rewrites,
    _stamping,
)
from irtrace.torch import _surroundings as around
from irtrace.torch._nodes import debug_info
from irtrace.torch._patches import observe, patch
from irtrace.torch._session import Session
from irtrace.torch._spelling import LiveHost

Function = Callable[..., Any]


def install() -> None:
    """Raises `Missing`, having changed nothing, if PyTorch lacks what is needed."""
    _private.look_up()
    private = _private.names
    for function in (Session._safely, _explained, _in_tracer, _in_interpreter, _run_node):
        _private.never_compile(function)
    observe(fx.Graph, "create_node", _stamping.stamp_node)
    patch(fx.Graph, "erase_node", _erase_node)
    patch(fx.Node, "replace_all_uses_with", _replace_uses)
    patch(fx.Tracer, "trace", _trace)
    patch(fx.Interpreter, "run", _run)
    patch(*private["export"][:2], _explained)
    patch(*private["compile"][:2], _explained)
    patch(*private["translate"][:2], _translate)
    patch(*private["dynamo_evaluate"][:2], _evaluate)
    patch(torch.onnx, "export", _export_onnx)
    patch(*private["onnx_program"][:2], _new_onnx_program)


def _erase_node(session: Session, erase: Function, graph: fx.Graph, to_erase: fx.Node) -> Any:
    session._safely(_rewrites.erasing, to_erase)
    return erase(graph, to_erase)


def _replace_uses(
    session: Session,
    replace: Function,
    old: fx.Node,
    /,
    replace_with: Any,
    *more: Any,
    **named: Any,
) -> Any:
    users = replace(old, replace_with, *more, **named)
    if isinstance(replace_with, fx.Node):
        session._safely(_rewrites.replaced, old, replace_with)
    return users


def _explained(session: Session, work: Function, /, *arguments: Any, **named: Any) -> Any:
    """Reports a failure as it leaves PyTorch. Further in, PyTorch may yet try another way."""
    try:
        return work(*arguments, **named)
    except Exception as error:
        session._safely(_report_if_outermost, error, sys._getframe(1))
        raise


def _report_if_outermost(session: Session, error: Exception, frame: Any) -> None:
    while frame is not None:
        file = frame.f_code.co_filename
        if frame.f_code is _explained.__code__ or file.startswith(_private.RETRYING):
            return
        frame = frame.f_back
    _reporting.report(session, error)


def _trace(
    session: Session, trace: Function, tracer: fx.Tracer, /, *arguments: Any, **named: Any
) -> Any:
    return _explained(session, _in_tracer, trace, tracer, arguments, named)


def _in_tracer(trace: Function, tracer: fx.Tracer, arguments: Any, named: Any) -> Any:
    return trace(tracer, *arguments, **named)


# CPython maps and unmaps memory whenever calls cross the end of a 16 KB block of frames, which can
# cost a trace a third of its time, and our frames move where those ends fall. One frame this large
# gets a block with room for all the calls within it.
_in_tracer.__code__ = _in_tracer.__code__.replace(co_stacksize=1 << 14)


def _run(
    session: Session, run: Function, interpreter: Any, /, *arguments: Any, **named: Any
) -> Any:
    return _explained(session, _in_interpreter, run, interpreter, arguments, named)


def _in_interpreter(run: Function, interpreter: Any, arguments: Any, named: Any) -> Any:
    host = LiveHost(type(interpreter).__name__, lambda: interpreter.graph, lambda: interpreter.env)
    # On the instance, so that a subclass's own `run_node` lies within the frame too.
    own, outer = vars(interpreter), vars(interpreter).get("run_node")
    run_node = interpreter.run_node
    own["run_node"] = functools.partial(_run_node, interpreter, host, run_node)
    try:
        return run(interpreter, *arguments, **named)
    finally:
        own.pop("run_node", None)
        if outer is not None:
            own["run_node"] = outer


def _run_node(
    interpreter: fx.Interpreter, host: LiveHost, run_node: Function, node: fx.Node
) -> Any:
    info = debug_info(node)
    with (
        irtrace.graph_frame("run", irtrace.DebugInfo(), None, host),
        irtrace.node_frame("run", info, node, host),
    ):
        return run_node(node)


def _translate(session: Session, run: Function, translator: Any) -> Any:
    try:
        return run(translator)
    except Exception as error:
        session._safely(_translation_failed, translator, error)
        raise


def _translation_failed(session: Session, translator: Any, error: Exception) -> None:
    inner = _private.backend_error(error)
    if inner is None:
        _dynamo_failures.function_failed(session, translator, error)
    elif _private.caller_of(translator) is None:
        # The line that Dynamo has come to is no fault of a backend's.
        _dynamo_failures.put_failure(error, _post_mortem.failure_of(session, inner))


def _evaluate(session: Session, run: Function, output_graph: Any, node: fx.Node, *more: Any) -> Any:
    try:
        return run(output_graph, node, *more)
    except Exception as error:
        session._safely(_dynamo_failures.node_failed, output_graph, node, error)
        raise


def _export_onnx(session: Session, export: Function, /, *arguments: Any, **named: Any) -> Any:
    try:
        program = _explained(session, export, *arguments, **named)
    except BaseException:
        session._unchecked.clear()
        raise
    _onnx.check_exports(session)
    return program


def _new_onnx_program(
    session: Session, init: Function, program: Any, /, *more: Any, **named: Any
) -> None:
    init(program, *more, **named)
    session._safely(_onnx.translated, program)


around.own_roles[_run_node.__code__] = around.EVALUATION
around.own_roles[_in_tracer.__code__] = around.TRACING
