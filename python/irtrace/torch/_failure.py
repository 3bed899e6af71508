"""What PyTorch was doing when it failed, as text, since Dynamo takes its graphs apart."""

from dataclasses import dataclass, field
from types import FrameType
from typing import NamedTuple

from torch import fx

import irtrace
from irtrace import DebugInfo
from irtrace.torch import _private, _spelling
from irtrace.torch._nodes import debug_info
from irtrace.torch._spelling import Operand


@dataclass
class OpenGraph:
    """A graph that is being built or run."""

    graph: fx.Graph
    # The node that it has come to.
    node: fx.Node | None = None
    values: _spelling.Values = field(default_factory=dict)
    tracer: fx.Tracer | None = None
    # The model's frames within it, outermost first.
    frames: list[FrameType] = field(default_factory=list)


class Activation(NamedTuple):
    graph: irtrace.Description
    lines: list[irtrace.Line]
    entered: DebugInfo
    subject: object
    node: irtrace.Description


class Producer(NamedTuple):
    """A node that made an operand of the failing one."""

    name: str
    operator: str
    info: DebugInfo


class Failure:
    def __init__(
        self,
        info: DebugInfo,
        opened: list[OpenGraph],
        call: tuple[str, str, list[Operand]] | None = None,
    ) -> None:
        """`opened` is outermost first. `call` describes the innermost node in place of its own."""
        self.info = info
        self.activations: list[Activation] = []
        self.notes: list[str] = []
        # PyTorch's reason, where the exception that it raises no longer has it.
        self.reason = ""
        operands: list[Operand] = []
        for each in opened:
            name, operator, operands = "", "", []
            if call is not None and each is opened[-1]:
                name, operator, operands = call
            elif each.node is not None:
                name, operator = each.node.name, _spelling.operator_of(each.node)
                operands = _spelling.operands_of_node(each.node, each.values)
            self._add(each, _spelling.describe_call(name, operator, operands))
        made = {x.node: x.name for x in operands if x.node and x.node.op.startswith("call_")}
        self.producers = [Producer(made[x], _spelling.operator_of(x), debug_info(x)) for x in made]
        if hints := _spelling.hints_in(operands):
            self.notes.append(f"in this trace, {', '.join(hints)}")

    @property
    def has_operator(self) -> bool:
        return bool(self.activations and self.activations[-1].node.op)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        # It may ride on an exception that is pickled.
        return tuple, ()

    def _add(self, opened: OpenGraph, node: irtrace.Description) -> None:
        name = "subgraph" if self.activations else "graph"
        lines = list(_spelling.lines_of(opened.graph, opened.values))
        subject = opened.node or object()
        if opened.node is None:
            lines.append(irtrace.Line("    ...", DebugInfo(), subject))
        first = next(iter(opened.graph.nodes), None)
        entered = DebugInfo() if first is None else debug_info(first)
        graph = _spelling.describe_graph(name, opened.graph, opened.values)
        self.activations.append(Activation(graph, lines, entered, subject, node))


def chain_of(error: BaseException) -> list[BaseException]:
    """`error`, and the exceptions that PyTorch has wrapped in it, outermost first."""
    chain = [error]
    while (inner := _private.wrapped_error(chain[-1])) and not any(inner is x for x in chain):
        frames = traceback_of(chain[-1])
        if frames and not frames[-1][0].f_code.co_filename.startswith(_private.TORCH):
            break
        chain.append(inner)
    return chain


def traceback_of(error: BaseException) -> list[tuple[FrameType, int]]:
    """The frames that it has left, outermost first, each with its instruction at that time."""
    frames, entry = [], error.__traceback__
    while entry is not None:
        frames.append((entry.tb_frame, entry.tb_lasti))
        entry = entry.tb_next
    return frames
