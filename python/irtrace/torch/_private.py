"""All that is used of PyTorch beyond its documented interface."""

import contextlib
import functools
import importlib
import os
import re
import traceback
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any, NamedTuple

import torch
from torch import fx

FAKE_TENSOR_LOGGER = "torch._subclasses.fake_tensor"

TORCH = os.path.dirname(torch.__file__) + os.sep
# What traces or compiles a model. The model's own stack begins within the outermost of these.
ENTRIES = tuple(
    TORCH + folder + os.sep
    for folder in ("fx", "export", "onnx", "_export", "_dynamo", "_functorch", "_inductor")
)
_EAGER = frozenset(
    f"{TORCH}_functorch{os.sep}{name}.py"
    for name in ("apis", "vmap", "eager_transforms", "functional_call", "utils")
)
# What catches a failure to trace, and tries another way.
RETRYING = tuple(TORCH + path for path in ("onnx/", "_inductor/", "_higher_order_ops/"))
# The packages whose modules only wrap the user's.
WRAPPERS = ("torch._", "torch.export", "torch.onnx", "torch.fx")
GENERATED_FILE = "<eval_with_key>"

# Among a module's attributes: its children themselves, also where export has put proxies for them.
CHILDREN = "_modules"

# Where a node's value is recorded, by export, by Dynamo and by ShapeProp.
VALUE_KEYS = ("val", "example_value", "tensor_meta")

_PATHS = {
    "export": "torch.export._trace:_export",
    "onnx_program": "torch.onnx:ONNXProgram.__init__",
    "compile": "torch._dynamo.convert_frame:CatchErrorsWrapper.__call__",
    "translate": "torch._dynamo.symbolic_convert:InstructionTranslatorBase.run",
    "dynamo_create_node": "torch._dynamo.output_graph:SubgraphTracer.create_node",
    "dynamo_evaluate": "torch._dynamo.utils:run_node",
    "dynamo_restart": "torch._dynamo.exc:RestartAnalysis",
    "dynamo_raised": "torch._dynamo.exc:ObservedException",
    "dynamo_error": "torch._dynamo.exc:TorchDynamoException",
    "lazy_variable": "torch._dynamo.variables.lazy:LazyVariableTracker",
    "cell_variable": "torch._dynamo.variables:CellVariable",
    "skip_code": "torch._dynamo.eval_frame:skip_code",
    "swap_dynamo": "torch._C._dynamo.eval_frame:set_eval_frame",
    "proxy_call": "torch.fx.experimental.proxy_tensor:proxy_call",
    "proxy_slot": "torch.fx.experimental.proxy_tensor:get_proxy_slot",
    "backward": "torch.autograd.graph:_engine_run_backward",
    "autograd_node": "torch._C:_current_autograd_node",
    "next_autograd_number": "torch.autograd:_get_sequence_nr",
}


class Name(NamedTuple):
    owner: Any
    attribute: str
    value: Any


class Missing(Exception):
    """This PyTorch lacks a name."""


names: dict[str, Name] = {}


def look_up() -> None:
    """Fills `names`, or raises `Missing`."""
    if len(names) == len(_PATHS) and all(hasattr(x.owner, x.attribute) for x in names.values()):
        return
    for key, path in _PATHS.items():
        module, _, dotted = path.partition(":")
        *outer, attribute = dotted.split(".")
        try:
            owner = functools.reduce(getattr, outer, importlib.import_module(module))
            names[key] = Name(owner, attribute, getattr(owner, attribute))
        except (ImportError, AttributeError):
            raise Missing(f"it has no {module}.{dotted}") from None


def get(key: str) -> Any:
    return names[key].value


def code_of(key: str) -> CodeType:
    function = get(key)
    while hasattr(function, "__wrapped__"):
        function = function.__wrapped__
    code: CodeType = function.__code__
    return code


@functools.cache
def never_compile(function: Callable[..., Any]) -> None:
    """Keeps Dynamo from compiling this function's own frame, but not those that it calls."""
    get("skip_code")(function.__code__)


def autograd_number_being_run() -> int | None:
    """The number of the autograd node whose backward is running."""
    node = get("autograd_node")()
    return None if node is None else int(node._sequence_nr())


def hint_of(size: Any) -> int | None:
    """The value that a symbolic size has in this trace. Asking adds no guard."""
    hint = size.node.hint
    return hint if isinstance(hint, int) else None


def node_of_tensor(tensor: Any, tracer: fx.Tracer) -> fx.Node | None:
    if not hasattr(tracer, "tensor_tracker"):
        return None
    slot = get("proxy_slot")(tensor, tracer, None)
    return None if slot is None else slot.proxy.node


def only_runs(frame: FrameType) -> bool:
    """Whether this is a part of an entry that eager code passes through, as under `vmap`."""
    code = frame.f_code
    return code.co_filename in _EAGER or code.co_qualname.startswith("DisableContext.")


def calls_module(frame: FrameType) -> bool:
    """Whether it runs the hooks and the `forward` of its `self`."""
    return frame.f_code.co_qualname == "Module._call_impl"


def checks_inputs(node: fx.Node | None) -> bool:
    """Whether it is the node by which an exported program refuses inputs of other sizes."""
    return node is not None and node.target == "_guards_fn"


