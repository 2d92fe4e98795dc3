"""The layers of docs/architecture.md."""

import ast
import re

import pytest

from runtimes import ROOT

TABLE = re.findall(r"^\| \d \| (.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
ORDER = re.findall(r"`(\w+)`", " ".join(TABLE))
CORE = [
    path
    for path in sorted((ROOT / "xcheck").rglob("*.py"))
    if not (path.parent.name == "xcheck" and path.stem.startswith("__"))
]


def core_imports(path):
    """The core's top-level modules that a file imports when it runs."""
    tree = ast.parse(path.read_text())
    tree.body = [
        node for node in tree.body if not (isinstance(node, ast.If) and "TYPE_CHECKING" in ast.dump(node.test))
    ]
    names = [
        f"{node.module}.{alias.name}"
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    ]
    return {name.split(".")[1] for name in names if name.startswith("xcheck.")}


def test_imports_point_one_way():
    for path in CORE:
        own = path.relative_to(ROOT).parts[1].removesuffix(".py")
        assert core_imports(path) <= set(ORDER[: ORDER.index(own) + 1]), path


def test_backends_import_only_the_plugin_interface():
    assert set().union(*map(core_imports, (ROOT / "backends").rglob("*.py"))) == {"plugin"}


@pytest.mark.parametrize("vendor", ["nvidia", "cuda", "nvml", "opencl", "intel", "amd", "pocl", "sycl", "clinfo"])
def test_the_core_names_no_vendor(vendor):
    assert [path for path in CORE if re.search(rf"(?<![a-z]){vendor}", path.read_text(), re.IGNORECASE)] == []
