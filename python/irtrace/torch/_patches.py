"""Replaces attributes for as long as any thread has a session open."""

import functools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from irtrace.torch import _private, _session

# Takes the session, the original function, and that function's arguments.
Hook = Callable[..., Any]

_lock = threading.Lock()
_holders = 0
# The original and its replacement, by the owner and the attribute's name.
_patched: dict[tuple[Any, str], tuple[Any, Any]] = {}


@contextmanager
def held() -> Iterator[None]:
    """The last block to end takes back all patches."""
    global _holders
    with _lock:
        _holders += 1
    try:
        yield
    finally:
        with _lock:
            _holders -= 1
            if _holders == 0:
                _restore()


def patch(owner: Any, attribute: str, hook: Hook) -> None:
    """Sends the calls that are made within a session to `hook`. Other calls go straight through."""
    _install(owner, attribute, _around, hook)


def observe(owner: Any, attribute: str, work: Callable[[_session.Session, Any], None]) -> None:
    """Gives `work` the result of each call that is made within a session."""
    _install(owner, attribute, _after, work)


def _install(owner: Any, attribute: str, wrap: Callable[..., Any], hook: Hook) -> None:
    with _lock:
        if (owner, attribute) in _patched or _holders == 0:
            return
        original = getattr(owner, attribute)
        replacement = wrap(original, hook)
        _patched[owner, attribute] = original, replacement
        setattr(owner, attribute, replacement)


@functools.lru_cache(maxsize=64)
def _around(original: Callable[..., Any], hook: Hook) -> Callable[..., Any]:
    current = _session.current.get

    @functools.wraps(original)
    def replacement(*arguments: Any, **named: Any) -> Any:
        session = current()
        if session is None or not session.recording:
            return original(*arguments, **named)
        return hook(session, original, *arguments, **named)

    _private.never_compile(replacement)
    _private.never_compile(hook)
    return replacement


@functools.lru_cache(maxsize=64)
def _after(original: Callable[..., Any], work: Hook) -> Callable[..., Any]:
    current = _session.current.get

    @functools.wraps(original)
    def replacement(*arguments: Any, **named: Any) -> Any:
        result = original(*arguments, **named)
        session = current()
        if session is not None and session.recording:
            session._safely(work, result)
        return result

    _private.never_compile(replacement)
    return replacement


def _restore() -> None:
    for (owner, attribute), (original, replacement) in _patched.items():
        # A later patch by someone else calls ours, and so must stay.
        if getattr(owner, attribute) is replacement:
            setattr(owner, attribute, original)
    _patched.clear()
