"""What can be done with a whole graph that was traced."""

from collections.abc import Iterator
from typing import Any

import torch
from torch import fx

import irtrace
from irtrace.torch._nodes import debug_info, lost_by
from irtrace.torch._spelling import operator_of


def audit(
    graph: "fx.Graph | fx.GraphModule | torch.export.ExportedProgram",
) -> list[irtrace.LocationLoss]:
    """The passes that have left nodes in the graph that stand for nothing in the model.

    Each is named by the function that made the nodes. Those from outside `trace()` do not count.
    """
    lost: dict[str, list[tuple[object, irtrace.DebugInfo, str]]] = {}
    for name, node in _named_nodes(graph):
        if maker := lost_by(node):
            lost.setdefault(maker, []).append((node, irtrace.DebugInfo(), name))
    rounds = irtrace.LocationAudit(irtrace.TraceManager())
    return [loss for maker, nodes in lost.items() if (loss := rounds.after(maker, nodes))]


def debug_table(
    graph: "fx.Graph | fx.GraphModule | torch.export.ExportedProgram", **options: Any
) -> irtrace.TableBuilder:
    """A table with a handle for each node, from 1 in the graph's order, and then its subgraphs'.

    The options are those of `TableBuilder`. A subgraph's name goes before those of its nodes.
    """
    table = irtrace.TableBuilder(irtrace.TraceManager(), **options)
    for name, node in _named_nodes(graph):
        table.add(debug_info(node), operator_of(node), name)
    return table


def _named_nodes(given: Any) -> Iterator[tuple[str, fx.Node]]:
    if isinstance(given, fx.Graph):
        yield from ((node.name, node) for node in given.nodes)
        return
    root = given.graph_module if isinstance(given, torch.export.ExportedProgram) else given
    if not isinstance(root, fx.GraphModule):
        raise TypeError(
            f"expected a Graph, GraphModule or ExportedProgram, but got {type(given).__name__}"
        )
    for path, module in root.named_modules():
        if isinstance(module, fx.GraphModule):
            for node in module.graph.nodes:
                yield f"{path}.{node.name}" if path else node.name, node
