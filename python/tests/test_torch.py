import contextlib
import copy
import gc
import io
import linecache
import operator
import pickle
import subprocess
import sys
import threading
import warnings
import weakref
from pathlib import Path

import pytest

torch = pytest.importorskip("torch")

from torch import fx, nn  # noqa: E402
from torch._subclasses import FakeTensorMode  # noqa: E402
from torch.fx.experimental.proxy_tensor import make_fx  # noqa: E402
from torch.fx.passes.fake_tensor_prop import FakeTensorProp  # noqa: E402
from torch.fx.passes.shape_prop import ShapeProp  # noqa: E402
from torch.utils.checkpoint import checkpoint  # noqa: E402

import irtrace.torch  # noqa: E402
from irtrace.torch import _private, _session, debug_info, trace  # noqa: E402

queries = irtrace.TraceManager
X = torch.zeros(2, 4)


@pytest.fixture(autouse=True)
def fresh():
    torch.compiler.reset()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "irtrace.torch")
        yield


def gate(a, b):
    return torch.sigmoid(a) * b


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.project = nn.Linear(4, width)

    def mix(self, x):
        return gate(self.project(x), x)

    def forward(self, x):
        return self.mix(x)


class Net(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.blocks = nn.ModuleList([Block(4), Block(width)])

    def forward(self, x):
        return self.blocks[1].mix(self.blocks[0](x))


def compiled(model, x, **options):
    graphs = []
    torch.compile(model, backend=lambda graph, _: graphs.append(graph) or graph, **options)(x)
    return graphs[-1]


def propagated(model, x, propagate):
    graph = fx.symbolic_trace(model)
    propagate(graph).propagate(x)
    return graph


ROUTES = {
    "export": lambda model, x: torch.export.export(model, (x,)).graph_module,
    "strict": lambda model, x: torch.export.export(model, (x,), strict=True).graph_module,
    "make_fx": lambda model, x: make_fx(model)(x),
    "ShapeProp": lambda model, x: propagated(model, x, ShapeProp),
    "FakeTensorProp": lambda model, x: propagated(
        model, x, lambda graph: FakeTensorProp(graph, FakeTensorMode(allow_non_fake_inputs=True))
    ),
    "compile": lambda model, x: compiled(model, x, fullgraph=True),
}


def source_of(frame):
    return linecache.getline(frame.file, frame.line)[frame.column - 1 : frame.end_column - 1]


def origin(node):
    """The module, and the text that each frame has marked, innermost first."""
    info = debug_info(node)
    return queries.module_path(info), *map(source_of, queries.stack(info))


def calls(module):
    return [node for node in module.graph.nodes if node.op.startswith("call_")]


def kinds_of(node):
    return [step.kind.name for step in queries.history(debug_info(node))]


def failure(work, *arguments):
    with pytest.raises(Exception) as caught, trace():
        work(*arguments)
    return caught.value, irtrace.report_of(caught.value)


@pytest.mark.parametrize("route", ROUTES)
def test_every_node_has_its_whole_stack_and_the_graph_is_the_same(route):
    model = Net()
    plain = ROUTES[route](model, X)
    torch.compiler.reset()
    with trace():
        graph = ROUTES[route](model, X)
    assert graph.code == plain.code
    assert [sorted(x.meta) for x in graph.graph.nodes] == [
        sorted(x.meta) for x in plain.graph.nodes
    ]

    gated = "gate(self.project(x), x)"
    callers = {
        "blocks.0": ("self.mix(x)", "self.blocks[0](x)"),
        "blocks.1": ("self.blocks[1].mix(self.blocks[0](x))",),
    }
    assert {origin(node) for node in calls(graph)} == {
        each
        for module, outer in callers.items()
        for each in (
            (f"{module}.project", "self.project(x)", *outer),
            (module, "torch.sigmoid(a)", gated, *outer),
            (module, "torch.sigmoid(a) * b", gated, *outer),
        )
    }
    assert irtrace.torch.audit(graph) == []


@pytest.mark.parametrize("route", ROUTES)
def test_a_failure(route, dumps):
    with pytest.raises(Exception) as plain:
        ROUTES[route](Net(5), X)
    torch.compiler.reset()
    error, report = failure(ROUTES[route], Net(5), X)
    assert type(error) is plain.type
    assert error.__notes__ == [str(report)]
    assert (report.rule_name, report.function, report.module) == (
        "operator-failed",
        "gate",
        "blocks.1",
    )
    assert "sigmoid_1: f32[2,5], mul: f32[2,4])" in str(report).replace(" x: ", " mul: ")
    assert "sigmoid in module blocks.1 at test_torch.py" in str(report)
    assert "5" in report.message
    assert "FakeTensor" not in report.message

    listing = Path(report.dump, "analyze_fail.ir").read_text().splitlines()
    (marked,) = (listing[i + 1] for i, line in enumerate(listing) if "FAILED" in line)
    assert marked.startswith("    %mul_1 : ")
    assert any(line.startswith("    %sigmoid : f32[2,4] [num_users=") for line in listing)
    assert {path.suffix for path in dumps.glob("*/*/*")} == {".ir", ".sarif", ".html", ".pb"}
    assert len(list(dumps.glob("*/*"))) == 1


@pytest.mark.parametrize("route", ["export", "make_fx", "ShapeProp", "compile"])
def test_an_exception_that_is_caught_within_the_block_has_its_report(route):
    with trace(dump=False), pytest.raises(Exception) as caught:
        ROUTES[route](Net(5), X)
    report = irtrace.report_of(caught.value)
    assert (report.function, report.dump) == ("gate", None)


def test_other_exceptions_are_left_alone(dumps):
    error, report = failure(Net(5), X)
    assert report is None
    assert not hasattr(error, "__notes__")
    assert not dumps.exists()


@pytest.mark.parametrize(
    "run",
    [
        lambda model, x: checkpoint(model, x, use_reentrant=False),
        lambda model, x: torch.vmap(model)(x),
        lambda model, x: torch.func.grad(model)(x),
    ],
)
def test_eager_code_within_a_transform_is_left_alone(run):
    assert failure(run, Net(5), X)[1] is None


class Picks(nn.Module):
    def forward(self, batch):
        return batch["mask"]


class Batches(nn.Module):
    def __init__(self, forgiving=False):
        super().__init__()
        self.head, self.forgiving = Picks(), forgiving

    def forward(self, x):
        try:
            return self.head({"image": x})
        except KeyError:
            if self.forgiving:
                return x + 1
            raise


@pytest.mark.parametrize("route", ["strict", "compile"])
def test_a_missing_key_within_a_submodule(route):
    _, report = failure(ROUTES[route], nn.Sequential(Batches()), X)
    assert 'batch["mask"]' in linecache.getline(report.file, report.line)
    assert (report.module, report.message[:8]) == ("0.head", "KeyError")
    with trace():
        graph = ROUTES[route](Batches(forgiving=True), X)
    assert origin(calls(graph)[-1])[1] == "x + 1"


def test_what_the_outermost_function_raises_keeps_its_text():
    def picky(x):
        raise ValueError(f"want 3 dims, got {x.dim()}")

    _, report = failure(ROUTES["compile"], picky, X)
    assert report.message == "ValueError: want 3 dims, got 2"


def test_a_failure_does_not_explain_a_later_one_at_its_place():
    def multiply(x, w):
        return x @ w

    def twice():
        with contextlib.suppress(Exception):
            torch.compile(multiply, fullgraph=True, backend="eager")(X, torch.ones(5, 5))
        with torch.compiler.set_stance("force_eager"):
            torch.compile(multiply, backend="eager")(torch.ones(7, 7), torch.ones(9, 9))

    assert "7x7 and 9x9" in failure(twice)[1].message


@pytest.mark.parametrize("route", ["export", "make_fx", "compile"])
def test_a_hook_belongs_to_its_module(route):
    model = Net()
    model.blocks[0].project.register_forward_pre_hook(lambda _, given: given[0].view(7, -1))
    assert failure(ROUTES[route], model, X)[1].module == "blocks.0.project"


def test_an_input_that_an_exported_program_refuses_is_blamed_on_the_call():
    def run():
        exported = torch.export.export(Net(), (X,)).module()
        exported(torch.zeros(3, 4))

    _, report = failure(run)
    assert "zeros(3, 4)" in linecache.getline(report.file, report.line)


class Branches(nn.Module):
    def __init__(self, width=4):
        super().__init__()
        self.block = Block(width)

    def forward(self, x):
        return torch.cond(x.sum() > 0, self.block, torch.cos, (x,))


@pytest.mark.parametrize("route", ["export", "strict"])
def test_a_branch_is_a_graph_frame(route):
    with trace():
        graph = ROUTES[route](Branches(), X)
    stack = origin(calls(graph.true_graph_0)[-1])
    assert stack[:2] == ("block", "torch.sigmoid(a) * b")
    assert stack[-1].startswith("torch.cond(")

    _, report = failure(ROUTES[route], Branches(5), X)
    assert (report.function, report.module) == ("gate", "block")
    assert "#1 subgraph(" in str(report)
    assert "#0 " + __file__ in str(report)


class Chooses(nn.Module):
    def forward(self, x):
        return x if x.sum() > 0 else -x


@pytest.mark.parametrize("route", ["export", "strict", "ShapeProp"])
def test_control_flow_on_data(route):
    _, report = failure(ROUTES[route], Chooses(), X)
    assert "x.sum() > 0" in linecache.getline(report.file, report.line)
    assert len(str(report).splitlines()) < 15


@pytest.mark.parametrize("route", ["export", "compile"])
def test_a_check_in_python_shows_its_arguments(route):
    _, report = failure(ROUTES[route], nn.Sequential(nn.ReLU(), nn.BatchNorm2d(4)), X)
    assert report.module == "1"
    assert report.message == "ValueError: expected 4D input (got 2D input)"
    assert "(input: f32[2,4])" in str(report)


def test_a_long_call_is_marked_on_its_first_line():
    def attend(x):
        return nn.functional.scaled_dot_product_attention(
            x,
            x.t(),
            x,
            dropout_p=0.0,
        )

    _, report = failure(make_fx(attend), X)
    assert [line.count("^") for line in str(report).splitlines() if "^" in line] == [
        len("nn.functional.scaled_dot_product_attention(")
    ]


def test_symbolic_sizes_have_their_values():
    dynamic = {"dynamic_shapes": ({0: torch.export.Dim.AUTO},)}
    _, report = failure(lambda: torch.export.export(Net(5), (torch.zeros(7, 4),), **dynamic))
    assert "note: in this trace, s" in str(report)
    assert " = 7" in str(report)


class Breaks(nn.Module):
    def forward(self, x):
        x = x.sin()
        torch._dynamo.graph_break()
        return x.cos()


class Outer(nn.Module):
    def __init__(self, inner):
        super().__init__()
        self.inner = inner

    def forward(self, x):
        return self.inner(x)


def test_a_stack_goes_on_after_a_graph_break():
    with trace():
        graph = compiled(Outer(Breaks()), X)
    assert [origin(node) for node in calls(graph)] == [("inner", "x.cos()", "self.inner(x)")]


def test_a_compiled_graph_that_fails_on_its_data():
    model = torch.compile(Outer(nn.Embedding(3, 2)), backend="eager")
    error, report = failure(model, torch.tensor([9]))
    assert isinstance(error, IndexError)
    assert (report.op, report.module) == ("embedding", "inner")


def test_a_failing_backend_is_not_blamed_on_the_model():
    def backend(graph, inputs):
        raise NotImplementedError("not today")

    _, report = failure(torch.compile(Net(), backend=backend), X)
    assert report.function == "backend"
    assert report.message.endswith("NotImplementedError: not today")


def test_a_shared_module_has_its_first_name():
    model = Net()
    model.blocks[1] = model.blocks[0]
    with trace():
        graph = ROUTES["export"](model, X)
    assert {origin(node)[0] for node in calls(graph)} == {"blocks.0", "blocks.0.project"}


def test_decompositions_copies_and_graphs_within_models():
    with trace():
        program = torch.export.export(Block(4), (X,)).run_decompositions()
        copied = copy.deepcopy(program.graph_module)
        outer = fx.symbolic_trace(Outer(fx.symbolic_trace(Block(4))))
    (addmm,) = (node for node in calls(copied) if "addmm" in node.name)
    assert origin(addmm) == ("project", "self.project(x)", "self.mix(x)")
    assert kinds_of(addmm)[0] == "copy"
    assert "decompose" in kinds_of(addmm)
    assert origin(calls(outer)[0]) == ("inner.project", *origin(addmm)[1:], "self.inner(x)")


def test_a_backward_node_derives_from_its_forward_node():
    from torch._dynamo.backends.common import aot_autograd

    graphs = []
    keep = aot_autograd(fw_compiler=lambda graph, _: graphs.append(graph) or graph)
    with trace():
        torch.compile(Block(4), backend=keep)(X).sum().backward()
    forward, backward = ({node.name: node for node in calls(graph)} for graph in graphs)
    assert origin(backward["sigmoid_backward"]) == origin(forward["sigmoid"])
    assert origin(backward["mm"]) == origin(forward["addmm"])
    assert queries.forward_node(debug_info(backward["mm"]))


def swish(a, b):
    return a * b


def fuse_gate(graph):
    _, sigmoid, product = calls(graph)
    with graph.graph.inserting_before(product):
        fused = graph.graph.call_function(swish, (sigmoid.args[0], product.args[1]))
    product.replace_all_uses_with(fused)
    graph.graph.eliminate_dead_code()
    return fused


def insert_casts(graph):
    last = calls(graph)[-1]
    with graph.graph.inserting_before(last):
        last.update_arg(0, graph.graph.call_method("float", (last.args[0],)))


def test_passes_and_the_audit():
    with trace():
        graph = fx.symbolic_trace(Block(4))
        fused = fuse_gate(graph)
        assert irtrace.torch.audit(graph) == []
        insert_casts(graph)
    origins = [queries.user_frame(each) for each in queries.origins(debug_info(fused))]
    assert [source_of(frame) for frame in origins] == ["torch.sigmoid(a) * b", "torch.sigmoid(a)"]
    (loss,) = irtrace.torch.audit(graph)
    assert loss.message == "pass 'test_torch.insert_casts' left 1 node without an origin: float_1"


def test_a_pattern_that_is_replaced():
    with trace():
        graph = fx.symbolic_trace(Block(4))
        fx.replace_pattern(graph, gate, lambda a, b: torch.tanh(a) + b)
    assert [node.target for node in calls(graph)[1:]] == [torch.tanh, operator.add]
    assert {origin(node)[-1] for node in calls(graph)} == {"self.mix(x)"}


def test_an_interpreter_runs_each_node_under_a_frame():
    rule = irtrace.Rule("T1", "slow", "this is slow", "warning")

    class Linter(fx.Interpreter):
        def run_node(self, node):
            if node.target is torch.sigmoid:
                irtrace.Diagnostic(rule).emit()
            return super().run_node(node)

    with irtrace.Context(sinks=[]) as context, trace():
        linter = Linter(fx.symbolic_trace(Block(4)))
        linter.run(X)
    assert "run_node" not in vars(linter)
    assert "sigmoid = sigmoid(project: f32[2,4])" in str(context.reports[0])
    assert context.reports[0].function == "gate"


def test_a_debug_table_also_of_a_graph_from_outside():
    with trace():
        within = torch.export.export(Net(), (X,))
    for program, function in ((within, "gate"), (torch.export.export(Net(), (X,)), "forward")):
        table = irtrace.DebugTable(irtrace.torch.debug_table(program).to_bytes())
        (operation,) = table.find(*table.handles_named("sigmoid"))
        assert (operation.op, operation.module) == ("aten.sigmoid", "blocks.0")
        assert operation.stack[0].function == function


def test_nothing_keeps_a_graph_or_a_model_alive():
    model = Net()
    with trace():
        graph = fx.symbolic_trace(model)
        ShapeProp(graph).propagate(X)
        references = [weakref.ref(each) for each in (model, graph, calls(graph)[0])]
        del model, graph
        gc.collect()
        assert [each() for each in references] == [None] * 3


def test_what_is_traced_can_be_saved():
    with trace():
        graph, program = fx.symbolic_trace(Net()), torch.export.export(Net(), (X,))
    torch.export.save(program, saved := io.BytesIO())
    assert b"_irtrace" not in saved.getvalue()
    assert b"irtrace" not in pickle.dumps(graph)


def test_torch_is_left_as_it_was_and_blocks_nest():
    owners = {fx.Graph, fx.Node, fx.Tracer, fx.Interpreter, torch.onnx, nn.Module}
    owners |= {name.owner for name in _private.names.values()}
    before = [dict(vars(owner)) for owner in owners]
    create_node = fx.Graph.create_node
    with contextlib.suppress(KeyError), trace():
        with trace():
            assert fx.Graph.create_node is not create_node
        assert debug_info(calls(fx.symbolic_trace(Net()))[0])
        raise KeyError
    assert [dict(vars(owner)) for owner in owners] == before
    assert not debug_info(calls(fx.symbolic_trace(Net()))[0])


def test_threads_do_not_affect_each_other():
    entered, left, found = threading.Event(), threading.Event(), []

    def other():
        found.append(debug_info(fx.Graph().placeholder("x")))
        with trace():
            entered.set()
            left.wait(60)
            found.append(debug_info(fx.Graph().placeholder("x")))

    thread = threading.Thread(target=other)
    with trace():
        thread.start()
        assert entered.wait(60)
    left.set()
    thread.join()
    assert [bool(info) for info in found] == [False, True]


def test_it_stands_aside_once_on_a_torch_that_lacks_a_name(monkeypatch):
    monkeypatch.delattr(torch.autograd.graph, "_engine_run_backward")
    monkeypatch.setattr(_session, "_said", set())
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        reports = [failure(ROUTES["ShapeProp"], Net(5), X)[1] for _ in range(2)]
    assert reports == [None, None]
    (warning,) = (str(each.message) for each in said if "irtrace" in str(each.message))
    assert warning.endswith("stands aside: it has no torch.autograd.graph._engine_run_backward")


def test_the_example_with_no_edit(checkout):
    folder = checkout / "examples/pytorch"
    command = [sys.executable, "-m", "irtrace.torch", "export_unet.py"]
    done = subprocess.run(command, capture_output=True, text=True, cwd=folder)
    assert done.returncode == 1
    message = done.stderr.replace(f"{folder}/", "").rpartition("  full report: ")[0]
    assert message.startswith("error[PYT001")
    for page in ("README.md", "docs/pytorch.md"):
        assert message in (checkout / page).read_text()
