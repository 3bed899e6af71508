"""Analyses ONNX models. The command does the work, since libonnx cannot lie beside `onnx`."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from _irtrace_command import EXECUTABLE
from irtrace import _native
from irtrace._report import DiagnosticError, Report
from irtrace._rules import Level


@runtime_checkable
class _ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


@runtime_checkable
class _OnnxProgram(Protocol):
    def save(self, destination: Any) -> None: ...


StrPath = str | os.PathLike[str]
Model = StrPath | bytes | _ModelProto | _OnnxProgram
Dims = Mapping[str, int | range]
Dim = int | str | None
InputShapes = Mapping[str, Sequence[Dim]]


class ModelError(ValueError):
    """A model cannot be read, or an argument does not fit it."""


@dataclass(frozen=True)
class CheckResult:
    """It is true if the model has no error. `str()` gives all its messages."""

    reports: list[Report]
    outputs: dict[str, str]
    """The type of each output, such as "f32[1,N,?]"."""
    nodes: int
    unchecked: dict[str, int]
    """How many of the nodes were not checked, by the reason."""

    @property
    def errors(self) -> list[Report]:
        return [report for report in self.reports if report.level == Level.ERROR]

    @property
    def warnings(self) -> list[Report]:
        return [report for report in self.reports if report.level == Level.WARNING]

    @property
    def ok(self) -> bool:
        return not self.errors

    def raise_on_error(self) -> None:
        """Raises a `DiagnosticError` with the first error, if there is one."""
        if self.errors:
            raise DiagnosticError(self.errors[0])

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        parts = [str(report) for report in self.reports if report.level != Level.NONE]
        if self.ok:
            checked = self.nodes - sum(self.unchecked.values())
            parts.append(f"no errors in {checked} of {self.nodes} nodes")
        return "\n\n".join(parts)


@dataclass(frozen=True)
class Requirement:
    condition: str
    """A Python expression over the model's symbols, with `min` and `max`."""
    node: str | None = None
    file: str | None = None
    line: int | None = None
    module: str | None = None
    branch: str | None = None
    """The branch that the node lies in, outside of which the condition need not hold."""
    broadcast: str | None = None
    """The case that holds only because a size of 1 broadcasts."""


@dataclass(frozen=True)
class Shapes:
    """A model's contract. A dim is a size, an expression or None, and an unknown rank is None."""

    inputs: dict[str, list[Dim] | None]
    outputs: dict[str, list[Dim] | None]
    requires: list[Requirement]
    """The model runs where all of these hold."""
    frozen: dict[str, int]
    """The symbols that run at only one size."""
    undecided: list[str]


def check(
    model: Model,
    *,
    dims: Dims | None = None,
    input_shapes: InputShapes | None = None,
    inputs: Mapping[str, str] | None = None,
    runtime: str | None = None,
    levels: Mapping[str, Level | str] | None = None,
    warnings_as_errors: bool = False,
    lines_from: StrPath | None = None,
    path_map: Mapping[StrPath, StrPath] | None = None,
    sarif: StrPath | None = None,
    dump: bool | StrPath = True,
) -> CheckResult:
    """Finds the faults of a model without running it, as `irtrace check` does.

    Args:
        model: A path, the bytes of a file, a `ModelProto` or torch's `ONNXProgram`.
        dims: Sizes of symbols. With a `range`, every size in it must run.
        input_shapes: The dims of inputs.
        inputs: The types of inputs in the IR's syntax, such as "bool[1]{0}".
        runtime: "onnxruntime" also asks whether it has a kernel for each node.
        levels: Levels by rule.
        lines_from: The model as it was before an optimiser stripped its Python lines.
        path_map: Where source files lie now, by the folder that they were in.
        dump: Whether an error leaves a dump, or the folder to leave it under.

    Raises:
        ModelError: The model cannot be read, or an argument does not fit it.
    """
    options = [
        *_size_options(dims, input_shapes, inputs),
        *_source_options(lines_from, path_map),
        *_pairs("--level", {rule: str(level) for rule, level in (levels or {}).items()}),
    ]
    if runtime is not None:
        options.append(f"--runtime={runtime}")
    if warnings_as_errors:
        options.append("--warnings-as-errors")
    if sarif is not None:
        options.append(f"--sarif={os.path.abspath(sarif)}")
    if dump is not True:
        options.append("--no-dump" if dump is False else f"--dump-dir={os.path.abspath(dump)}")
    (result,) = _run("check", model, options)["models"]
    unchecked = {reason: count for reason, count in result["unchecked"].items() if count}
    return CheckResult(_reports(result), result["outputs"], result["nodes"], unchecked)


