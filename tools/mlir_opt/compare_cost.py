"""Measures what irtrace-mlir-opt adds to mlir-opt, and fails if that is over the limits.

python3 tools/mlir_opt/compare_cost.py OURS STOCK [RUNS]
"""

import filecmp
import os
import subprocess
import sys
import tempfile
from pathlib import Path

FUNCTIONS = 2000
OPERATIONS = 100
PIPELINES = {
    "infer shapes and simplify": "func.func(tosa-infer-shapes,canonicalize,cse),symbol-dce",
    "cse 20 times": f"func.func({','.join(['cse'] * 20)})",
}
MAX_TIME = 1.05
MAX_MEMORY = 1.15


def write_input(path: Path) -> None:
    known, unknown = "tensor<4x8xf32>", "tensor<?x?xf32>"
    with path.open("w") as out:
        for function in range(FUNCTIONS):
            out.write(f"func.func @f{function}(%x: {known}) -> {unknown} {{\n")
            out.write(f"  %0 = tosa.abs %x : ({known}) -> {unknown}\n")
            for i in range(1, OPERATIONS):
                name = ("add", "sub", "maximum")[i % 3]
                out.write(
                    f"  %{i} = tosa.{name} %{i - 1}, %x : ({unknown}, {known}) -> {unknown}\n"
                )
            out.write(f"  return %{OPERATIONS - 1} : {unknown}\n}}\n")


def measure(command: list[str]) -> tuple[float, float]:
    """Returns the CPU time in seconds, and the peak resident memory in MB."""
    _, status, usage = os.wait4(subprocess.Popen(command).pid, 0)
    if status != 0:
        sys.exit(f"failed: {' '.join(command)}")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def compare(folder: Path, tools: list[str], pipeline: str, runs: int) -> list[tuple[float, float]]:
    """Returns the least of each cost for each tool. The tools take turns."""
    outputs = [folder / f"out{i}.mlir" for i in range(len(tools))]
    common = [str(folder / "big.mlir"), "-p", f"builtin.module({pipeline})", "-o"]
    rounds = [
        [measure([tool, *common, str(output)]) for tool, output in zip(tools, outputs, strict=True)]
        for _ in range(runs)
    ]
    if not filecmp.cmp(outputs[0], outputs[1], shallow=False):
        sys.exit(f"the tools give different results for {pipeline}")
    return [
        (min(time for time, _ in costs), min(memory for _, memory in costs))
        for costs in zip(*rounds, strict=True)
    ]


def main() -> int:
    if len(sys.argv) not in (3, 4):
        sys.exit(__doc__)
    runs = int(sys.argv[3]) if len(sys.argv) == 4 else 15
    within = True
    with tempfile.TemporaryDirectory() as folder:
        write_input(Path(folder) / "big.mlir")
        for name, pipeline in PIPELINES.items():
            ours, stock = compare(Path(folder), sys.argv[1:3], pipeline, runs)
            time, memory = ours[0] / stock[0], ours[1] / stock[1]
            print(
                f"{name}: mlir-opt {stock[0]:.2f} s, {stock[1]:.0f} MB;"
                f" ours {ours[0]:.2f} s, {ours[1]:.0f} MB; time {time:.3f}x, memory {memory:.3f}x"
            )
            within &= time <= MAX_TIME and memory <= MAX_MEMORY
    return 0 if within else 1


if __name__ == "__main__":
    sys.exit(main())
