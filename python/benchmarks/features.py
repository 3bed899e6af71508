"""The cost of each feature through Python, for few items and for many. Exits 1 if one grows.

A time is the least CPU time of three rounds, with that of any child process, over the items.
"""

import contextlib
import resource
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import irtrace

SIZES = (500, 5_000)
ROUNDS = 3
# An item may cost this much more among many than among few.
MAX_GROWTH = 2

RULES = irtrace.RuleSet(
    [
        {"id": "BEN001", "name": "odd", "message": "{name} is odd", "level": "warning"},
        {"id": "BEN002", "name": "wrong", "message": "{name} is wrong"},
    ]
)

# Prepares for a number of items, and gives the work on one.
Feature = Callable[[irtrace.TraceManager, int], Callable[[int], object]]


def nested(depth: int) -> irtrace.DebugInfo:
    return nested(depth - 1) if depth else irtrace.stamp()


def entering(scope: Callable[[irtrace.DebugInfo], irtrace.Scope]) -> Feature:
    def prepare(traces: irtrace.TraceManager, size: int) -> Callable[[int], object]:
        info = nested(5)

        def enter(_: int) -> None:
            with scope(info):
                irtrace.stamp()

        return enter

    return prepare


def on_a_node(work: Callable[[irtrace.DebugInfo, int], object]) -> Feature:
    def prepare(traces: irtrace.TraceManager, size: int) -> Callable[[int], object]:
        info = nested(5)
        return lambda index: work(info, index)

    return prepare


def table_of(traces: irtrace.TraceManager, size: int) -> bytes:
    builder = irtrace.TableBuilder(traces)
    for index in range(size):
        builder.add(nested(index % 7), "add", f"add_{index}")
    return builder.to_bytes()


def write_table(traces: irtrace.TraceManager, size: int) -> Callable[[int], object]:
    return lambda index: index == 0 and table_of(traces, size)


def read_table(traces: irtrace.TraceManager, size: int) -> Callable[[int], object]:
    table = irtrace.DebugTable(table_of(traces, size))
    return lambda index: table.find(index + 1)


def fail(info: irtrace.DebugInfo, index: int) -> None:
    with contextlib.suppress(irtrace.DiagnosticError):
        irtrace.Diagnostic(RULES.wrong, index).at(info).fail()


def fail_in_trial(info: irtrace.DebugInfo, index: int) -> None:
    with irtrace.trial():
        fail(info, index)


@irtrace.diagnose_call(RULES.wrong, "the pass")
def decorated(info: irtrace.DebugInfo, index: int) -> int:
    return index


def analysing(verb: Callable[[bytes], object]) -> Feature:
    def prepare(traces: irtrace.TraceManager, size: int) -> Callable[[int], object]:
        nodes = "".join(f"  %v{i + 1} = Relu(%v{i})\n" for i in range(size))
        model = f"irtrace 1\ngraph @main(%v0: f32[n,4]) {{\n{nodes}  return %v{size}\n}}\n".encode()
        return lambda index: index == 0 and verb(model)

    return prepare


FEATURES: dict[str, Feature] = {
    "`derive`": on_a_node(lambda info, _: irtrace.derive(irtrace.kinds.COPY, info)),
    "`fuse`": on_a_node(lambda info, _: irtrace.fuse((info, info))),
    "`traces.stack`, 12 frames": on_a_node(lambda info, _: irtrace.TraceManager.stack(info)),
    "a stamp under `in_module`": entering(lambda _: irtrace.in_module("fc", "Linear")),
    "a stamp under `node_frame`": entering(lambda info: irtrace.node_frame("infer", info)),
    "a handle of a table, stamped and written": write_table,
    "`DebugTable.find`": read_table,
    "a warning, to a sink and to SARIF": on_a_node(
        lambda info, index: irtrace.Diagnostic(RULES.odd, index).at(info).emit()
    ),
    "an error, raised, dumped and in SARIF": on_a_node(fail),
    "an error within `trial`": on_a_node(fail_in_trial),
    "a call under `diagnose_call` that returns": on_a_node(decorated),
    "a node in `check`": analysing(irtrace.check),
    "a node in `shapes`": analysing(irtrace.shapes),
}


def cpu_seconds() -> float:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


@contextlib.contextmanager
def compilation() -> Iterator[None]:
    with (
        tempfile.TemporaryDirectory() as folder,
        irtrace.Context(sinks=[str], sarif=Path(folder, "log.sarif"), dump=folder),
    ):
        yield


def microseconds(feature: Feature, size: int) -> float:
    with irtrace.TraceManager() as traces:
        work = feature(traces, size)
        with compilation():
            start = cpu_seconds()
            for index in range(size):
                work(index)
        return (cpu_seconds() - start) / size * 1e6


def main() -> int:
    print(f"| One | Among {SIZES[0]:,} | Among {SIZES[1]:,} |\n|---|--:|--:|")
    grows = False
    for name, feature in FEATURES.items():
        few, many = (min(microseconds(feature, size) for _ in range(ROUNDS)) for size in SIZES)
        grows |= many > MAX_GROWTH * few
        print(f"| {name} | {few:.1f} us | {many:.1f} us |", flush=True)
    return int(grows)


if __name__ == "__main__":
    sys.exit(main())
