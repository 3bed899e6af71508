"""Finds the running frames that a host cares about, such as the methods of a model's modules."""

import functools
from collections.abc import Callable
from types import CodeType
from typing import Any

from irtrace import _native


class FrameScanner:
    """`classify` gives a tag for the frames of a code object, or 0. It is asked once for each.

    The scanner keeps those code objects, but no frame or argument.
    """

    scan: Callable[[], tuple[tuple[int, ...], tuple[Any, ...]]]
    """Gives the tags of the frames that have one, outermost first, and their first arguments."""

    def __init__(self, classify: Callable[[CodeType], int]) -> None:
        self.scan = functools.partial(_native.FrameScanner().scan, classify)
