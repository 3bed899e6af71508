"""The state of one `trace()` block."""

import os
import warnings
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

import torch

import irtrace
from irtrace.torch import _private

_T = TypeVar("_T")

_said: set[str] = set()


class CheckedExport(NamedTuple):
    result: irtrace.CheckResult
    contract: irtrace.Shapes


class Session:
    """What `trace()` gives."""

    def __init__(
        self,
        traces: irtrace.TraceManager,
        scanner: irtrace.FrameScanner,
        check: Mapping[str, Any] | None,
        dump: bool | str | os.PathLike[str],
    ) -> None:
        self.traces = traces
        self.checked: list[CheckedExport] = []
        """With the option `check`, what it found of each model that was exported to ONNX."""
        self.recording = True
        """False once the block has ended, or if irtrace has stood aside."""
        self._check = check
        self._dump = dump
        self._unchecked: list[Any] = []
        # By the address of a code object: what its frames are, and the object.
        self._roles: dict[int, tuple[int, object]] = {}
        self._scanner = scanner
        # A weak reference to the graph that is being built, and what _stamping.py keeps of it.
        self._last_graph: tuple[Callable[[], object], Any] = type(None), None
        # What _dynamo_failures.py has noted.
        self._failed_node: Any = None
        self._unwinding: Any = None

    def _safely(self, work: Callable[..., _T], *arguments: Any) -> _T | None:
        """Does work of ours, which Dynamo must not compile and which must not break the trace."""
        swap_dynamo = _private.names["swap_dynamo"].value
        dynamo = swap_dynamo(None)
        try:
            return work(self, *arguments)
        except RecursionError:
            return None
        except Exception as error:
            self.recording = False
            stand_aside(f"{type(error).__name__}: {error}")
            return None
        finally:
            swap_dynamo(dynamo)


current: ContextVar[Session | None] = ContextVar("irtrace.torch", default=None)


def stand_aside(reason: str) -> None:
    """Says why PyTorch's failures will have no message, once for each reason."""
    if reason not in _said:
        _said.add(reason)
        message = (
            f"irtrace.torch cannot follow PyTorch {torch.__version__}, and stands aside: {reason}"
        )
        warnings.warn(message, RuntimeWarning, stacklevel=4)
