"""One short message and a dump when PyTorch fails to export or compile a model.

with irtrace.torch.trace():
    torch.export.export(model, inputs)
"""

from irtrace.torch._graphs import audit, debug_table
from irtrace.torch._nodes import debug_info
from irtrace.torch._session import CheckedExport, Session
from irtrace.torch._trace import trace

__all__ = ["CheckedExport", "Session", "audit", "debug_info", "debug_table", "trace"]
