"""What `irtrace.torch.trace()` adds to tracing resnet50. Exits 1 if a target is missed.

A time is the least CPU time of interleaved rounds, and includes entering and leaving the block.
PyTorch's time changes by a third with the depth of the stack that it is called from, so the rounds
go through five depths, and each side is taken at its best.
"""

import contextlib
import gc
import sys
import time
from collections.abc import Callable

import torch
import torchvision
from torch.fx.experimental.proxy_tensor import make_fx

import irtrace.torch

Around = Callable[[], contextlib.AbstractContextManager[object]]


def seconds(work: Callable[[], object], around: Around, depth: int) -> float:
    if depth > 0:
        return seconds(work, around, depth - 1)
    gc.collect()
    start = time.thread_time()
    with around():
        work()
    return time.thread_time() - start


def main() -> int:
    model, image = torchvision.models.resnet50().eval(), torch.zeros(1, 3, 224, 224)
    fake = {"tracing_mode": "fake", "_allow_non_fake_inputs": True}
    # The work, the rounds and the most that may be added.
    routes: dict[str, tuple[Callable[[], object], int, float]] = {
        "export": (lambda: torch.export.export(model, (image,)), 30, 0.05),
        "make_fx": (lambda: make_fx(model, **fake)(image), 30, 0.05),
        "symbolic_trace": (lambda: torch.fx.symbolic_trace(model), 100, 0.15),
    }
    arounds: list[Around] = [contextlib.nullcontext, irtrace.torch.trace]
    missed = False
    print(f"PyTorch {torch.__version__}, Python {sys.version.split()[0]}")
    print("| Tracer | Alone | Within `trace()` | Added | Target |\n|---|--:|--:|--:|--:|")
    for name, (work, rounds, limit) in routes.items():
        work()
        # Otherwise each collection between the rounds goes through all of PyTorch.
        gc.collect()
        gc.freeze()
        times = [[seconds(work, x, i % 5 * 24) for x in arounds] for i in range(rounds)]
        alone, within = (min(each) for each in zip(*times, strict=True))
        added = within / alone - 1
        missed |= added > limit
        cells = [f"`{name}`", f"{alone * 1e3:.1f} ms", f"{within * 1e3:.1f} ms", f"{added:.1%}"]
        print(f"| {' | '.join(cells)} | {limit:.0%} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
