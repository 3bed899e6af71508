"""Times `irtrace shapes`, as a whole process, beside onnxruntime's symbolic inference alone.

    "$(third_party/environments/install registries)/bin/python" tools/bench/compare_shapes.py DIR

DIR holds .onnx files. A model that the peer cannot infer is named and left out.
"""

import argparse
import contextlib
import logging
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import onnx
from onnxruntime.tools.symbolic_shape_infer import SymbolicShapeInference

ROUNDS = 5
TARGET = 5


def milliseconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return (time.perf_counter() - start) * 1000


def best_times(irtrace: Path, path: Path) -> tuple[float, float]:
    model = onnx.load(path, load_external_data=False)
    ours = partial(subprocess.run, [irtrace, "shapes", path], capture_output=True, check=False)
    peer = partial(SymbolicShapeInference.infer_shapes, model, auto_merge=True)
    rounds = [(milliseconds(ours), milliseconds(peer)) for _ in range(ROUNDS)]
    return min(each for each, _ in rounds), min(each for _, each in rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", type=Path)
    parser.add_argument("--irtrace", type=Path, default=Path("bazel-bin/tools/irtrace"))
    arguments = parser.parse_args()
    logging.disable()
    rows = []
    irtrace = arguments.irtrace.resolve()
    for path in sorted(arguments.models.resolve().glob("*.onnx")):
        try:
            # Where the peer fails, it saves the model in the working directory.
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                rows.append(best_times(irtrace, path))
        except Exception as error:  # The peer raises the base class itself.
            print(f"{path.stem:28} the peer fails: {type(error).__name__}")
        else:
            print(f"{path.stem:28} {rows[-1][0]:7.1f} ms {rows[-1][1]:7.1f} ms")
    ours, peer = (geometric_mean(column) for column in zip(*rows, strict=True))
    verdict = "met" if peer / ours >= TARGET else "missed"
    print(f"geometric mean of {len(rows)}: {ours:.1f} ms, {peer:.1f} ms, {peer / ours:.2f}x")
    print(f"target {TARGET}x: {verdict}")


if __name__ == "__main__":
    main()
