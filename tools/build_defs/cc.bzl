"""C++ targets that set their own language standard, so that a host may keep another."""

load("@rules_cc//cc:defs.bzl", "cc_binary", "cc_library", "cc_test")

# A target's own flags follow the host's --cxxopt, so this one wins.
_COPTS = ["-std=c++20"]

def irtrace_library(name, copts = [], **kwargs):
    """A cc_library whose headers are included as irtrace/<package>/<file>."""
    cc_library(name = name, copts = _COPTS + copts, include_prefix = "irtrace/" + native.package_name(), **kwargs)

def irtrace_binary(name, copts = [], **kwargs):
    """A program that a host may build too."""
    cc_binary(name = name, copts = _COPTS + copts, **kwargs)

def irtrace_test(name, copts = [], deps = [], size = "small", **kwargs):
    """A Catch2 test."""
    cc_test(name = name, copts = _COPTS + copts, deps = deps + ["@catch2//:catch2_main"], size = size, **kwargs)
