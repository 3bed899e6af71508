"""Assertions about diagnostics, for pytest or any other runner.

with irtrace.testing.reports(MISMATCH, level="error", match="3 and 4"):
    compile(model)
"""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from irtrace._context import Context
from irtrace._report import Report, report_of
from irtrace._rules import Level, Rule

__all__ = ["assert_reported", "reports", "reports_nothing"]


def assert_reported(
    among: Context | list[Report],
    rule: Rule | str,
    *,
    level: Level | str | None = None,
    match: str = "",
    line: int | None = None,
) -> Report:
    """Returns the first report that fits, or fails with what was reported instead.

    `rule` is a rule, its id or its name. `match` is a regular expression to find in the message.
    """
    __tracebackhide__ = True
    found = among.reports if isinstance(among, Context) else among
    name = rule.id if isinstance(rule, Rule) else rule
    for report in found:
        if (
            name in (report.rule, report.rule_name)
            and (level is None or report.level == Level.of(level))
            and line in (None, report.line)
            and re.search(match, report.message)
        ):
            return report
    wanted = {"level": level, "match": match or None, "line": line}
    details = "".join(f", {key} {value}" for key, value in wanted.items() if value is not None)
    raise AssertionError(f"expected a report of rule {name}{details}, but got {_listed(found)}")


@contextmanager
def reports(
    rule: Rule | str, *, level: Level | str | None = None, match: str = "", line: int | None = None
) -> Iterator[Context]:
    """The block must report this, as `assert_reported` sees it.

    It runs in a context that prints and dumps nothing. An exception that carries the expected
    report ends the block, and any other goes on.
    """
    __tracebackhide__ = True
    with Context(sinks=[], dump=False) as context:
        try:
            yield context
        except Exception as error:
            if (raised := report_of(error)) is None:
                raise
            assert_reported([raised], rule, level=level, match=match, line=line)
            return
    assert_reported(context, rule, level=level, match=match, line=line)


@contextmanager
def reports_nothing() -> Iterator[Context]:
    """The block must make no report of level note or above."""
    __tracebackhide__ = True
    with Context(sinks=[], dump=False) as context:
        yield context
    if shown := [report for report in context.reports if report.level != Level.NONE]:
        raise AssertionError(f"expected no report, but got {_listed(shown)}")


def _listed(found: list[Report]) -> str:
    return "these:\n" + "\n".join(str(report) for report in found) if found else "none"
