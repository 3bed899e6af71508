"""Scopes that say what the stamps within them mean. An inner one inherits what it does not set."""

import os
from collections.abc import Iterable

from irtrace import _native, _scopes
from irtrace._native import DebugInfo
from irtrace._scopes import Scope
from irtrace.kinds import Kind


def located(
    file: str | os.PathLike[str],
    line: int,
    column: int = 0,
    end_line: int = 0,
    end_column: int = 0,
    *,
    function: str = "",
) -> Scope:
    """New nodes are at this place, and not at the live stack. It is for a frontend that parses."""
    place = (os.fspath(file), line, column, end_line or line, end_column, function)
    return Scope(_scopes.LOCATION, place)


def derived(kind: Kind, parent: DebugInfo | None = None) -> Scope:
    """New nodes derive from `parent`, or without one, from what a stamp here would give."""
    return Scope(_scopes.DERIVED, kind, _native.stamp() if parent is None else parent)


def fused(parents: Iterable[DebugInfo]) -> Scope:
    """New nodes stand for all of `parents`."""
    return Scope(_scopes.FUSED, tuple(parents))


def in_module(instance: str, type_name: str = "") -> Scope:
    """New nodes lie in a module of the user's model, within the modules that are open."""
    return Scope(_scopes.MODULE, instance, type_name)


def inlined(
    caller: DebugInfo, function: str = "", *, instance: str = "", type_name: str = ""
) -> Scope:
    """New nodes were called from `caller`, in `function` of the module `instance`."""
    return Scope(_scopes.CALL, caller, function, instance, type_name)
