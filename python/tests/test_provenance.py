import traceback

import pytest

import irtrace
from irtrace import kinds


def test_derivation_fusion_and_inlining(traces, here):
    a, line = irtrace.rename(irtrace.stamp(), "a"), here()
    b = irtrace.stamp()
    copied = irtrace.derive(kinds.COPY, a)
    assert traces.identity(copied) == traces.identity(a)
    assert traces.name(copied) == "a"

    vectorize = irtrace.Kind("vectorize", "V")
    with irtrace.derived(vectorize, copied):
        wide = irtrace.stamp()
    assert traces.history(wide) == [(vectorize, copied), (kinds.COPY, a)]
    assert traces.user_frame(wide).line == line

    with irtrace.fused([wide, b]):
        assert traces.origins(irtrace.stamp()) == [wide, b]
    assert traces.is_fused(irtrace.fuse([a, b]))
    assert not traces.is_fused(a)
    assert traces.forward_node(irtrace.derive(kinds.BACKWARD_GRADIENT, b)) == b


def test_a_frontend_that_parses(traces):
    traces.add_source("net.dsl", "y = f(x)\nz = x + w\n")
    with irtrace.located("net.dsl", 1, 5, 1, 9, function="main"):
        call = irtrace.stamp()
    with irtrace.located("net.dsl", 2, 5, 2, 10, function="f"):
        body = irtrace.stamp()
        with irtrace.inlined(call, "f", instance="head"):
            inlined = irtrace.stamp()
    expected = [("f", "z = x + w"), ("main", "y = f(x)")]
    for info in (inlined, irtrace.called_from(body, call)):
        assert [(frame.function, frame.code) for frame in traces.stack(info)] == expected
    assert traces.module_path(inlined) == "head"


def test_a_kind_without_a_parent_has_the_live_stack(traces, here):
    with irtrace.derived(kinds.GENERATED):
        info, line = irtrace.stamp(), here() - 1
    assert traces.user_frame(info).line == line
    assert traces.history(info)[0].kind == kinds.GENERATED


def test_a_parent_of_another_manager_is_copied(here):
    with irtrace.TraceManager():
        cached, line = irtrace.stamp(), here()
    with irtrace.TraceManager() as traces:
        derived = irtrace.derive(kinds.OPTIMIZE, cached)
    assert traces.user_frame(traces.from_bits(derived.bits)).line == line
    assert traces.user_frame(irtrace.derive(kinds.OPTIMIZE, cached)).line == line


def test_recorded_stacks(traces, here):
    try:
        line = here() + 1
        raise ValueError
    except ValueError as error:
        raised = irtrace.stamp_exception(error)
        listed = irtrace.stamp_stack(traceback.extract_tb(error.__traceback__))
    assert traces.stack(raised)[0] == traces.stack(listed)[0]
    assert traces.stack(raised)[0][1:5] == (line, 9, line, 25)
    assert traces.stack(raised)[1:] == traces.stack(irtrace.stamp())[1:]


def test_wrong_arguments_leave_no_scope_open(traces):
    with pytest.raises(TypeError), irtrace.in_module("net"), irtrace.derived(kinds.COPY, 3):
        pass
    assert traces.module_path(irtrace.stamp()) == ""
    with pytest.raises(TypeError, match="wrong type"):
        irtrace.derive("copy", irtrace.stamp())
    with pytest.raises(ValueError, match="not one of"):
        irtrace.register_library("x", "hide")


def test_the_audit_names_the_pass(traces):
    audit = irtrace.LocationAudit(traces)
    nodes = [(object(), irtrace.stamp(), "x"), (object(), irtrace.DebugInfo(), "old")]
    audit.after("input", nodes)
    assert audit.after("harmless", nodes) is None
    loss = audit.after("fold", [*nodes, (object(), irtrace.DebugInfo(), "sum")])
    assert loss.message == "pass 'fold' left 1 node without an origin: sum"
    assert loss.diagnostic().rule.name == "lost-location"


def test_a_debug_table(traces, tmp_path, here):
    with irtrace.in_module("head", "Linear"):
        product, line = irtrace.stamp(), here()
    bias = irtrace.stamp()
    builder = irtrace.TableBuilder(traces)
    assert builder.add(product, "matmul", "mm") == 1
    assert builder.add(irtrace.fuse([product, bias]), "gemm", handle=70) == 70
    with pytest.raises(ValueError, match="70"):
        builder.add(bias, handle=70)
    builder.write(tmp_path / "model.table")

    table = irtrace.DebugTable.open(tmp_path / "model.table")
    (operation,) = table.find(1)
    assert operation[:3] == ("matmul", "mm", "head")
    assert operation.stack == traces.stack(product)
    assert [stack[0].line for stack in table.find(70)[0].origins] == [line, line + 1]
    assert table.handles() == table.handles_in("head") == [1, 70]
    assert table.handles_named("mm") == [1]
    assert table.handles_at("test_provenance.py", line + 1) == [70]
    assert f'test_provenance.py", line {line}' in table.describe(1)
    assert table.find(2) == []
    with pytest.raises(ValueError, match=r"test_provenance\.py"):
        irtrace.DebugTable.open(__file__)
    with pytest.raises(OSError, match="missing"):
        builder.write(tmp_path / "missing" / "model.table")
