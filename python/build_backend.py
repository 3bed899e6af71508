"""Builds the package for pip (PEP 517), with Bazel and nothing from a Python package index."""

import base64
import csv
import hashlib
import io
import os
import platform
import shutil
import subprocess
import sys
import sysconfig
import tarfile
import tempfile
import tomllib
import zipfile
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
NAME = f"{PROJECT['name']}-{PROJECT['version']}"

# A path in the wheel, its bytes, and whether it may be run.
Member = tuple[str, bytes, bool]


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    if (sys.implementation.name, sys.platform, platform.machine()) != (
        "cpython",
        "linux",
        "x86_64",
    ):
        sys.exit("irtrace: the package is built only for CPython on x86-64 Linux")
    name = f"{NAME}-{_tag()}.whl"
    with tempfile.TemporaryDirectory(prefix="irtrace-") as work:
        members = [*_sources(), *_built(Path(work)), *_dist_info()]
    record = io.StringIO()
    rows = csv.writer(record, lineterminator="\n")
    for path, data, _ in members:
        digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
        rows.writerow([path, f"sha256={digest}", len(data)])
    rows.writerow([f"{NAME}.dist-info/RECORD", "", ""])
    members.append((f"{NAME}.dist-info/RECORD", record.getvalue().encode(), False))
    with zipfile.ZipFile(Path(wheel_directory, name), "w") as wheel:
        for path, data, runs in members:
            info = zipfile.ZipInfo(path)
            info.external_attr = (0o100755 if runs else 0o100644) << 16
            wheel.writestr(info, data, zipfile.ZIP_DEFLATED)
    return name


def prepare_metadata_for_build_wheel(
    metadata_directory: str, config_settings: object = None
) -> str:
    Path(metadata_directory, f"{NAME}.dist-info").mkdir()
    for path, data, _ in _dist_info():
        Path(metadata_directory, path).write_bytes(data)
    return f"{NAME}.dist-info"


def build_sdist(sdist_directory: str, config_settings: object = None) -> str:
    listed = subprocess.check_output(["git", "ls-files", "-z"], cwd=ROOT, text=True)
    with tarfile.open(Path(sdist_directory, f"{NAME}.tar.gz"), "w:gz") as archive:
        for path in listed.split("\0")[:-1]:
            archive.add(ROOT / path, f"{NAME}/{path}")
        metadata = _metadata()
        info = tarfile.TarInfo(f"{NAME}/PKG-INFO")
        info.size = len(metadata)
        archive.addfile(info, io.BytesIO(metadata))
    return f"{NAME}.tar.gz"


def _tag() -> str:
    python = f"cp{sys.version_info.major}{sys.version_info.minor}"
    return f"{python}-{python}{sys.abiflags}-linux_x86_64"


def _metadata() -> bytes:
    head = (
        f"Metadata-Version: 2.1\nName: {PROJECT['name']}\nVersion: {PROJECT['version']}\n"
        f"Summary: {PROJECT['description']}\nRequires-Python: {PROJECT['requires-python']}\n"
        "Description-Content-Type: text/markdown\n\n"
    )
    return head.encode() + Path(ROOT, PROJECT["readme"]).read_bytes()


def _dist_info() -> Iterator[Member]:
    scripts = "".join(f"{name} = {target}\n" for name, target in PROJECT["scripts"].items())
    wheel = f"Wheel-Version: 1.0\nGenerator: irtrace\nRoot-Is-Purelib: false\nTag: {_tag()}\n"
    yield f"{NAME}.dist-info/METADATA", _metadata(), False
    yield f"{NAME}.dist-info/WHEEL", wheel.encode(), False
    yield f"{NAME}.dist-info/entry_points.txt", f"[console_scripts]\n{scripts}".encode(), False


def _sources() -> Iterator[Member]:
    for path in [
        ROOT / "python/_irtrace_command.py",
        *sorted((ROOT / "python/irtrace").rglob("*")),
    ]:
        if path.suffix in (".py", ".pyi", ".typed"):
            yield str(path.relative_to(ROOT / "python")), path.read_bytes(), False


def _copy_headers(to: Path) -> None:
    headers = Path(sysconfig.get_path("include"))
    if not (headers / "Python.h").exists():
        sys.exit(f"irtrace: there is no Python.h in {headers}; install Python's development files")
    shutil.copytree(headers, to)
    # Debian's pyconfig.h only includes this one, from a folder that our compiler does not search.
    own = headers.parent / (sysconfig.get_config_var("MULTIARCH") or "") / headers.name
    shutil.copy(own / "pyconfig.h" if own.exists() else headers / "pyconfig.h", to)


def _built(work: Path) -> Iterator[Member]:
    """Builds in `work`, so that only Bazel's shared cache of results outlasts the build."""
    _copy_headers(work / "headers")
    command = [
        f"{ROOT}/tools/bazel",
        "--batch",
        f"--output_base={work}/bazel",
        "build",
        "-c",
        "opt",
        f"--repo_env=IRTRACE_PYTHON_HEADERS={work}/headers",
        f"--symlink_prefix={work}/",
        "--noshow_progress",
        "//python:tree",
    ]
    if subprocess.run(command, cwd=ROOT).returncode != 0:
        sys.exit("irtrace: the C++ build failed; its messages are above")
    with tarfile.open(work / "bin/python/tree.tar.gz") as tree:
        for member in tree:
            if file := tree.extractfile(member):
                path = os.path.relpath(member.name, "irtrace")
                if path == "_native.so":
                    path = "_native" + sysconfig.get_config_var("EXT_SUFFIX")
                else:
                    path = f"_prefix/{path}"
                yield f"irtrace/{path}", file.read(), member.mode & 0o100 != 0
    licence = (work / "bazel/external/nanobind/LICENSE").read_bytes()
    yield "irtrace/_prefix/share/irtrace/licenses/nanobind/LICENSE", licence, False
