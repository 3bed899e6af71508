"""Collects the diagnostics of one compilation."""

import os
import sys
import threading
from collections import deque
from collections.abc import Iterable
from types import TracebackType
from typing import Self

from irtrace import _native, _scopes
from irtrace._report import Report, from_native
from irtrace._rules import Level, Verbosity
from irtrace._sinks import Sink

StrPath = str | os.PathLike[str]


class Context(_scopes.Scope):
    """`with` makes it current. Its first error leaves a dump.

    Args:
        tool: The name of the compiler, for SARIF.
        name: Names the dump's folder.
        artifact: The file that a report with no better place points to.
        source_root: What SARIF's paths are relative to. The default is the working directory.
        sinks: They get each report, but for an error that is raised, whose exception shows it. The
            default prints to `sys.stderr`, and counts repeats.
        sarif: A log of all reports, which is written when the `with` block ends.
        verbosity: The least that a diagnostic's log keeps. `$IRTRACE_VERBOSITY` overrides it.
        dump: Whether to leave a dump, or the folder to leave it under.
        python_stacks, native_stacks: Whether each report gets the stack at which it was made.
    """

    def __init__(
        self,
        tool: str = "irtrace",
        *,
        version: str = "",
        name: str = "",
        artifact: StrPath = "",
        source_root: StrPath = "",
        sinks: Iterable[Sink] | None = None,
        sarif: StrPath | None = None,
        verbosity: Verbosity | str = Verbosity.INFO,
        warnings_as_errors: bool = False,
        dump: bool | StrPath = True,
        python_stacks: bool = True,
        native_stacks: bool = True,
    ) -> None:
        self._context = _native.Context(
            tool,
            version,
            name or tool,
            os.fspath(artifact),
            os.fspath(source_root),
            int(Verbosity.of(verbosity)),
            warnings_as_errors,
            dump is not False,
            "" if isinstance(dump, bool) else os.path.abspath(dump),
        )
        self.python_stacks = python_stacks
        self.native_stacks = native_stacks
        self._sinks = None if sinks is None else list(sinks)
        self._sarif = None if sarif is None else os.path.abspath(sarif)
        self._printer = _native.Printer()
        self._undelivered: deque[_native.Report] = deque()
        self._lock = threading.RLock()
        self._open = 0
        super().__init__(_scopes.CONTEXT, self._context)

    @staticmethod
    def current() -> "Context | None":
        """The innermost open context."""
        entries = _scopes.open_of(_scopes.CONTEXT)
        return entries[-1][2] if entries else None

    def __enter__(self) -> Self:
        with self._lock:
            # The entry refers to the context only while it is open, so that no cycle remains.
            if self._open == 0:
                self._entry = (_scopes.CONTEXT, self._context, self)
            self._open += 1
        super().__enter__()
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        super().__exit__(kind, error, traceback)
        with self._lock:
            self._open -= 1
            if self._open > 0:
                return
            self._entry = ()
        try:
            self.flush()
        finally:
            if self._sarif is not None:
                self.write_sarif(self._sarif)

    @property
    def verbosity(self) -> Verbosity:
        return Verbosity(self._context.verbosity())

    @property
    def reports(self) -> list[Report]:
        """All that it has kept, in program order."""
        return [from_native(stored) for stored in self._context.reports()]

    def set_level(self, pattern: str, level: Level | str) -> None:
        """`pattern` is a regular expression for a rule's whole id or name. The last match wins."""
        self._context.set_level(pattern, int(Level.of(level)))

    def suppress(self, pattern: str) -> None:
        """Drops the reports of the rules that match. `fail` still raises for an error."""
        self._context.suppress(pattern)

    def flush(self) -> None:
        """Passes on all that waits, prints the counts of repeats, and updates the dump."""
        self._context.flush()
        self._deliver()
        _print(self._printer.counts())

    def write_sarif(self, path: StrPath) -> None:
        """Writes the reports so far as SARIF 2.1.0, compressed if the name ends in `.gz`."""
        self._context.write_sarif(os.fspath(path))

    def _deliver(self, raised: _native.Report | None = None) -> None:
        taken = self._context.take()
        self._undelivered.extend(each for each in taken if not (raised and each.same_as(raised)))
        # What follows a sink that raises is left for the next call.
        while True:
            try:
                stored = self._undelivered.popleft()
            except IndexError:
                return
            if self._sinks is None:
                _print(self._printer.add(stored))
            elif (report := from_native(stored)).level != Level.NONE:
                for sink in self._sinks:
                    sink(report)


def trial() -> _scopes.Scope:
    """For speculative work: diagnostics within it are dropped, and `fail` raises a brief error."""
    return _scopes.Scope(_scopes.TRIAL)


def _print(text: str) -> None:
    if text:
        print(text, end="", file=sys.stderr, flush=True)
