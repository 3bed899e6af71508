"""Turns a failure into a report, and puts its message on the exception."""

import linecache
import os
import re
import textwrap
from collections.abc import Iterator
from contextlib import ExitStack
from typing import Any

import torch

import irtrace
from irtrace import DebugInfo
from irtrace.torch._failure import Activation, Failure, chain_of
from irtrace.torch._post_mortem import failure_of
from irtrace.torch._session import Session

OPERATOR_FAILED = irtrace.Rule(
    "PYT001",
    "operator-failed",
    "{reason}",
    summary="An operator failed while PyTorch traced or ran a graph.",
)
TRACE_FAILED = irtrace.Rule(
    "PYT002",
    "trace-failed",
    "{reason}",
    summary="PyTorch could not trace or compile the model.",
)

_MAX_REASON_LINES = 4
_MAX_REASON_WIDTH = 300
_MAX_PRODUCERS = 4
_MAX_MARKED_LINES = 4
_COLOUR = re.compile(r"\x1b\[[\d;]*m")

_queries = irtrace.TraceManager


class _Recorded(irtrace.Host):
    """Describes the frames of one activation."""

    def __init__(self, activation: Activation) -> None:
        self._activation = activation

    def describe(self, subject: Any) -> irtrace.Description:
        return self._activation.graph if subject is None else self._activation.node

    def listing(self, graph: Any) -> list[irtrace.Line]:
        return self._activation.lines


def report(session: Session, error: BaseException) -> None:
    """Does nothing if the exception has a report, or is no failure of tracing or compiling."""
    if irtrace.report_of(error) or (failure := failure_of(session, error)) is None:
        return
    # It must not explain a later failure at the same place.
    session._failed_node = None
    with ExitStack() as scopes:
        if irtrace.Context.current() is None:
            # The message has the Python stack already, and a native one is only the interpreter's.
            context = irtrace.Context(
                "irtrace.torch",
                version=torch.__version__,
                name="torch",
                dump=session._dump,
                python_stacks=False,
                native_stacks=False,
            )
            scopes.enter_context(context)
        rule = OPERATOR_FAILED if failure.has_operator else TRACE_FAILED
        diagnostic = irtrace.Diagnostic(rule, _reason(failure, chain_of(error)[-1]))
        for activation, info in _with_own_stacks(failure):
            host = _Recorded(activation)
            scopes.enter_context(irtrace.graph_frame("trace", DebugInfo(), None, host))
            scopes.enter_context(irtrace.node_frame("trace", info, activation.subject, host))
        if not failure.activations:
            diagnostic.at(failure.info)
        _add_producers(diagnostic, failure)
        for note in failure.notes:
            diagnostic.add_note(note)
        diagnostic.blame(error, quote=False, frames_at_raise=False)


def _reason(failure: Failure, error: BaseException) -> str:
    """The first paragraph of what PyTorch has said."""
    text = _COLOUR.sub("", failure.reason or str(error)).strip()
    lines = re.split(r"\n\s*\n", text)[0].splitlines()[:_MAX_REASON_LINES]
    text = "\n".join(textwrap.shorten(x, _MAX_REASON_WIDTH, placeholder=" ...") for x in lines)
    if text and (failure.reason or failure.has_operator or type(error) is RuntimeError):
        return text
    return ": ".join(filter(None, [type(error).__name__, text]))


def _with_own_stacks(failure: Failure) -> Iterator[tuple[Activation, DebugInfo]]:
    """Every node has the whole stack, so each activation gets only the frames within it."""
    stack = _queries.stack(failure.info)[::-1]
    used = 0
    for outer, inner in zip(failure.activations, failure.activations[1:], strict=False):
        entered = _queries.stack(inner.entered)[::-1]
        shared = len(os.path.commonprefix([[f[:2] for f in stack], [f[:2] for f in entered]]))
        shared = min(shared, len(stack) - 1)
        if used < shared:
            yield outer, irtrace.stamp_stack(stack[used:shared])
            used = shared
    info = failure.info
    # Carets under every argument of a long call would fill the message.
    is_long = bool(stack) and stack[-1].end_line - stack[-1].line >= _MAX_MARKED_LINES
    if is_long:
        last = stack[-1]
        width = len(linecache.getline(last.file, last.line).rstrip().encode())
        stack[-1] = last._replace(end_line=last.line, end_column=width + 1)
    if used or is_long:
        type_name = _queries.modules(info)[-1][1] if _queries.modules(info) else ""
        with irtrace.in_module(_queries.module_path(info), type_name):
            info = irtrace.stamp_stack(stack[used:])
    yield from ((activation, info) for activation in failure.activations[-1:])


def _add_producers(diagnostic: irtrace.Diagnostic, failure: Failure) -> None:
    if not failure.producers:
        return
    lines, failing = [], (_queries.user_frame(failure.info) or ())[:2]
    for name, operator, info in failure.producers[:_MAX_PRODUCERS]:
        frame, module = _queries.user_frame(info), _queries.module_path(info)
        line = f"{name} = {operator}" + (f" in module {module}" if module else "")
        if frame is not None:
            line += f" at {os.path.basename(frame.file)}:{frame.line}"
            line += "" if frame[:2] == failing else f"   {frame.code}"
        lines.append(line)
    if len(failure.producers) > _MAX_PRODUCERS:
        lines[-1] = f"and {len(failure.producers) - _MAX_PRODUCERS + 1} more"
    diagnostic.add_note("where the operands come from", *lines)

    failed = failure.activations[-1].node
    types = dict(zip(failed.operands, failed.types, strict=True))
    diagnostic.add_diagram(
        "the failing node and its operands",
        [(failed.op, failure.info), *((f"{x} = {op}", info) for x, op, info in failure.producers)],
        [(i, 0, types.get(each[0], "")) for i, each in enumerate(failure.producers, 1)],
    )