def shapes(
    model: Model,
    *,
    dims: Dims | None = None,
    input_shapes: InputShapes | None = None,
    inputs: Mapping[str, str] | None = None,
    lines_from: StrPath | None = None,
    path_map: Mapping[StrPath, StrPath] | None = None,
) -> Shapes:
    """The sizes at which a model runs, and its outputs' shapes, as `irtrace shapes` gives them.

    The arguments are those of `check`. A model that has an error whatever its sizes raises a
    `ModelError` with the message.
    """
    options = [*_size_options(dims, input_shapes, inputs), *_source_options(lines_from, path_map)]
    contract = _run("shapes", model, options, errors_are_data=False)
    known = Requirement.__dataclass_fields__
    requires = [
        Requirement(**{key: value for key, value in each.items() if key in known})
        for each in contract["requires"]
    ]
    frozen, undecided = contract.get("frozen", {}), contract.get("undecided", [])
    return Shapes(contract["inputs"], contract["outputs"], requires, frozen, undecided)


def _pairs(option: str, values: Mapping[str, str]) -> Iterable[str]:
    return [f"{option}={name}={value}" for name, value in values.items()]


def _source_options(
    lines_from: StrPath | None, path_map: Mapping[StrPath, StrPath] | None
) -> list[str]:
    folders = {os.fspath(old): os.fspath(new) for old, new in (path_map or {}).items()}
    original = [] if lines_from is None else [f"--lines-from={os.fspath(lines_from)}"]
    return [*original, *_pairs("--path-map", folders)]


def _size_options(
    dims: Dims | None, input_shapes: InputShapes | None, inputs: Mapping[str, str] | None
) -> list[str]:
    sizes = {}
    for name, size in (dims or {}).items():
        if not isinstance(size, range):
            sizes[name] = str(size)
        elif size:
            sizes[name] = f"{min(size[0], size[-1])}..{max(size[0], size[-1])}:{abs(size.step)}"
        else:
            raise ModelError(f"the sizes of {name!r} are {size}, which is empty")
    shown = {
        name: ",".join("?" if dim is None else str(dim) for dim in shape)
        for name, shape in (input_shapes or {}).items()
    }
    return [
        *_pairs("--dim", sizes),
        *_pairs("--input-shape", shown),
        *_pairs("--input", inputs or {}),
    ]


@contextmanager
def saved(program: _OnnxProgram) -> Iterator[str]:
    """Gives the path of a temporary copy, since its weights may exceed what a protobuf can hold."""
    with tempfile.TemporaryDirectory(prefix="irtrace-") as folder:
        program.save(path := os.path.join(folder, "model.onnx"))
        yield path


@contextmanager
def _as_argument(model: Model) -> Iterator[tuple[str, bytes]]:
    """Gives the command's argument for a model, and its standard input."""
    if isinstance(model, str | os.PathLike):
        path = os.fspath(model)
        if os.path.isdir(path):
            raise ModelError(f"{path} is a folder, and not one model")
        yield os.path.join(".", path) if path.startswith("-") else path, b""
    elif isinstance(model, bytes | bytearray | memoryview):
        yield "-", bytes(model)
    elif isinstance(model, _ModelProto):
        yield "-", model.SerializeToString()
    elif isinstance(model, _OnnxProgram):
        with saved(model) as path:
            yield path, b""
    else:
        raise TypeError(
            f"expected a path, bytes, ModelProto or ONNXProgram, but got {type(model).__name__}"
        )


def _run(verb: str, model: Model, options: list[str], errors_are_data: bool = True) -> Any:
    with _as_argument(model) as (argument, data):
        command = [EXECUTABLE, verb, argument, "--json", *options]
        done = subprocess.run(command, input=data, capture_output=True)
    if done.returncode == 0 or (done.returncode == 1 and errors_are_data):
        return json.loads(done.stdout)
    said = done.stderr.decode(errors="replace").strip()
    if done.returncode in (1, 2):
        raise ModelError(said)
    raise RuntimeError(f"irtrace {verb} ended with status {done.returncode}\n{said}")


def _reports(result: dict[str, Any]) -> list[Report]:
    listing = result["dump"] and Path(result["dump"])
    stored: list[_native.Report | None] = [None] * len(result["results"])
    if listing and listing.with_suffix(".pb").exists():
        stored = list(_native.parse_reports(listing.with_suffix(".pb").read_bytes()))
    reports = []
    for each, whole in zip(result["results"], stored, strict=True):
        level = Level.of(each["level"])
        dump = str(listing.parent) if listing and level == Level.ERROR else None
        text = each["text"] + (f"  full report: {listing}" if dump else "")
        keys = ("rule", "rule_name", "message", "node", "op", "module", "file", "line", "function")
        fields = {key: each[key] for key in keys}
        reports.append(Report(level=level, dump=dump, _text=text, _stored=whole, **fields))
    return reports
