"""stamp() beside the stack captures of PyTorch and JAX. Exits 1 if a target is missed.

Each capture runs at the same 100,000 places. With distinct stacks, five nested functions have ten
call sites each; with repeated ones, a loop has ten sites. A time is the least CPU time of
interleaved rounds, less that of the same calls with no capture. Free heap goes back to the system
before each run, so that all pay for fresh pages.
"""

import ctypes
import gc
import os
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import irtrace

NODES = 100_000
ROUNDS = 9
MIN_SPEEDUP = 2
MAX_BYTES = {"distinct": 64, "repeated": 24}
HANDLE_BYTES = 4

Capture = Callable[[], object]


def workload(folder: str, stacks: str, depth: int) -> Callable[[Capture, list[object]], None]:
    """A function that makes NODES captures, each under `depth` frames of its own file."""
    branching = 5 if stacks == "distinct" else 2
    lines = []
    for level in range(depth):
        lines.append(f"def f{level}(capture, out):")
        call = f"    f{level + 1}(capture, out)"
        if level == depth - 1:
            lines += ["    out.append(capture())"] * 10
        elif level < depth - branching:
            lines.append(call)
        elif stacks == "distinct":
            lines += [call] * 10
        else:
            lines += [f"    for _ in range({NODES // 10}):", "    " + call]
    path = Path(folder, f"{stacks}_{depth}.py")
    path.write_text("\n".join(lines) + "\n")
    names: dict[str, Any] = {}
    exec(compile(path.read_text(), path, "exec"), names)
    first: Callable[[Capture, list[object]], None] = names["f0"]
    return first


def seconds(run: Callable[[Capture, list[object]], None], capture: Capture) -> float:
    out: list[object] = []
    ctypes.CDLL(None).malloc_trim(0)
    with irtrace.TraceManager():
        start = time.thread_time()
        run(capture, out)
        elapsed = time.thread_time() - start
    assert len(out) == NODES
    return elapsed


def main() -> int:
    os.environ["JAX_PLATFORMS"] = "cpu"
    from jaxlib.xla_client import Traceback
    from torch._C._profiler import gather_traceback

    captures: dict[str, Capture] = {
        "nothing": gc.isenabled,
        "irtrace": irtrace.stamp,
        "torch": partial(gather_traceback, True, False, False),
        "JAX": Traceback.get_traceback,
    }
    missed = False
    gc.disable()
    print(f"Python {sys.version.split()[0]}")
    print(
        "| Stacks | Depth | stamp() | torch | JAX | Speed-up | Bytes a node |\n" + "|---" * 7 + "|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for stacks, limit in MAX_BYTES.items():
            for depth in (10, 30, 100):
                run = workload(folder, stacks, depth)
                rounds = [[seconds(run, each) for each in captures.values()] for _ in range(ROUNDS)]
                nothing, *least = (min(times) for times in zip(*rounds, strict=True))
                ours, torch, jax = ((each - nothing) / NODES * 1e9 for each in least)
                with irtrace.TraceManager() as traces:
                    run(irtrace.stamp, [])
                size = traces.bytes_reserved / NODES + HANDLE_BYTES
                speedup = min(torch, jax) / ours
                missed |= size > limit or (depth >= 30 and speedup < MIN_SPEEDUP)
                print(
                    f"| {stacks} | {depth} | {ours:.0f} ns | {torch:.0f} ns | {jax:.0f} ns "
                    f"| {speedup:.1f}x | {size:.1f} |"
                )
    print(f"As a Python object, a DebugInfo takes {sys.getsizeof(irtrace.DebugInfo())} bytes.")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
