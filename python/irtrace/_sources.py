"""Says whose code a file is, and finds its text."""

import functools
import linecache
import os
from collections.abc import Sequence
from types import ModuleType
from typing import Literal, get_args

from irtrace import _native

Treatment = Literal["keep", "fold", "drop", "entry"]

# By the order of PathRole: the user's code, a library's, a framework's, and a tracer's.
_BY_ROLE: tuple[Treatment, ...] = ("keep", "fold", "drop", "drop")

_registered: dict[str, Treatment] = {}


def register_library(
    where: str | os.PathLike[str] | ModuleType, frames: Treatment = "drop"
) -> None:
    """Says what becomes of the frames in a file, a folder, a module or a package.

    - "drop": they are left out of stacks, as Python's own library and PyTorch are.
    - "fold": they are kept, but counted in messages, as other installed packages are.
    - "keep": they are the user's own code.
    - "entry": they are dropped, and so is all that lies outside the outermost of them, unless no
      frame would be left.

    The longest path that matches decides. It holds for the whole process, from the next stamp on.
    """
    if frames not in get_args(Treatment):
        raise ValueError(f"frames is {frames!r}, which is not one of {get_args(Treatment)}")
    if not isinstance(where, ModuleType):
        paths = [os.fspath(where)]
    elif hasattr(where, "__path__"):
        paths = list(where.__path__)
    elif path := getattr(where, "__file__", None):
        paths = [path]
    else:
        raise ValueError(f"the module {where.__name__} has no file")
    _registered.update({os.path.abspath(path): frames for path in paths})
    _treatment.cache_clear()
    _native.set_file_describer(_describe)


@functools.lru_cache(maxsize=4096)
def _treatment(path: str) -> Treatment:
    within, outer = "", os.path.abspath(path)
    # A name such as "<string>" lies in no folder.
    while outer != within and not path.startswith("<"):
        if outer in _registered:
            return _registered[outer]
        within, outer = outer, os.path.dirname(outer)
    return _registered.get(outer, _BY_ROLE[_native.role_of_path(path)])


def _describe(path: str) -> tuple[int, Sequence[str]]:
    treatment = _treatment(path)
    lines: Sequence[str] = ()
    # Any number of texts have been run under the name "<string>".
    if treatment in ("keep", "fold") and path != "<string>":
        linecache.checkcache(path)
        lines = linecache.getlines(path) or ()
    return get_args(Treatment).index(treatment), lines


register_library(os.path.dirname(__file__))
