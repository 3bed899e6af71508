"""The `irtrace` command, as `python -m irtrace`."""

import os
import signal
import sys
from typing import NoReturn

from irtrace._command import executable


def main() -> NoReturn:
    # Python ignores these, and the command would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(executable(), ["irtrace", *sys.argv[1:]])


if __name__ == "__main__":
    main()
