"""Finds the C++ library and the command that the package carries."""

from pathlib import Path


def prefix() -> Path:
    """The folder with the C++ headers, libraries, and CMake and pkg-config files."""
    return Path(__file__).with_name("_prefix")


def executable() -> Path:
    return prefix() / "bin" / "irtrace"
