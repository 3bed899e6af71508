"""The `irtrace` command. It lies outside the package, whose import takes longer than a check."""

import os
import sys

PREFIX = os.path.join(os.path.dirname(__file__), "irtrace", "_prefix")
EXECUTABLE = os.path.join(PREFIX, "bin", "irtrace")


def main() -> None:
    os.execv(EXECUTABLE, ["irtrace", *sys.argv[1:]])
