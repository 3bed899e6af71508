"""Stamps for stacks other than the live one."""

import traceback
from collections.abc import Iterable

from irtrace import _native
from irtrace._native import DebugInfo
from irtrace._provenance import Frame


def stamp_stack(frames: Iterable[Frame | traceback.FrameSummary]) -> DebugInfo:
    """A new node with a stack that was recorded, outermost first, as `traceback` lists them."""
    return _native.stamp_places([_place(frame) for frame in frames])


def stamp_exception(error: BaseException) -> DebugInfo:
    """A new node with the whole stack at which `error` was raised."""
    frames = []
    entry = error.__traceback__
    outer = entry.tb_frame.f_back if entry else None
    while outer:
        frames.append((outer.f_code, outer.f_lasti))
        outer = outer.f_back
    frames.reverse()
    while entry:
        frames.append((entry.tb_frame.f_code, entry.tb_lasti))
        entry = entry.tb_next
    return _native.stamp_frames(frames)


def _place(frame: Frame | traceback.FrameSummary) -> "_native.Place":
    if isinstance(frame, Frame):
        return (
            frame.file,
            frame.line,
            frame.column,
            frame.end_line,
            frame.end_column,
            frame.function,
        )
    # Generated code may have None or -1 for any of these.
    line, end_line = (max(each or 0, 0) for each in (frame.lineno, frame.end_lineno))
    begin, end = (
        0 if each is None else max(each + 1, 0) for each in (frame.colno, frame.end_colno)
    )
    return frame.filename, line, begin, end_line, end, frame.name
