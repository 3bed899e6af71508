"""One thing to tell the user, put together and then handed to its context."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, nullcontext
from types import TracebackType
from typing import Self

from irtrace import _native, _report, _scopes
from irtrace._context import Context
from irtrace._eval_frames import take_frames_at_raise
from irtrace._native import DebugInfo
from irtrace._provenance import TraceManager
from irtrace._report import DiagnosticError, Report
from irtrace._rules import Level, Rule, Verbosity, fields_of
from irtrace._stacks import stamp_exception

_NOWHERE = DebugInfo()


class Lazy:
    """An argument of a log line that is computed only if the line is kept."""

    def __init__(self, function: Callable[..., object], /, *arguments: object) -> None:
        self._function = function
        self._arguments = arguments

    def __str__(self) -> str:
        return str(self._function(*self._arguments))


class Diagnostic:
    """`Diagnostic(RANK_MISMATCH, 2, rank).add_help("flatten it first").fail()`

    It is shown at the innermost eval frame, else at the live stack. It belongs to the context that
    is current when it is made, else to one of its own, and can be reported once.

    In a `with` block it is in flight: `in_flight` finds it, and an exception is blamed on it. If
    the block ends well, it is kept at level none if something was logged, and else dropped.
    """

    def __init__(self, rule: Rule, /, *arguments: object, **named: object) -> None:
        if not isinstance(rule, Rule):
            raise TypeError(f"expected a Rule, but got {rule!r}")
        self.rule = rule
        current = Context.current()
        self._context = current or Context()
        self._alone = current is None
        message = rule.format(*arguments, **named)
        self._unreported: _native.Draft | None = _native.Draft(
            self._context._context, fields_of(rule), message
        )
        self._placed = False
        self._scope: _scopes.Scope | None = None

    @property
    def _draft(self) -> _native.Draft:
        if self._unreported is None:
            raise RuntimeError(f"this diagnostic of rule {self.rule.id} has been reported already")
        return self._unreported

    def set_level(self, level: Level | str) -> Self:
        self._draft.set_level(int(Level.of(level)))
        return self

    def at(self, info: DebugInfo) -> Self:
        """Shows it at this node's stack, in place of the eval frames."""
        self._draft.at(info)
        self._placed = True
        return self

    def add_location(self, info: DebugInfo, label: str) -> Self:
        self._draft.add_location(info, label)
        return self

    def add_stack(self, title: str, info: DebugInfo) -> Self:
        self._draft.add_stack(title, info)
        return self

    def add_step(
        self, message: str, info: DebugInfo = _NOWHERE, state: Mapping[str, str] | None = None
    ) -> Self:
        """Adds a step to the code flow: what happened, in the order of execution."""
        self._draft.add_step(message, info, list((state or {}).items()))
        return self

    def add_diagram(
        self,
        description: str,
        nodes: Iterable[tuple[str, DebugInfo]],
        edges: Iterable[tuple[int, int, str]] = (),
    ) -> Self:
        """Adds a graph for SARIF and HTML. An edge is two indexes of nodes and a label."""
        self._draft.add_diagram(description, list(nodes), list(edges))
        return self

    def add_note(self, title: str, *lines: str) -> Self:
        self._draft.add_note(title, lines)
        return self

    def add_help(self, advice: str) -> Self:
        self._draft.add_help(advice)
        return self

    def add_tag(self, tag: str) -> Self:
        self._draft.add_tag(tag)
        return self

    def log(self, verbosity: Verbosity | str, message: str, *arguments: object) -> Self:
        """Adds `message % arguments` to its log. It is formatted only if the context keeps it."""
        self._draft.log(int(Verbosity.of(verbosity)), _formatter(message, arguments))
        return self

    def debug(self, message: str, *arguments: object) -> Self:
        return self.log(Verbosity.DEBUG, message, *arguments)

    def info(self, message: str, *arguments: object) -> Self:
        return self.log(Verbosity.INFO, message, *arguments)

    def warning(self, message: str, *arguments: object) -> Self:
        return self.log(Verbosity.WARNING, message, *arguments)

    def error(self, message: str, *arguments: object) -> Self:
        return self.log(Verbosity.ERROR, message, *arguments)

    @contextmanager
    def section(self, verbosity: Verbosity | str, title: str, *arguments: object) -> Iterator[None]:
        """Puts the lines that are logged within it under a heading. Sections nest."""
        draft = self._draft
        draft.open_section(int(Verbosity.of(verbosity)), _formatter(title, arguments))
        try:
            yield
        finally:
            draft.close_section()

    def emit(self) -> None:
        """Hands it to the context and its sinks. Not even an error raises."""
        self._finish(None).emit()
        self._deliver(None)

    def fail(self) -> None:
        """Raises a `DiagnosticError` if it is an error, or the context makes it one; else emits."""
        stored = self._finish(None).fail()
        self._deliver(stored)
        if stored is not None:
            raise DiagnosticError(_report.from_native(stored))

    def blame(
        self, error: BaseException, *, quote: bool = True, frames_at_raise: bool = True
    ) -> Report:
        """Reports a host's own exception as an error, with the eval frames of where it was raised.

        The exception gains the message as a note, and the caller raises it again. One that has a
        report already keeps that. Without `quote`, the message does not repeat the exception's.
        Without `frames_at_raise`, it has the frames that are open now.
        """
        if earlier := _report.report_of(error):
            return earlier
        self.set_level(Level.ERROR)
        if quote:
            causes = _report.with_causes(error)
            self._draft.set_causes([(type(each).__name__, _text_of(each)) for each in causes])
        # The exception that this one was raised from has the innermost frames.
        taken = [take_frames_at_raise(each) for each in _report.with_causes(error)]
        frames = next(filter(None, reversed(taken)), ())
        with _scopes.with_frames(frames) if frames and frames_at_raise else nullcontext():
            stored = self._finish(error).fail()
        assert stored is not None
        report = _report.from_native(stored)
        if not _native.in_trial():
            _report.attach(report, error)
        self._deliver(stored)
        return report

    def __enter__(self) -> Self:
        self._scope = _scopes.Scope(_scopes.IN_FLIGHT, self._draft, self)
        self._scope.__enter__()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        scope, self._scope = self._scope, None
        if scope is not None:
            scope.__exit__(kind, error, traceback)
        if self._unreported is None:
            return
        if is_failure(error):
            assert error is not None
            self.blame(error)
        elif error is None and self._draft.has_log():
            self.set_level(Level.NONE).emit()

    def _finish(self, error: BaseException | None) -> _native.Draft:
        draft, self._unreported = self._draft, None
        if _native.in_trial():
            return draft
        needs_place = not self._placed and not _native.has_eval_frames()
        if needs_place or self._context.python_stacks:
            stack = _python_stack(error)
            if needs_place:
                # The guards know the module, and a place that is not Python's.
                draft.at((stamp_exception(error) if error else _native.stamp()) or stack)
            if self._context.python_stacks:
                draft.add_stack(_native.PYTHON_STACK, stack)
        if self._context.native_stacks:
            draft.add_native_stack()
        return draft

    def _deliver(self, raised: _native.Report | None) -> None:
        self._context._deliver(raised)
        if self._alone:
            self._context.flush()


def in_flight(rule: Rule | None = None) -> Diagnostic:
    """The innermost diagnostic in flight, or the innermost of one rule."""
    flying: list[Diagnostic] = [entry[2] for entry in _scopes.open_of(_scopes.IN_FLIGHT)]
    for diagnostic in reversed(flying):
        if rule is None or diagnostic.rule.id == rule.id:
            return diagnostic
    raise LookupError(f"no diagnostic {f'of rule {rule.id} ' if rule else ''}is in flight")


def is_failure(error: BaseException | None) -> bool:
    """Whether an exception is more than a way to stop."""
    return isinstance(error, Exception) and not isinstance(
        error, StopIteration | StopAsyncIteration
    )


def _python_stack(error: BaseException | None = None) -> DebugInfo:
    """The stack of an exception, or the live one, whatever guards are open."""
    with TraceManager():
        return _native.stamp() if error is None else stamp_exception(error)


def _formatter(message: str, arguments: tuple[object, ...]) -> Callable[[], str]:
    return lambda: message % arguments if arguments else message


def _text_of(error: BaseException) -> str:
    try:
        return str(error)
    except Exception:
        return "<str() failed>"
