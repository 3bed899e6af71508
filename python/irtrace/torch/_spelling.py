"""How values, operators and graphs are written in a message and in a dump."""

import contextlib
import re
import reprlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import fx

import irtrace
from irtrace.torch import _private
from irtrace.torch._nodes import debug_info

_SYMBOLIC = (torch.SymInt, torch.SymFloat, torch.SymBool)
_MAX_ITEMS = 8

UNKNOWN = object()

Values = Mapping[fx.Node, Any]


class Operand(NamedTuple):
    name: str
    value: Any
    node: fx.Node | None = None


def is_tensor(value: Any) -> bool:
    """Also true of what ShapeProp records of one."""
    return isinstance(value, torch.Tensor) or type(value).__name__ == "TensorMetadata"


def type_of(value: Any) -> str:
    """A tensor's type, such as f32[2,3], or a plain value itself. Nothing if it is unknown."""
    if value is UNKNOWN:
        return ""
    if is_tensor(value):
        element = str(value.dtype).removeprefix("torch.")
        element = re.sub(r"^(bf|[fiuc])(?:loat|nt|int|omplex)(?=\d)", r"\1", element)
        if getattr(value, "is_nested", False):
            return f"{element}[nested]"
        device = getattr(value, "device", None)
        where = f"@{device}" if device is not None and device.type != "cpu" else ""
        return f"{element}[{','.join(map(str, value.shape))}]{where}"
    if isinstance(value, list | tuple):
        items = [type_of(each) or "?" for each in value[:_MAX_ITEMS]]
        return f"[{', '.join(items + ['...'] * (len(value) > _MAX_ITEMS))}]"
    if isinstance(value, slice):
        return ":".join(
            "" if x is None else type_of(x) for x in (value.start, value.stop, value.step)
        ).removesuffix(":")
    if value is None or isinstance(value, (str, int, float, complex, type(...))):
        return reprlib.repr(value)
    return (
        str(value)
        if isinstance(value, (*_SYMBOLIC, torch.dtype, torch.device))
        else type(value).__name__
    )


def value_of(node: fx.Node, values: Values) -> Any:
    if node in values:
        return values[node]
    return next((node.meta[key] for key in _private.VALUE_KEYS if key in node.meta), UNKNOWN)


def hints_in(operands: Sequence[Operand]) -> list[str]:
    """The value of each symbolic size of the operands, such as `s0 = 30`."""
    sizes = [
        size for x in operands for size in (x.value.shape if is_tensor(x.value) else [x.value])
    ]
    hints = {str(size): _private.hint_of(size) for size in sizes if isinstance(size, torch.SymInt)}
    return [
        f"{name} = {hint}" for name, hint in hints.items() if name != str(hint) and hint is not None
    ]


def name_of(target: Any) -> str:
    if isinstance(target, str) or hasattr(target, "overloadpacket"):
        return str(getattr(target, "overloadpacket", target))
    return getattr(target, "__name__", type(target).__name__)


def operator_of(node: fx.Node) -> str:
    if node.op == "call_module" and node.graph.owning_module is not None:
        with contextlib.suppress(AttributeError):
            return type(node.graph.owning_module.get_submodule(node.target)).__name__
    return name_of(node.target) if node.op.startswith("call_") else str(node.op)


def operands_of(
    arguments: Sequence[Any], named: Mapping[str, Any], resolve: Callable[[Any], Operand | None]
) -> list[Operand]:
    """`resolve` knows the nodes or tensors among the arguments. A list of those is spread out."""
    operands = []
    for key, value in [*(("", each) for each in arguments), *named.items()]:
        items = value if isinstance(value, list | tuple) else [value]
        resolved = [resolve(item) for item in items]
        if any(
            each is not None and (each.value is UNKNOWN or is_tensor(each.value))
            for each in resolved
        ):
            operands += [
                each or Operand(key, item) for each, item in zip(resolved, items, strict=True)
            ]
        elif items is value:
            operands.append(
                Operand(
                    key,
                    [each.value if each else x for each, x in zip(resolved, items, strict=True)],
                )
            )
        elif value is not None or not key:
            operands.append(resolved[0] or Operand(key, value))
    return operands


def operands_of_node(node: fx.Node, values: Values) -> list[Operand]:
    def resolve(item: Any) -> Operand | None:
        return (
            Operand(_private.short_name(item), value_of(item, values), item)
            if isinstance(item, fx.Node)
            else None
        )

    return operands_of(node.args, node.kwargs, resolve)


def describe_call(name: str, operator: str, operands: Sequence[Operand]) -> irtrace.Description:
    names, types = [x.name for x in operands], [type_of(x.value) for x in operands]
    return irtrace.Description(name, operator, names, types)


def spell_call(operator: str, operands: Sequence[Operand]) -> str:
    shown = [": ".join(filter(None, [x.name, type_of(x.value)])) for x in operands[:_MAX_ITEMS]]
    return f"{operator}({', '.join(shown + ['...'] * (len(operands) > _MAX_ITEMS))})"


def describe_graph(name: str, graph: fx.Graph, values: Values) -> irtrace.Description:
    inputs = [
        Operand(_private.short_name(x), value_of(x, values))
        for x in graph.nodes
        if x.op == "placeholder"
    ]
    return describe_call(name, "", inputs)


def lines_of(graph: fx.Graph, values: Values) -> Iterator[irtrace.Line]:
    """The graph as `print(graph)` has it, with each node's type after its name."""
    yield irtrace.Line("graph():")
    for node in graph.nodes:
        text = node.format_node()
        if node.op != "output" and (kind := type_of(value_of(node, values))):
            text = text.replace(" : ", f" : {kind} ", 1)
        info = irtrace.DebugInfo() if node.op in ("placeholder", "output") else debug_info(node)
        yield irtrace.Line("    " + text, info, node)


class LiveHost(irtrace.Host):
    """Describes a graph that is being built or run, and its nodes."""

    def __init__(
        self, name: str, graph: Callable[[], fx.Graph], values: Callable[[], Values]
    ) -> None:
        self._name, self._graph, self._values = name, graph, values

    def describe(self, subject: Any) -> irtrace.Description:
        if not isinstance(subject, fx.Node):
            return describe_graph(self._name, self._graph(), self._values())
        operands = operands_of_node(subject, self._values())
        return describe_call(subject.name, operator_of(subject), operands)

    def listing(self, graph: Any) -> Iterator[irtrace.Line]:
        return lines_of(self._graph(), self._values())
