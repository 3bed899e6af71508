"""Opens a session."""

import functools
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import irtrace
from irtrace.torch import _hooks, _onnx, _patches, _private, _reporting, _surroundings
from irtrace.torch._session import Session, current, stand_aside

irtrace.register_library(_private.TORCH)
for _folder in _private.ENTRIES:
    irtrace.register_library(_folder, "entry")

_MAX_SHARED_BYTES = 4 << 20


@functools.cache
def _shared() -> tuple[irtrace.TraceManager, irtrace.FrameScanner]:
    """Blocks share these for a while, so that each need not look up the same code again."""
    return irtrace.TraceManager(), irtrace.FrameScanner(_surroundings.classify_for_scanner)


@contextmanager
def trace(
    *, check: bool | Mapping[str, Any] = False, dump: bool | str | os.PathLike[str] = True
) -> Iterator[Session]:
    """Stamps the fx nodes that are made in the block, and explains a failure to trace or compile.

    The exception keeps its type, and gains the message as a note. `irtrace.report_of` gives its
    report. Blocks may nest, and do not affect other threads.

    Args:
        check: Whether `torch.onnx.export` checks its model, or the arguments for `irtrace.check`.
            An error is then raised, and a warning goes to `warnings`.
        dump: Whether a failure leaves a dump, or the folder to leave it under. An open
            `irtrace.Context` decides that in its place.
    """
    outer = current.get()
    options = (
        (outer._check if outer else None) if check is False else {} if check is True else check
    )
    traces, scanner = _shared()
    if traces.bytes_reserved > _MAX_SHARED_BYTES:
        _shared.cache_clear()
    session = Session(outer.traces if outer else traces, scanner, options, dump)
    with _patches.held(), session.traces:
        try:
            _hooks.install()
        except _private.Missing as missing:
            session.recording = False
            stand_aside(str(missing))
        token = current.set(session)
        try:
            yield session
            _onnx.check_exports(session)
        except Exception as error:
            # Its traceback now begins in this generator, which it was thrown into.
            error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next
            if session.recording:
                session._safely(_reporting.report, error)
            raise
        finally:
            session.recording = False
            session._failed_node = session._unwinding = None
            current.reset(token)
