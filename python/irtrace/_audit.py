"""Finds the pass that drops source locations, in any IR."""

from collections.abc import Iterable
from typing import NamedTuple

from irtrace import _native
from irtrace._diagnostic import Diagnostic
from irtrace._native import DebugInfo
from irtrace._provenance import TraceManager
from irtrace._rules import Rule

_LOST_LOCATION = Rule(
    *_native.LOST_LOCATION,
    help="Make the nodes under `derived` or `fused`, naming what they replace.",
)


class LocationLoss(NamedTuple):
    pass_name: str
    total: int
    nodes: list[str]
    """The names of the first few."""
    message: str

    def diagnostic(self) -> Diagnostic:
        """A warning of the rule `lost-location`."""
        return Diagnostic(_LOST_LOCATION, self.message)


class LocationAudit:
    """A node that had no origin in the round before is not blamed, so begin with the input."""

    def __init__(self, traces: TraceManager) -> None:
        self._audit = _native.Audit(traces._traces)
        self._nodes: list[tuple[object, DebugInfo, str]] = []

    def after(
        self, pass_name: str, nodes: Iterable[tuple[object, DebugInfo, str]]
    ) -> LocationLoss | None:
        """Takes each node with its provenance and its name, and says what the pass lost."""
        # Nodes are known by their addresses, which the last round's must not give to new ones.
        self._nodes = list(nodes)
        loss = LocationLoss(pass_name, *self._audit.round(pass_name, self._nodes))
        return loss if loss.total else None
