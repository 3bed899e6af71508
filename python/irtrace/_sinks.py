"""Where a context's reports can go. A sink is any function that takes a `Report`."""

import logging
import warnings
from collections.abc import Callable

from irtrace._report import Report
from irtrace._rules import Level

Sink = Callable[[Report], object]

_LOGGING_LEVELS = {
    Level.NOTE: logging.INFO,
    Level.WARNING: logging.WARNING,
    Level.ERROR: logging.ERROR,
}


class DiagnosticWarning(UserWarning):
    """What `to_warnings` issues."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


def to_warnings(report: Report) -> None:
    """A sink that issues a `DiagnosticWarning` at the user's line."""
    warnings.warn_explicit(
        DiagnosticWarning(report), DiagnosticWarning, report.file or "<unknown>", report.line or 0
    )


def to_logging(logger: logging.Logger | str = "irtrace") -> Sink:
    """A sink that logs each report at its level. The record has it as `report`."""
    chosen = logging.getLogger(logger) if isinstance(logger, str) else logger

    def log(report: Report) -> None:
        chosen.log(_LOGGING_LEVELS[report.level], "%s", report, extra={"report": report})

    return log
