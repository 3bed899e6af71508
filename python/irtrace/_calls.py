"""A decorator that records calls as diagnostics."""

import functools
import inspect
import reprlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, ParamSpec, TypeVar, cast

from irtrace._diagnostic import Diagnostic, is_failure
from irtrace._provenance import Frame, TraceManager
from irtrace._report import report_of
from irtrace._rules import Rule
from irtrace._stacks import stamp_stack

_P = ParamSpec("_P")
_R = TypeVar("_R")


class _Call(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    named: dict[str, Any]
    show: Callable[[object], str]

    def add_to(self, diagnostic: Diagnostic) -> None:
        try:
            values = inspect.signature(self.function).bind(*self.arguments, **self.named).arguments
        except (TypeError, ValueError):
            # The arguments do not fit, which is then the failure.
            values = {str(i): each for i, each in enumerate(self.arguments)} | self.named
        code = getattr(inspect.unwrap(self.function), "__code__", None)
        place = (
            [Frame(code.co_filename, code.co_firstlineno, function=code.co_name)] if code else []
        )
        with TraceManager():
            info = stamp_stack(place)
        state = {name: self.show(value) for name, value in values.items()}
        diagnostic.add_step(f"call to {_name_of(self.function)}", info, state)


_open_calls: ContextVar[tuple[_Call, ...]] = ContextVar("irtrace.calls", default=())


def diagnose_call(
    rule: Rule, /, *arguments: object, show: Callable[[object], str] = reprlib.repr
) -> Callable[[Callable[_P, _R]], Callable[_P, _R]]:
    """Runs each call of a function or coroutine with a diagnostic of `rule` in flight.

    An exception is reported once, with a code flow of the decorated calls that led to it and their
    arguments, which `show` formats. A call that succeeds is recorded at level none if it logged
    something, or if the context's verbosity is debug.

    `arguments` fill the rule's message. Without any, a `{function}` in it is the function's name.
    """

    def decorate(function: Callable[_P, _R]) -> Callable[_P, _R]:
        if inspect.isgeneratorfunction(function) or inspect.isasyncgenfunction(function):
            raise TypeError(
                f"{_name_of(function)} is a generator, whose call runs none of its code"
            )
        filled = arguments or ((_name_of(function),) if "{function}" in rule.message else ())
        rule.format(*filled)

        @functools.wraps(function)
        def call(*args: _P.args, **kwargs: _P.kwargs) -> _R:
            with _recorded(Diagnostic(rule, *filled), _Call(function, args, kwargs, show)):
                return function(*args, **kwargs)

        @functools.wraps(function)
        async def call_async(*args: _P.args, **kwargs: _P.kwargs) -> Any:
            with _recorded(Diagnostic(rule, *filled), _Call(function, args, kwargs, show)):
                return await cast(Any, function(*args, **kwargs))

        return cast(Any, call_async) if inspect.iscoroutinefunction(function) else call

    return decorate


@contextmanager
def _recorded(diagnostic: Diagnostic, call: _Call) -> Iterator[None]:
    calls = (*_open_calls.get(), call)
    token = _open_calls.set(calls)

    def add_flow() -> None:
        for each in calls:
            each.add_to(diagnostic)

    try:
        with diagnostic:
            try:
                yield
            except Exception as error:
                if diagnostic._unreported and is_failure(error) and not report_of(error):
                    add_flow()
                raise
            if diagnostic._unreported:
                diagnostic.debug("%s returned", _name_of(call.function))
                if diagnostic._draft.has_log():
                    add_flow()
    finally:
        _open_calls.reset(token)


def _name_of(function: object) -> str:
    return getattr(function, "__qualname__", type(function).__name__)
