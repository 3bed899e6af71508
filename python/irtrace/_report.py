"""What is known of one diagnostic, and the exceptions that carry it."""

import html
from dataclasses import dataclass, field

from irtrace import _native
from irtrace._provenance import Frame
from irtrace._rules import Level

_REPORT = "_irtrace_report"


@dataclass(frozen=True)
class Report:
    """It outlives the IR and the manager, and can be pickled. `str()` gives its whole message."""

    level: Level
    rule: str
    """The rule's id, such as "ONX012"."""
    rule_name: str
    message: str
    node: str | None
    op: str | None
    module: str | None
    """Dotted as `named_modules()` spells it. None for the root, or if it is unknown."""
    file: str | None
    line: int | None
    function: str | None
    dump: str | None
    """The folder of analyze_fail.ir and its siblings."""
    _text: str = field(repr=False)
    _stored: _native.Report | None = field(repr=False, compare=False)

    def __str__(self) -> str:
        return self._text.rstrip("\n")

    def full_text(self) -> str:
        """The message with every library frame, and with the Python and native stacks."""
        return self._stored.full_text().rstrip("\n") if self._stored else str(self)

    def _repr_html_(self) -> str:
        if self._stored is None:
            return f"<pre>{html.escape(str(self))}</pre>"
        # The page has styles and a script of its own, which must not reach the notebook's.
        return (
            f'<iframe sandbox="allow-scripts" srcdoc="{html.escape(self._stored.html())}" '
            'style="width: 100%; height: 36em; border: 0"></iframe>'
        )


class DiagnosticError(Exception):
    """A failure that has been reported. Its text is the whole message."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report


def report_of(error: BaseException) -> Report | None:
    """The report of an exception, or of the one that it was raised from, or None."""
    for each in with_causes(error):
        report = each.report if isinstance(each, DiagnosticError) else vars(each).get(_REPORT)
        if report is not None:
            return report
    return None


def with_causes(error: BaseException) -> list[BaseException]:
    """`error` and those that it was raised from, outermost first."""
    chain = [error]
    while (cause := chain[-1].__cause__) is not None and not any(cause is each for each in chain):
        chain.append(cause)
    return chain


def attach(report: Report, error: BaseException) -> None:
    # add_note() would fail on an exception that is a frozen dataclass.
    vars(error).setdefault("__notes__", []).append(str(report))
    vars(error)[_REPORT] = report


def from_native(stored: _native.Report) -> Report:
    level, rule, rule_name, message, node, op, module, place, text, dump = stored.fields()
    frame = Frame(*place)
    return Report(
        Level(level),
        rule,
        rule_name,
        message,
        node or None,
        op or None,
        module or None,
        frame.file or None,
        frame.line or None,
        frame.function or None,
        dump or None,
        text,
        stored,
    )
