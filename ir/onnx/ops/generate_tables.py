"""Writes the tables that come from the registries of ONNX and onnxruntime.

    $(third_party/environments/install registries)/bin/python ir/onnx/ops/generate_tables.py

signature.h describes the rows of signatures.inc, and runtime_support.cc those of kernels.inc.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from onnxruntime.capi import _pybind_state as registry

HERE = Path(__file__).resolve().parent
SKIPPED_DOMAINS = ("com.ms.internal.nhwc",)
MESSAGES = (
    onnx.ModelProto,
    onnx.OperatorSetIdProto,
    onnx.GraphProto,
    onnx.FunctionProto,
    onnx.NodeProto,
    onnx.AttributeProto,
    onnx.ValueInfoProto,
    onnx.TypeProto,
    onnx.TypeProto.Tensor,
    onnx.TypeProto.Sequence,
    onnx.TypeProto.Map,
    onnx.TypeProto.Optional,
    onnx.TensorShapeProto,
    onnx.TensorShapeProto.Dimension,
    onnx.TensorProto,
    onnx.SparseTensorProto,
    onnx.StringStringEntryProto,
)
NOTICE = (
    f"// Written by generate_tables.py from ONNX {onnx.__version__} and onnxruntime "
    f"{onnxruntime.__version__}. Do not edit.\n"
)
KIND_BITS = {"seq": 32, "optional": 33, "map": 34}


def type_set(types: Iterable[str]) -> str:
    """One bit for each element type of a plain tensor, and one for each other kind."""
    bits = 0
    for name in types:
        kind, _, inner = name.partition("(")
        if kind == "tensor":
            bits |= 1 << onnx.TensorProto.DataType.Value(inner[:-1].upper())
        elif kind in KIND_BITS:
            bits |= 1 << KIND_BITS[kind]
    return f"{bits:x}"


def formals(parameters: list[Any]) -> str:
    def spell(each: Any) -> str:
        from_onnx = hasattr(each, "type_str")
        variable = each.type_str if from_onnx else each.typeStr
        shared = each.is_homogeneous if from_onnx else each.isHomogeneous
        mark = {"Single": "", "Optional": "?", "Variadic": "*"}[each.option.name]
        bound = variable if shared and "(" not in variable else ""
        return f"{each.name.replace(' ', '_')}{mark}:{bound}:{type_set(each.types)}"

    return " ".join(map(spell, parameters))


def signature(schema: Any) -> str:
    kind = onnx.AttributeProto.AttributeType.Name
    attributes = " ".join(
        f"{name}{'' if each.required else '?'}:{kind(int(each.type)).lower()}"
        for name, each in sorted(schema.attributes.items())
    )
    fields = (formals(schema.inputs), formals(schema.outputs), attributes)
    texts = ", ".join(f'"{field}"' for field in fields)
    return f"{schema.min_input}, {schema.min_output}, {texts}"


def signature_rows() -> Iterator[str]:
    schemas = {}
    # Where both have a schema, onnxruntime's decides.
    for schema in (*onnx.defs.get_all_schemas_with_history(), *registry.get_all_operator_schema()):
        if schema.domain not in SKIPPED_DOMAINS:
            schemas[schema.domain, schema.name, schema.since_version] = schema
    last = None
    for (domain, name, since), schema in sorted(schemas.items()):
        rest = "kRemoved" if schema.deprecated else signature(schema)
        if (domain, name, rest) != last:
            yield f'{{"{domain}", "{name}", {since}, {rest}}},'
        last = domain, name, rest


def latest_versions() -> dict[str, int]:
    latest: dict[str, int] = {}
    for schema in (*onnx.defs.get_all_schemas_with_history(), *registry.get_all_operator_schema()):
        if schema.domain not in SKIPPED_DOMAINS:
            latest[schema.domain] = max(latest.get(schema.domain, 0), schema.since_version)
    return latest


def kernel_rows() -> list[str]:
    rows = set()
    for kernel in registry.get_all_opkernel_def():
        if kernel.provider == "CPUExecutionProvider":
            types = sorted(kernel.type_constraints.items())
            text = " ".join(f"{variable}:{type_set(allowed)}" for variable, allowed in types)
            rows.add((kernel.domain, kernel.op_name, *kernel.version_range, text))
    # onnxruntime puts the body of a function in the place of a node that it has no kernel for.
    known = {
        (each.domain, each.name, each.since_version) for each in registry.get_all_operator_schema()
    }
    for schema in onnx.defs.get_all_schemas_with_history():
        has_body = schema.has_function or schema.has_context_dependent_function
        if has_body and (schema.domain, schema.name, schema.since_version) in known:
            rows.add((schema.domain, schema.name, schema.since_version, 2**31 - 1, ""))
    return [f'{{"{d}", "{n}", {a}, {b}, "{t}"}},' for d, n, a, b, t in sorted(rows)]


def loads(ir_version: int, domain: str, opset: int) -> bool:
    model = onnx.parser.parse_model("g (float[1] x) => (float[1] y) { y = Identity(x) }")
    model.ir_version = ir_version
    for name, version in ({"": 13} | {domain: opset}).items():
        model.opset_import.add(domain=name, version=version)
    try:
        onnxruntime.InferenceSession(model.SerializeToString())
    except (registry.Fail, registry.InvalidArgument, registry.InvalidGraph):
        return False
    return True


def last_accepted(accepts: Callable[[int], bool], first: int) -> int:
    return next(version for version in count(first) if not accepts(version)) - 1


def array(kind: str, name: str, rows: Iterable[str]) -> str:
    return f"\nconstexpr {kind} {name}[] = {{\n" + "".join(f"{row}\n" for row in rows) + "};\n"


def camel(name: str) -> str:
    return "".join(word.capitalize() for word in name.split("_"))


def field_numbers() -> str:
    text = ""
    for message in MESSAGES:
        name = re.sub(r"^onnx|Proto|\.", "", message.DESCRIPTOR.full_name)
        fields = "".join(
            f"    k{camel(each.name)} = {each.number},\n" for each in message.DESCRIPTOR.fields
        )
        text += f"struct {name}Field {{\n  enum : uint32_t {{\n{fields}  }};\n}};\n\n"
    kinds = "".join(
        f"    k{camel(name)} = {number},\n"
        for name, number in onnx.AttributeProto.AttributeType.items()
    )
    guard = "IRTRACE_IR_ONNX_READ_FIELD_NUMBERS_H_"
    return (
        f"{NOTICE}\n#ifndef {guard}\n#define {guard}\n\n#include <cstdint>\n\n"
        f"namespace irtrace::onnx {{\n\n// clang-format off\n{text}"
        f"struct AttributeType {{\n  enum : uint32_t {{\n{kinds}  }};\n}};\n// clang-format on\n\n"
        f"}}  // namespace irtrace::onnx\n\n#endif  // {guard}\n"
    )


def main() -> None:
    domains = (
        f'{{"{domain}", {version}}},' for domain, version in sorted(latest_versions().items())
    )
    (HERE / "signatures.inc").write_text(
        NOTICE
        + array("DomainRow", "kDomains", domains)
        + array("SignatureRow", "kSignatures", signature_rows())
    )
    opsets = (
        f'{{"{domain}", {last_accepted(partial(loads, 8, domain), first)}}},'
        for domain, first in (("", 13), ("ai.onnx.ml", 1))
    )
    runtime = f"onnxruntime {onnxruntime.__version__}"
    ir_version = last_accepted(lambda version: loads(version, "", 13), 7)
    (HERE / "kernels.inc").write_text(
        f'{NOTICE}\nconstexpr std::string_view kRuntimeName = "{runtime}";\n'
        f"constexpr int64_t kLastIrVersion = {ir_version};\n"
        + array("DomainRow", "kLastOpsets", opsets)
        + array("KernelRow", "kKernels", kernel_rows())
    )
    (HERE.parent / "read/field_numbers.h").write_text(field_numbers())


if __name__ == "__main__":
    main()
