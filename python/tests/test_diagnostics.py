import asyncio
import gc
import json
import logging
import pickle
import weakref
from pathlib import Path

import pytest

import irtrace
import irtrace.testing
from irtrace import Diagnostic

RULES = irtrace.RuleSet(
    [
        {"id": "T1", "name": "size-mismatch", "message": "sizes {left} and {right} differ"},
        {"id": "T2", "name": "unused", "message": "{name} is unused", "level": "warning"},
        irtrace.Rule("T3", "pass-failed", "{function} failed"),
    ]
)


def results(path):
    return json.loads(Path(path).read_text())["runs"][0]["results"]


def test_rules():
    assert RULES["T1"] is RULES["size-mismatch"] is RULES.size_mismatch
    assert RULES["T1"].format(3, right=4) == "sizes 3 and 4 differ"
    with pytest.raises(ValueError, match="T1"):
        RULES["T1"].format(3)
    with pytest.raises(ValueError, match="middle"):
        RULES["T1"].format(3, middle=4)
    with pytest.raises(ValueError, match="T1"):
        irtrace.RuleSet([RULES["T1"], RULES["T1"]])
    with pytest.raises(ValueError, match="no level 'fatal'"):
        irtrace.Rule("X", "x", "x", "fatal")


def test_an_error_needs_no_setup(here, capsys):
    with pytest.raises(irtrace.DiagnosticError) as caught:
        line = here() + 1
        Diagnostic(RULES.size_mismatch, 3, 4).add_help("pad it").fail()
    report = irtrace.report_of(caught.value)
    assert (report.rule, report.file, report.line) == ("T1", __file__, line)
    assert str(caught.value).startswith("error[T1 size-mismatch]: sizes 3 and 4 differ\n")
    assert str(report).endswith(f"help: pad it\n  full report: {report.dump}/analyze_fail.ir")
    assert capsys.readouterr().err == ""

    assert "native stack" not in str(report)
    assert "native stack" in report.full_text()
    (result,) = results(Path(report.dump, "analyze_fail.sarif"))
    assert {"Python stack", "native stack"} <= {s["message"]["text"] for s in result["stacks"]}
    again = pickle.loads(pickle.dumps(caught.value))
    assert again.report == report
    assert again.report.full_text() == report.full_text()


def test_the_stacks_and_the_dump_can_be_turned_off(dumps):
    with irtrace.Context(sinks=[], dump=False, python_stacks=False, native_stacks=False) as context:
        Diagnostic(RULES.size_mismatch, 3, 4).emit()
    (report,) = context.reports
    assert report.full_text().count(" stack, outermost first") == 1
    assert report.dump is None
    assert not dumps.exists()


class Names(irtrace.Host):
    def describe(self, subject):
        return irtrace.Description(subject, "add", ["x"], ["f32[2]"])

    def listing(self, graph):
        yield irtrace.Line("sum = add(x)", subject="sum")


def test_a_foreign_exception_keeps_its_type_and_its_frames(traces, here):
    info, line = irtrace.stamp(), here()
    with (
        pytest.raises(KeyError) as caught,
        Diagnostic(RULES.pass_failed, "outer"),
        Diagnostic(RULES.pass_failed, "infer"),
        irtrace.graph_frame("infer", irtrace.stamp(), "main", Names()),
        irtrace.node_frame("infer", info, "sum", Names()),
    ):
        assert "evaluating sum = add(x: f32[2])" in irtrace.render_stacks()
        raise KeyError("w") from OSError("no weights")
    report = irtrace.report_of(caught.value)
    assert caught.value.__notes__ == [str(report)]
    assert (report.message, report.node, report.line) == ("infer failed", "sum", line)
    assert "caused by: KeyError: 'w'\n  caused by: OSError: no weights" in str(report)
    assert "FAILED" in Path(report.dump, "analyze_fail.ir").read_text()
    assert irtrace.report_of(pickle.loads(pickle.dumps(caught.value))) == report
    assert irtrace.report_of(KeyError()) is None


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_host_that_raises_does_not_hide_the_failure(traces):
    class Broken(irtrace.Host):
        def describe(self, subject):
            raise RuntimeError

    with (
        irtrace.testing.reports("T1"),
        irtrace.node_frame("infer", irtrace.stamp(), None, Broken()),
    ):
        Diagnostic(RULES.size_mismatch, 3, 4).fail()


def test_a_closed_frame_and_context_are_freed_at_once(traces):
    node, context = Names(), irtrace.Context()
    gc.disable()
    try:
        with context, irtrace.node_frame("infer", irtrace.stamp(), node):
            references = weakref.ref(node), weakref.ref(context)
        del node, context
        assert [each() for each in references] == [None, None]
    finally:
        gc.enable()


