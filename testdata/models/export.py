"""Exports the sample models into this folder.

Run it with the Python of `third_party/environments/install export`.
"""

import io
import sysconfig
from pathlib import Path
from typing import Any

import onnx
import torch
from scorer import Encoder, Scorer
from unet import UNet

HERE = Path(__file__).resolve().parent
# The files should not depend on where they were made.
NEUTRAL_PATHS = {str(HERE): "/project", sysconfig.get_path("purelib"): "/venv/site-packages"}


def neutral(text: str) -> str:
    for real, shown in NEUTRAL_PATHS.items():
        text = text.replace(real, shown)
    return text


def save(model: onnx.ModelProto, name: str) -> None:
    for body in [model.graph, *model.functions]:
        for node in body.node:
            if node.doc_string:
                node.doc_string = neutral(node.doc_string)
            for entry in node.metadata_props:
                entry.value = neutral(entry.value)
    onnx.save(model, HERE / name)


def with_dynamic_axes(model: onnx.ModelProto) -> onnx.ModelProto:
    image = model.graph.input[0].type.tensor_type.shape.dim
    for axis, name in {0: "batch", 2: "height", 3: "width"}.items():
        image[axis].dim_param = name
    model.graph.output[0].type.tensor_type.ClearField("shape")
    return model


def export_unet() -> None:
    example = (torch.ones(1, 3, 32, 32),)
    program = torch.onnx.export(
        UNet().eval(), example, input_names=["image"], output_names=["mask"]
    )
    assert program is not None
    save(program.model_proto, "unet.onnx")

    # What someone gets who edits the input's size to one that cannot be halved twice.
    resized = program.model_proto
    del resized.graph.value_info[:]
    for value in [*resized.graph.input, *resized.graph.output]:
        for dim in value.type.tensor_type.shape.dim[2:]:
            dim.dim_value = dim.dim_value * 30 // 32
    save(resized, "unet_30x30.onnx")
    save(with_dynamic_axes(resized), "unet_dynamic.onnx")


def export_scorer(name: str, model: torch.nn.Module, **options: Any) -> None:
    buffer: Any = io.BytesIO()
    example = (torch.ones(2, 4), torch.ones(2, 4))
    names = ["left", "right"]
    torch.onnx.export(model, example, buffer, input_names=names, dynamo=False, **options)
    save(onnx.load_from_string(buffer.getvalue()), name)


def main() -> None:
    torch.manual_seed(0)
    export_unet()
    export_scorer("scorer_names_only.onnx", Scorer())
    export_scorer("scorer_traced.onnx", Scorer(), verbose=True)
    export_scorer("scorer_scripted.onnx", torch.jit.script(Scorer()), verbose=True)
    export_scorer(
        "scorer_functions.onnx", Scorer(), verbose=True, export_modules_as_functions={Encoder}
    )


if __name__ == "__main__":
    main()
