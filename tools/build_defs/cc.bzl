"""C++ targets whose headers are included as irtrace/<package>/<file>."""

load("@rules_cc//cc:defs.bzl", "cc_library", "cc_test")

def irtrace_library(name, **kwargs):
    """A cc_library whose headers are included as irtrace/<package>/<file>."""
    cc_library(name = name, include_prefix = "irtrace/" + native.package_name(), **kwargs)

def irtrace_test(name, deps = [], size = "small", **kwargs):
    """A Catch2 test."""
    cc_test(name = name, deps = deps + ["@catch2//:catch2_main"], size = size, **kwargs)