def test_levels(tmp_path):
    with irtrace.Context("mycc", sinks=[], sarif=tmp_path / "log.sarif") as context:
        Diagnostic(RULES.unused, "a").fail()
        context.set_level("unus.*", "error")
        with pytest.raises(irtrace.DiagnosticError):
            Diagnostic(RULES.unused, "b").fail()
        context.suppress("T.")
        Diagnostic(RULES.unused, "c").emit()
        with pytest.raises(irtrace.DiagnosticError, match="3 and 4"):
            Diagnostic(RULES.size_mismatch, 3, 4).fail()
        with pytest.raises(ValueError, match=r"\("):
            context.suppress("(")
    assert [each["level"] for each in results(tmp_path / "log.sarif")] == ["warning", "error"]
    with irtrace.Context(warnings_as_errors=True), pytest.raises(irtrace.DiagnosticError):
        Diagnostic(RULES.unused, "d").fail()


def test_a_trial_leaves_nothing(dumps):
    with irtrace.testing.reports_nothing(), irtrace.trial(), pytest.raises(irtrace.DiagnosticError):
        Diagnostic(RULES.size_mismatch, 3, 4).fail()
    with irtrace.trial(), pytest.raises(KeyError) as caught, Diagnostic(RULES.pass_failed, "x"):
        raise KeyError
    assert irtrace.report_of(caught.value) is None
    assert not dumps.exists()


def test_sinks(capsys, caplog, here):
    with irtrace.Context():
        for _ in range(3):
            Diagnostic(RULES.unused, "a").emit()
    printed = capsys.readouterr().err
    assert printed.count("-->") == 1
    assert "3 times" in printed

    with (
        pytest.warns(irtrace.DiagnosticWarning, match="b is unused") as warned,
        irtrace.Context(sinks=[irtrace.to_warnings, irtrace.to_logging("mycc")]),
    ):
        _, line = Diagnostic(RULES.unused, "b").emit(), here()
    assert (warned[0].filename, warned[0].lineno) == (__file__, line)
    (record,) = caplog.records
    assert (record.name, record.levelno, record.report.line) == ("mycc", logging.WARNING, line)


def test_log_arguments_are_lazy():
    calls = []
    with irtrace.Context(sinks=[]) as context:
        diagnostic = Diagnostic(RULES.unused, "a")
        with diagnostic.section("info", "step %d", 1):
            diagnostic.debug("%s", irtrace.Lazy(calls.append, "dropped"))
            diagnostic.info("gave %s", irtrace.Lazy(calls.append, "kept"))
        diagnostic.emit()
        with pytest.raises(RuntimeError, match="already"):
            diagnostic.emit()
    assert calls == ["kept"]
    assert "log:\n    step 1:\n      gave None" in str(context.reports[0])


@irtrace.diagnose_call(RULES.pass_failed)
def divide(a, b=1):
    irtrace.in_flight(RULES.pass_failed).add_tag("arithmetic")
    return a / b


@irtrace.diagnose_call(RULES.pass_failed)
async def fold(values):
    await asyncio.sleep(0)
    return divide(*values)


def test_the_decorator_reports_an_exception_once_with_its_calls():
    with irtrace.Context() as context:
        assert asyncio.run(fold([4, 2])) == 2
        with pytest.raises(ZeroDivisionError):
            asyncio.run(fold([1, 0]))
    (report,) = context.reports
    assert (report.message, report.function) == ("divide failed", "divide")
    (result,) = results(Path(report.dump, "analyze_fail.sarif"))
    steps = [
        each for each in result["codeFlows"][0]["threadFlows"][0]["locations"] if "state" in each
    ]
    assert [{name: value["text"] for name, value in step["state"].items()} for step in steps] == [
        {"values": "[1, 0]"},
        {"a": "1", "b": "0"},
    ]
    with pytest.raises(LookupError):
        irtrace.in_flight()


def test_the_decorator_records_every_call_when_debugging():
    with irtrace.Context(verbosity="debug") as context:
        divide(6, b=3)
    report = irtrace.testing.assert_reported(context, "pass-failed", level="none")
    assert "a = 6, b = 3" in str(report)


def test_text_stays_text(traces):
    name = '</script><b a="\x1b[31m\udcff'
    with irtrace.Context(sinks=[]) as context:
        Diagnostic(RULES.unused, name).add_diagram("d", [(name, irtrace.stamp())]).emit()
    (report,) = context.reports
    assert "\x1b" not in str(report)
    page = report._repr_html_()
    assert page.count("<") == 2
    assert "&amp;lt;b" in page


def test_assertions_say_what_was_reported_instead():
    with (
        pytest.raises(AssertionError, match=r"(?s)rule T1, but got these.*a is unused"),
        irtrace.testing.reports("T1"),
    ):
        Diagnostic(RULES.unused, "a").emit()
    with pytest.raises(AssertionError, match="match b"), irtrace.testing.reports("T2", match="b"):
        Diagnostic(RULES.unused, "a").emit()
    with pytest.raises(AssertionError, match="no report"), irtrace.testing.reports_nothing():
        Diagnostic(RULES.unused, "a").emit()
    with pytest.raises(KeyError), irtrace.testing.reports("T1"):
        raise KeyError
