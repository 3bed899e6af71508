"""Follows a pass as it replaces and erases nodes, so that the new ones stand for the old."""

import weakref
from dataclasses import replace

from torch import fx

import irtrace
from irtrace import kinds
from irtrace.torch._nodes import Record, debug_info, lost_by, put, record_of
from irtrace.torch._session import Session


def replaced(_: Session, old: fx.Node, new: fx.Node) -> None:
    """The users of `old` now use `new`."""
    if old is new or lost_by(old) or not (info := debug_info(old)):
        return
    pending = [new]
    while pending:
        if record_of(node := pending.pop()).added and node is not old:
            put(node, irtrace.derive(kinds.OPTIMIZE, info))
            pending += node.all_input_nodes
    put(old, Record(info, heir=weakref.ref(new)))


def erasing(_: Session, old: fx.Node) -> None:
    """Fuses a node into its heir. The operands that only it uses get the same heir."""
    record = record_of(old)
    heir = record.heir() if record.heir else None
    if heir is None or old.users or not heir.op.startswith("call_"):
        return
    info = debug_info(heir)
    history = irtrace.TraceManager.history(info)
    if not history or history[0].parent != record.info:
        put(heir, irtrace.fuse([info, record.info]))
    for operand in old.all_input_nodes:
        if operand is not heir and len(operand.users) == 1 and operand.op.startswith("call_"):
            put(operand, replace(record_of(operand), heir=record.heir))
