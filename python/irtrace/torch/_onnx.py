"""Gives the nodes of an exported ONNX model their whole stacks, and checks the model."""

import ast
import importlib
import linecache
from collections.abc import Callable, Sequence
from typing import Any

from torch import fx

import irtrace
from irtrace._models import saved
from irtrace.torch import _patches
from irtrace.torch._nodes import debug_info
from irtrace.torch._session import CheckedExport, Session

_STACK = "pkg.torch.onnx.stack_trace"
# A list of the enclosing modules' paths, and then the name of the fx node.
_SCOPES = "pkg.torch.onnx.name_scopes"
_MAX_REQUIREMENTS = 8

SIZES_REQUIRED = irtrace.Rule(
    "PYT003",
    "sizes-required",
    "the exported model does not run at all sizes of its dynamic axes",
    "note",
    summary="An exported model runs only at some sizes.",
)


def translated(session: Session, program: Any) -> None:
    """Runs on a new ONNXProgram, before it is optimised."""
    if program.exported_program is None:
        return
    rewriting = importlib.import_module("onnx_ir.convenience")
    _patches.patch(rewriting, "replace_nodes_and_values", _on_replace)
    graphs = {function.name: function for function in program.model.functions.values()}
    graphs[""] = program.model.graph
    for path, module in program.exported_program.graph_module.named_modules(remove_duplicate=False):
        if isinstance(module, fx.GraphModule):
            _write_stacks(module.graph, graphs.get(path.replace(".", "__"), ()))
    if session._check is not None:
        session._unchecked.append(program)


def check_exports(session: Session) -> None:
    """Raises the first error of the models that have been exported since the last call."""
    while session._unchecked:
        options = {"dump": session._dump, **(session._check or {})}
        with saved(session._unchecked.pop(0)) as path:
            result = irtrace.check(path, **options)
            for warning in result.warnings:
                irtrace.to_warnings(warning)
            result.raise_on_error()
            # The contract is that of the model as exported, whatever sizes the check was given.
            contract = irtrace.shapes(path)
        session.checked.append(CheckedExport(result, contract))
        _note_requirements(contract.requires)


def _note_requirements(requires: list[irtrace.Requirement]) -> None:
    """PyTorch checks these sizes as a program runs, but the ONNX model says nothing of them."""
    if not requires:
        return
    lines = []
    for each in requires[:_MAX_REQUIREMENTS]:
        place = f" at {each.file}:{each.line}" if each.file and each.line else ""
        branch = f", within {each.branch}" if each.branch else ""
        lines.append(f"{each.condition}   for {each.node}{place}{branch}")
    if len(requires) > len(lines):
        lines.append(f"and {len(requires) - len(lines)} more; `irtrace shapes` lists them all")
    irtrace.Diagnostic(SIZES_REQUIRED).add_note("it needs", *lines).emit()


def _write_stacks(graph: fx.Graph, onnx_nodes: Any) -> None:
    export = irtrace.TraceManager.user_frame(irtrace.stamp())
    by_name = {node.name: node for node in graph.nodes}
    for onnx_node in onnx_nodes:
        metadata = onnx_node.metadata_props
        node = by_name.get(ast.literal_eval(metadata.get(_SCOPES, "['']"))[-1])
        frames = irtrace.TraceManager.stack(debug_info(node)) if node is not None else []
        # A model from a library has no line of the user's but the one that exports it.
        if frames and export is not None and all(frame.library for frame in frames):
            frames.append(export)
        if text := "".join(_as_in_traceback(frame) for frame in reversed(frames) if frame.file):
            metadata[_STACK] = text.strip()


def _as_in_traceback(frame: irtrace.Frame) -> str:
    head = f'  File "{frame.file}", line {frame.line}, in {frame.function}\n'
    code = linecache.getline(frame.file, frame.line).strip() if frame.code else ""
    return f"{head}    {code}\n" if code else head


def _on_replace(
    session: Session, replace: Callable[..., Any], *arguments: Any, **named: Any
) -> Any:
    given = (
        dict(zip(("", "insertion_point", "old_nodes", "new_nodes"), arguments, strict=False))
        | named
    )
    session._safely(_inherit, given)
    return replace(*arguments, **named)


def _inherit(_: Session, given: dict[str, Sequence[Any]]) -> None:
    """A new node takes after an old one of its own operator, else after the pattern's root."""
    old_nodes = [x for x in (given["insertion_point"], *given["old_nodes"]) if _has_stack(x)]
    for new in given["new_nodes"]:
        if old_nodes and not _has_stack(new):
            old = next((x for x in old_nodes if x.op_type == new.op_type), old_nodes[0])
            new.metadata_props.update(old.metadata_props)


def _has_stack(onnx_node: Any) -> bool:
    return bool(onnx_node.metadata_props.get(_STACK))
