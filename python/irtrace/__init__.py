"""Tells a graph compiler where each node came from, and what it was doing when it failed.

    with irtrace.TraceManager() as traces:
        node.info = irtrace.stamp()                 # the live Python stack, in four bytes
        ...
        with irtrace.node_frame("infer", node.info):
            irtrace.Diagnostic(MISMATCH, 3, 4).fail()

`check` and `shapes` analyse an ONNX model, and `irtrace.torch` explains PyTorch's failures.
"""

import importlib
from types import ModuleType

from irtrace import kinds
from irtrace._audit import LocationAudit, LocationLoss
from irtrace._calls import diagnose_call
from irtrace._context import Context, trial
from irtrace._diagnostic import Diagnostic, Lazy, in_flight
from irtrace._eval_frames import Description, Host, Line, graph_frame, node_frame, render_stacks
from irtrace._guards import derived, fused, in_module, inlined, located
from irtrace._layout import prefix
from irtrace._models import CheckResult, ModelError, Requirement, Shapes, check, shapes
from irtrace._native import DebugInfo, stamp, stamp_in
from irtrace._provenance import Derivation, Frame, TraceManager, called_from, derive, fuse, rename
from irtrace._report import DiagnosticError, Report, report_of
from irtrace._rules import Level, Rule, RuleSet, Verbosity
from irtrace._scanner import FrameScanner
from irtrace._scopes import Scope
from irtrace._sinks import DiagnosticWarning, to_logging, to_warnings
from irtrace._sources import register_library
from irtrace._stacks import stamp_exception, stamp_stack
from irtrace._tables import DebugTable, Operation, TableBuilder
from irtrace.kinds import Kind

__all__ = [
    "CheckResult",
    "Context",
    "DebugInfo",
    "DebugTable",
    "Derivation",
    "Description",
    "Diagnostic",
    "DiagnosticError",
    "DiagnosticWarning",
    "Frame",
    "FrameScanner",
    "Host",
    "Kind",
    "Lazy",
    "Level",
    "Line",
    "LocationAudit",
    "LocationLoss",
    "ModelError",
    "Operation",
    "Report",
    "Requirement",
    "Rule",
    "RuleSet",
    "Scope",
    "Shapes",
    "TableBuilder",
    "TraceManager",
    "Verbosity",
    "called_from",
    "check",
    "derive",
    "derived",
    "diagnose_call",
    "fuse",
    "fused",
    "graph_frame",
    "in_flight",
    "in_module",
    "inlined",
    "kinds",
    "located",
    "node_frame",
    "prefix",
    "register_library",
    "rename",
    "render_stacks",
    "report_of",
    "shapes",
    "stamp",
    "stamp_exception",
    "stamp_in",
    "stamp_stack",
    "to_logging",
    "to_warnings",
    "trial",
]


def __getattr__(name: str) -> ModuleType:
    # Importing PyTorch takes seconds, so its host is loaded when it is first named.
    if name in ("torch", "testing"):
        return importlib.import_module(f"irtrace.{name}")
    raise AttributeError(f"module 'irtrace' has no attribute {name!r}")
