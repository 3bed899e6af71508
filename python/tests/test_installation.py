"""The installed package in other processes: its command, its neighbours and the examples."""

import importlib.metadata
import importlib.util
import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import irtrace


def run(*command, **options):
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_the_command_has_the_version_of_the_package():
    (script,) = (
        f
        for f in importlib.metadata.files("irtrace")
        if f.parts[-2:] == ("bin", "irtrace") and "_prefix" not in f.parts
    )
    expected = f"irtrace {importlib.metadata.version('irtrace')}\n"
    assert run(script.locate(), "--version").stdout == expected
    imports = run(sys.executable, "-X", "importtime", script.locate(), "--version").stderr
    assert "_irtrace_command" in imports and "irtrace._native" not in imports
    assert run(sys.executable, "-m", "irtrace", "--version").stdout == expected
    assert run(sys.executable, "-m", "irtrace", "check").returncode == 2


def test_it_loads_only_what_it_carries_and_the_system_runtime():
    package = Path(irtrace.__file__).parent
    for binary in (irtrace._native.__file__, package / "_prefix/bin/irtrace"):
        loaded = [line.split() for line in run("ldd", binary, check=True).stdout.splitlines()]
        outside = {
            line[0].split(".")[0]
            for line in loaded
            if line[1] == "=>" and not Path(line[2]).resolve().is_relative_to(package.resolve())
        }
        assert outside <= {"libc", "libdl", "libm", "libpthread", "librt", "libgcc_s", "libstdc++"}


USE = """
import irtrace
with irtrace.Context(sinks=[]) as context:
    context.set_level("T.*", "error")
    irtrace.Diagnostic(irtrace.Rule("T", "t", "fine", "note")).emit()
assert context.reports[0].dump
"""
NEIGHBOURS = {
    "torch": "import torch; assert torch.ones(2).sum() == 2",
    "onnx": "import onnx; assert onnx.defs.get_schema('Add').since_version",
    "onnxruntime": "import onnxruntime; assert onnxruntime.get_available_providers()",
}


@pytest.mark.parametrize("first", [True, False], ids=["before", "after"])
def test_it_shares_a_process(first):
    others = [code for name, code in NEIGHBOURS.items() if importlib.util.find_spec(name)]
    if not others:
        pytest.skip("none of the neighbours is installed")
    done = run(sys.executable, "-c", "\n".join([USE, *others, USE] if first else [*others, USE]))
    assert done.returncode == 0, done.stderr


def test_it_runs_on_the_system_runtime():
    system = run("c++", "-print-file-name=libstdc++.so.6", check=True).stdout.strip()
    done = run(sys.executable, "-c", USE, env={**os.environ, "LD_PRELOAD": system})
    assert (done.returncode, done.stderr) == (0, "")


def test_the_frontend_example(checkout):
    done = run(sys.executable, "-B", "residual.py", cwd=checkout / "examples/python_frontend")
    assert done.returncode == 1
    message, _, listing = done.stderr.rstrip().rpartition("\n  full report: ")
    message = message.replace(f"{checkout}/examples/python_frontend/", "")
    assert message.startswith("error[MAT001")
    assert message in (checkout / "docs/python.md").read_text()
    assert "v3: [2, 8] = matmul(v0, v1)" in Path(listing).read_text()


def test_the_extension_example(checkout, tmp_path, monkeypatch, traces, here):
    monkeypatch.setenv("PKG_CONFIG_PATH", str(irtrace.prefix() / "lib/pkgconfig"))
    flags = run("pkg-config", "--cflags", "--libs", "irtrace", check=True).stdout.split()
    source = checkout / "examples/python_extension/vectors.cc"
    built = run(
        "c++",
        "-std=c++17",
        "-shared",
        "-fPIC",
        f"-I{sysconfig.get_path('include')}",
        source,
        "-o",
        tmp_path / "vectors.so",
        *flags,
    )
    assert built.returncode == 0, built.stderr
    monkeypatch.syspath_prepend(tmp_path)
    vectors = importlib.import_module("vectors")

    class Graphs(irtrace.Host):
        def describe(self, subject):
            return irtrace.Description(subject)

    shown = []
    with irtrace.Context(sinks=[shown.append]), irtrace.in_module("head"):
        first, line = vectors.vector(3), here()
        vectors.vector(4)
        with irtrace.graph_frame("compile", irtrace.stamp(), "main_graph", Graphs()):
            assert not vectors.verify()
    assert traces.stack(first)[0][:3] == (__file__, line, 23)
    (report,) = shown
    assert (report.rule, report.line, report.module) == ("VEC001", line + 1, "head")
    assert "main_graph" in Path(report.dump, "analyze_fail.sarif").read_text()
