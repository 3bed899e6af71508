"""Finds the C++ library that the package carries."""

from pathlib import Path

from _irtrace_command import PREFIX


def prefix() -> Path:
    """The folder with the C++ headers, libraries, and CMake and pkg-config files."""
    return Path(PREFIX)
