"""The ways in which one node derives from another. A host adds its own: `Kind("vectorize")`."""

from typing import NamedTuple

from irtrace import _native


class Kind(NamedTuple):
    """Within a manager, two kinds are the same when their names are."""

    name: str
    symbol: str = ""
    """Stands for the kind in short labels."""
    keeps_identity: bool = False
    """The derived node is still the same node, as after a copy."""
    gradient: bool = False
    """The parent is the forward node of a gradient."""
    is_origin: bool = False
    """The node needs no source location, so the audit does not count it as a loss."""
    meaning: str = ""
    """Messages put it between "in" and "this line", as in "the backward gradient of"."""
    block: int = 0
    """1 for a branch or a part of a loop, and 2 for the code after one."""


_BUILT_IN = {fields[0]: Kind(*fields) for fields in _native.builtin_kinds()}

COPY = _BUILT_IN["copy"]
RESOLVE = _BUILT_IN["resolve"]
PHI = _BUILT_IN["phi"]
IF_TRUE = _BUILT_IN["if_true"]
IF_FALSE = _BUILT_IN["if_false"]
IF_AFTER = _BUILT_IN["if_after"]
LOOP_HEADER = _BUILT_IN["loop_header"]
LOOP_BODY = _BUILT_IN["loop_body"]
LOOP_AFTER = _BUILT_IN["loop_after"]
SPECIALIZE = _BUILT_IN["specialize"]
INLINE = _BUILT_IN["inline"]
OPTIMIZE = _BUILT_IN["optimize"]
FORWARD_GRADIENT = _BUILT_IN["fprop"]
BACKWARD_GRADIENT = _BUILT_IN["bprop"]
GENERATED = _BUILT_IN["generated"]
