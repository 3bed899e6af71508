"""The provenance of fx nodes. It lies beside them, so what PyTorch copies or saves is the same."""

import re
import weakref
from dataclasses import dataclass

from torch import fx

import irtrace
from irtrace import DebugInfo

_RECORDED_FRAME = re.compile(r'^ *File "(.*)", line (\d+), in (\S+)$', re.MULTILINE)


@dataclass(frozen=True, slots=True)
class Record:
    info: DebugInfo
    # A pass has put the node into a graph, and it has not yet taken the place of another.
    added: bool = False
    # The function of that pass, if the node has no origin in the model.
    maker: str = ""
    # The node that has taken over its work.
    heir: "weakref.ref[fx.Node] | None" = None


# A WeakKeyDictionary would do the same, at a tenth of all that a node costs.
_records: "dict[weakref.ref[fx.Node], Record | DebugInfo]" = {}
_forget = _records.pop


def put(node: fx.Node, record: Record | DebugInfo) -> None:
    """Most nodes need no more than their provenance."""
    _records[weakref.ref(node, _forget)] = record


def record_of(node: fx.Node) -> Record:
    record = _records.get(weakref.ref(node), DebugInfo())
    return record if isinstance(record, Record) else Record(record)


def debug_info(node: fx.Node) -> DebugInfo:
    """Where a node came from.

    One that was made outside `trace()` has what PyTorch recorded of it, or else is unknown.
    """
    record = record_of(node)
    return (
        record.info if record.info and not record.maker else _recorded_by_torch(node) or record.info
    )


def lost_by(node: fx.Node) -> str:
    """The pass that made a node with no origin in the model, or nothing."""
    return "" if node.stack_trace else record_of(node).maker


def _recorded_by_torch(node: fx.Node) -> DebugInfo:
    found = _RECORDED_FRAME.findall(node.stack_trace or "")
    if not found:
        return DebugInfo()
    frames = [irtrace.Frame(file, int(line), function=name) for file, line, name in found]
    path, kind = next(reversed((node.meta.get("nn_module_stack") or {}).values()), ("", ""))
    # Dynamo's paths are expressions over its own locals.
    if not re.fullmatch(r"[\w.]+", path):
        path = ""
    type_name = kind.__name__ if isinstance(kind, type) else str(kind).rpartition(".")[2]
    module = irtrace.in_module(path, type_name if path else "")
    with module:
        info = irtrace.stamp_stack(frames)
    if not info:
        with irtrace.TraceManager(), module:
            info = irtrace.stamp_stack(frames)
    return info if irtrace.TraceManager.has_origin(info) else DebugInfo()
