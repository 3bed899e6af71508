"""A tracing frontend for matrices: it records a function's operations, then infers their shapes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

import irtrace

MISMATCH = irtrace.Rule("MAT001", "shape-mismatch", "{op} cannot take {left} and {right}")


@dataclass(eq=False)
class Node:
    graph: list["Node"]
    op: str
    operands: tuple["Node", ...] = ()
    shape: list[int] | None = None
    info: irtrace.DebugInfo = field(init=False)

    def __post_init__(self) -> None:
        self.info = irtrace.stamp()
        self.name = f"v{len(self.graph)}"
        self.graph.append(self)

    def __add__(self, other: "Node") -> "Node":
        return Node(self.graph, "add", (self, other))

    def __matmul__(self, other: "Node") -> "Node":
        return Node(self.graph, "matmul", (self, other))


class Printer(irtrace.Host):
    def describe(self, subject: Node | list[Node]) -> irtrace.Description:
        if isinstance(subject, list):
            return irtrace.Description("main")
        names, shapes = [x.name for x in subject.operands], [str(x.shape) for x in subject.operands]
        return irtrace.Description(subject.name, subject.op, names, shapes)

    def listing(self, graph: list[Node]) -> Iterator[irtrace.Line]:
        for node in graph:
            call = f"{node.op}({', '.join(x.name for x in node.operands)})"
            yield irtrace.Line(f"{node.name}: {node.shape or '?'} = {call}", node.info, node)


def infer(op: str, left: list[int], right: list[int]) -> list[int]:
    if left != right if op == "add" else left[1] != right[0]:
        irtrace.Diagnostic(MISMATCH, op, left, right).fail()
    return [left[0], right[1]]


def trace(function: Callable[..., Node], *shapes: list[int]) -> list[Node]:
    graph: list[Node] = []
    with irtrace.TraceManager(), irtrace.Context("matrices"):
        function(*(Node(graph, "input", shape=shape) for shape in shapes))
        with irtrace.graph_frame("infer", irtrace.stamp(), graph, Printer()):
            for node in graph[len(shapes) :]:
                with irtrace.node_frame("infer", node.info, node, Printer()):
                    node.shape = infer(node.op, *(x.shape or [] for x in node.operands))
    return graph


irtrace.register_library(__file__)