def node_being_run(frame: FrameType) -> fx.Node | None:
    """The node whose operator a frame of make_fx is running, if it is such a frame."""
    if frame.f_code is not code_of("proxy_call"):
        return None
    return getattr(frame.f_locals.get("proxy_out"), "node", None)


def node_being_converted(frame: FrameType) -> fx.Node | None:
    """The node that a frame of the ONNX exporter is converting, if it is such a frame."""
    if frame.f_code.co_name != "_translate_fx_graph":
        return None
    node = frame.f_locals.get("node")
    return node if isinstance(node, fx.Node) else None


def short_name(node: fx.Node) -> str:
    """Dynamo names an input after the whole expression that reaches it."""
    if node.op not in ("placeholder", "get_attr"):
        return str(node.name)
    return re.sub(
        r"^\w*_(?:parameters|buffers|export_root)_(\w+?)_?$|^l_(\w+)_$", r"\1\2", node.name
    )


def tells_of_failed_node(error: BaseException) -> bool:
    return "Dynamo failed to run FX node" in str(error)


def backend_error(error: BaseException) -> BaseException | None:
    """The exception of a backend of torch.compile, if `error` stands for one."""
    return getattr(error, "inner_exception", None)


def wrapped_error(error: BaseException) -> BaseException | None:
    """The exception that one of PyTorch's stands for, also where Dynamo hides it."""
    inner = backend_error(error) or error.__cause__
    if inner is None and isinstance(error, get("dynamo_error")) and error.__suppress_context__:
        inner = error.__context__
    return inner if isinstance(inner, BaseException) else None


class SimulatedCall(NamedTuple):
    """A frame of the user's program that Dynamo is translating, and which is not running."""

    place: traceback.FrameSummary
    receiver: object


def translator_of(frame: FrameType) -> Any:
    """Takes a frame of Dynamo's `create_node`."""
    return frame.f_locals["self"].output_graph.current_tx


def translator_for(output_graph: Any) -> Any:
    """Takes the first argument of Dynamo's `run_node`."""
    return getattr(output_graph, "current_tx", None)


def caller_of(translator: Any) -> Any:
    return getattr(translator, "parent", None)


def simulated_calls(translator: Any) -> list[SimulatedCall]:
    """Outermost first."""
    calls = []
    while translator is not None:
        code, at = translator.f_code, translator.current_instruction.positions
        place = traceback.FrameSummary(
            code.co_filename, translator.lineno, code.co_name, lookup_line=False
        )
        if at is not None and at.lineno is not None:
            place.lineno, place.end_lineno, place.colno, place.end_colno = at
        calls.append(SimulatedCall(place, _local(translator, "self")[0]))
        translator = caller_of(translator)
    return calls[::-1]


def as_written(places: list[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    """Leaves out PyTorch's own frames, and joins the parts of a function around a graph break."""
    kept: list[traceback.FrameSummary] = []
    for place in places:
        if resumed := re.fullmatch(r"torch_dynamo_resume_in_(.*?)(_at_\d+)+", place.name):
            place.name = resumed[1]
            if kept and (kept[-1].filename, kept[-1].name) == (place.filename, place.name):
                kept.pop()
        if not place.filename.startswith(TORCH):
            kept.append(place)
    return kept


def _local(translator: Any, name: str) -> tuple[object, Any]:
    """A local's value if it is a module, and its node if it is a tensor."""
    # Using a variable in the ordinary way would make Dynamo guard on it.
    variable = translator.symbolic_locals.get(name)
    if type(variable) is get("cell_variable"):
        changes = translator.output.side_effects.store_attr_mutations.get(variable, {})
        variable = changes.get("cell_contents", variable.pre_existing_contents)
    if issubclass(type(variable), get("lazy_variable")):
        if not variable.is_realized():
            return variable.peek_value(), None
        variable = variable.unwrap()
    fields = getattr(variable, "__dict__", {})
    return fields.get("value"), getattr(fields.get("proxy"), "node", None)


def simulated_arguments(translator: Any) -> dict[str, fx.Node]:
    """The tensors among the parameters of the function that is being translated."""
    code = translator.f_code
    found = {name: _local(translator, name)[1] for name in code.co_varnames[: code.co_argcount]}
    return {name: node for name, node in found.items() if node is not None}


def simulated_exception(translator: Any, error: BaseException) -> str:
    """What the program itself has raised, if `error` only stands for that, or else nothing."""
    # The outermost function turns it into a graph break.
    if not any(isinstance(x, get("dynamo_raised")) for x in (error, error.__cause__)):
        return ""
    raised: Any = getattr(translator.exn_vt_stack, "_current_exception", None)
    if not hasattr(raised, "exc_type"):
        return ""
    # Dynamo's own exceptions have plain strings among their variables.
    texts = [
        x if isinstance(x, str) else str(x.as_python_constant())
        for x in raised.args
        if isinstance(x, str) or x.is_python_constant()
    ]
    return ": ".join([raised.exc_type.__name__, *texts[:1]])


def called_module(translator: Any, node: fx.Node) -> object:
    """The module of a `call_module` node of Dynamo's."""
    return translator.output.nn_modules.get(node.target)


def open_graphs(translator: Any) -> list[fx.Graph]:
    """The graphs that Dynamo is building, outermost first."""
    return [tracer.graph for tracer in translator.output.tracers]


# Importing Dynamo changes PyTorch for good, so that is done here and not within a block.
with contextlib.suppress(Missing):
    look_up()
