import pytest

pytest.importorskip("onnxscript")

import torch
from torch import nn

import irtrace.torch

STACK = "pkg.torch.onnx.stack_trace"
pytestmark = pytest.mark.filterwarnings("error:irtrace.torch")


def halve(x):
    return nn.functional.max_pool2d(x, 2)


class Skip(nn.Module):
    def __init__(self):
        super().__init__()
        self.up = nn.ConvTranspose2d(1, 1, 2, stride=2)

    def join(self, coarse, skip):
        return torch.cat([self.up(coarse), skip], dim=1)

    def forward(self, x):
        return self.join(halve(x), x)


def export(model, *inputs, **options):
    return torch.onnx.export(model.eval(), inputs, verbose=False, **options)


def test_every_node_of_resnet18_has_its_stack_and_nothing_else_changes():
    model, image = pytest.importorskip("torchvision").models.resnet18(), torch.zeros(1, 3, 64, 64)
    plain = export(model, image).model_proto
    with irtrace.torch.trace():
        program = export(model, image)
    nodes = list(program.model.graph)
    assert all("resnet.py" in node.metadata_props[STACK] for node in nodes)
    convolutions = [node.metadata_props for node in nodes if node.op_type == "Conv"]
    assert len(convolutions) == 20
    assert all("in _forward_impl" in each[STACK] for each in convolutions)
    assert convolutions[0][STACK].endswith("x = self.conv1(x)")

    assert irtrace.check(program).ok
    four_channels = program.model_proto
    four_channels.graph.input[0].type.tensor_type.shape.dim[1].dim_value = 4
    (error,) = irtrace.check(four_channels).errors
    assert (error.op, error.module, error.function) == ("Conv", "conv1", "export")
    assert "in _forward_impl, in a library" in str(error)

    traced = program.model_proto
    for node in (*plain.graph.node, *traced.graph.node):
        del node.metadata_props[:]
    assert traced == plain


def test_the_nodes_of_a_branch():
    class Branches(nn.Module):
        def forward(self, x):
            return torch.cond(x.sum() > 0, lambda x: halve(x), lambda x: halve(-x), (x,))

    with irtrace.torch.trace():
        graph = export(Branches(), torch.zeros(1, 1, 4, 4)).model.graph
    pools = [node for node in graph.all_nodes() if node.op_type == "MaxPool"]
    assert ["in halve" in node.metadata_props[STACK] for node in pools] == [True, True]


def test_a_failure_is_reported_once_though_the_exporter_tries_twice(dumps):
    with irtrace.torch.trace(), pytest.raises(torch.onnx.OnnxExporterError) as caught:
        export(Skip(), torch.zeros(1, 1, 5, 5))
    assert irtrace.report_of(caught.value).function == "join"
    assert len(list(dumps.glob("*/*"))) == 1


def test_an_operator_that_onnx_lacks():
    class Exponential(nn.Module):
        def forward(self, x):
            return torch.linalg.matrix_exp(x)

    with irtrace.torch.trace(), pytest.raises(torch.onnx.OnnxExporterError) as caught:
        export(nn.Sequential(Exponential()), torch.zeros(3, 3))
    report = irtrace.report_of(caught.value)
    assert (report.op, report.function, report.module) == ("aten.linalg_matrix_exp", "forward", "0")
    assert report.message.startswith("No ONNX function found")


def test_the_check_finds_a_size_that_does_not_run():
    dynamic = {"dynamic_shapes": ({2: torch.export.Dim.AUTO},), "input_names": ["x"]}
    with (
        irtrace.torch.trace(check={"input_shapes": {"x": [1, 1, 7, 8]}}),
        pytest.raises(irtrace.DiagnosticError) as caught,
    ):
        export(Skip(), torch.zeros(1, 1, 8, 8), **dynamic)
    assert (caught.value.report.rule_name, caught.value.report.function) == (
        "concat-mismatch",
        "join",
    )


def test_a_failure_in_which_the_model_has_no_part_is_at_the_line_that_exports(tmp_path):
    with pytest.raises(FileNotFoundError) as caught, irtrace.torch.trace():
        export(Skip(), torch.zeros(1, 1, 8, 8), f=tmp_path / "absent" / "model.onnx")
    report = irtrace.report_of(caught.value)
    assert (report.file, report.function) == (__file__, "export")


def test_the_check_gives_the_contract(capsys):
    dynamic = {"dynamic_shapes": ({2: "height"},)}
    with irtrace.torch.trace(check=True) as session:
        export(Skip(), torch.zeros(1, 1, 8, 8), **dynamic)
    ((result, contract),) = session.checked
    assert result.ok
    (requirement,) = contract.requires
    assert [eval(requirement.condition, {"height": size}) for size in (6, 7)] == [True, False]
    assert f"{requirement.condition}   for node_cat at " in capsys.readouterr().err
