"""Runs a script within `irtrace.torch.trace()`, and prints our message for a failure of PyTorch."""

import argparse
import logging
import os
import runpy
import sys

import irtrace
from irtrace.torch import _private, trace


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m irtrace.torch", description=__doc__)
    parser.add_argument("--check", action="store_true", help="check each model exported to ONNX")
    parser.add_argument("--traceback", action="store_true", help="print Python's traceback too")
    parser.add_argument("--no-dump", action="store_true", help="leave no dump")
    parser.add_argument("script")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args()
    if not os.path.exists(options.script):
        parser.error(f"there is no file {options.script}")

    sys.argv = [options.script, *options.arguments]
    sys.path[: 0 if sys.flags.safe_path else 1] = [
        os.path.dirname(os.path.realpath(options.script))
    ]
    if not options.traceback:
        # It logs the traceback of an operator's failure before it raises that.
        logging.getLogger(_private.FAKE_TENSOR_LOGGER).addFilter(lambda record: not record.exc_info)
    try:
        with trace(check=options.check, dump=not options.no_dump):
            runpy.run_path(os.path.abspath(options.script), run_name="__main__")
    except Exception as error:
        report = irtrace.report_of(error)
        if report is None or options.traceback:
            raise
        sys.exit(str(report))


if __name__ == "__main__":
    main()
