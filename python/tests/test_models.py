from pathlib import Path

import pytest

import irtrace

JOIN = """<ir_version: 10, opset_import: ["" : 20]>
join (float[batch, 3] a, float[rows, 3] b) => (float[?, ?] y) {
  y = Concat <axis = 1> (a, b)
}
"""


@pytest.fixture
def join(tmp_path):
    (tmp_path / "join.onnxtxt").write_text(JOIN)
    return tmp_path / "join.onnxtxt"


@pytest.fixture
def unet(checkout):
    (path,) = checkout.glob("testdata/**/unet_30x30.onnx")
    return path


def test_a_path_and_bytes(unet):
    for model in (unet, str(unet), unet.read_bytes()):
        result = irtrace.check(model)
        (error,) = result.errors
        assert not result.ok
        assert (error.rule_name, error.node, error.module) == (
            "concat-mismatch",
            "node_cat",
            "decoder",
        )
        assert (Path(error.file).name, error.line) == ("unet.py", 15)
        assert str(error).endswith(f"{error.dump}/analyze_fail.ir")
        assert "torch.cat" in error._repr_html_()
    with pytest.raises(irtrace.DiagnosticError, match="14 and 15"):
        result.raise_on_error()


def test_a_model_proto(unet):
    onnx = pytest.importorskip("onnx")
    assert irtrace.check(onnx.load(unet)).errors[0].node == "node_cat"


def test_options(join, tmp_path, dumps):
    good = irtrace.check(join, input_shapes={"a": [2, 3], "b": [2, 3]})
    assert good.ok
    assert good.outputs == {"y": "f32[2,6]"}
    assert str(good) == "no errors in 1 of 1 nodes"
    sizes = {"a": [2, 3], "b": [5, 3]}
    bad = irtrace.check(join, input_shapes=sizes, dump=False, sarif=tmp_path / "log.sarif")
    assert bad.errors[0].dump is None
    assert not dumps.exists()
    assert "concat-mismatch" in (tmp_path / "log.sarif").read_text()
    lowered = irtrace.check(join, input_shapes=sizes, levels={"concat-mismatch": "warning"})
    assert len(lowered.warnings) == 1


def test_shapes_at_a_given_shape(join):
    contract = irtrace.shapes(join, input_shapes={"a": ["n", 3], "b": ["n", 3]})
    assert (contract.outputs, contract.requires) == ({"y": ["n", 6]}, [])


def test_lines_from_the_original(unet):
    stripped = unet.read_bytes().replace(b"pkg.torch.onnx.", b"pkg.other.tool.")
    assert irtrace.check(stripped).errors[0].line is None
    assert irtrace.check(stripped, lines_from=unet).errors[0].line == 15


def test_bad_input_names_its_cause(join, tmp_path):
    with pytest.raises(irtrace.ModelError, match=r"missing\.onnx"):
        irtrace.check(tmp_path / "missing.onnx")
    with pytest.raises(irtrace.ModelError, match="nothing"):
        irtrace.check(join, input_shapes={"nothing": [1]})
    with pytest.raises(irtrace.ModelError, match="empty"):
        irtrace.check(join, dims={"batch": range(0)})
    with pytest.raises(TypeError, match="but got int"):
        irtrace.check(3)


def test_dims_and_ranges(join):
    assert irtrace.check(join, dims={"batch": 4, "rows": 4}).outputs == {"y": "f32[4,6]"}
    assert irtrace.check(join, dims={"batch": 4, "rows": range(4, 5)}).ok
    (error,) = irtrace.check(join, dims={"batch": 4, "rows": range(4, 9, 2)}).errors
    assert error.rule_name == "concat-mismatch"
    assert irtrace.check(join, inputs={"a": "f32[2,3]", "b": "f32[2,3]"}, runtime="onnxruntime").ok


def test_shapes(join):
    contract = irtrace.shapes(join)
    assert contract.inputs == {"a": ["batch", 3], "b": ["rows", 3]}
    assert contract.outputs["y"][1] == 6
    (requirement,) = contract.requires
    holds = [eval(requirement.condition, {"batch": 2, "rows": rows}) for rows in (2, 3)]
    assert holds == [True, False]
    assert irtrace.shapes(join, dims={"batch": 2, "rows": 2}).requires == []
    with pytest.raises(irtrace.ModelError, match="concat-mismatch"):
        irtrace.shapes(join, dims={"batch": 2, "rows": 3})
