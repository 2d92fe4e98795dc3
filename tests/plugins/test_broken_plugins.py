"""A plug-in that fails is one finding or one line, and the other backends are still checked."""

from pathlib import Path

import pytest

import runtimes
from running import cli, cli_json

SOUND = """
from xcheck.plugin import *

ROW = Row("TOY_NAME", type=Text("string"), property="name")
def fail(*arguments): raise RuntimeError("boom")

class Toy(Backend):
    def installed(self, search): return [Runtime("toy")]
    def catalog(self): return Catalog([ROW])
    def probe(self, session): session.platform().device().put(ROW, Answer(value="toy"))

backend = Toy()
"""
BOTH = ("--backend=host", "--backend=toy")
BREAKAGES = {
    "import missing_package": "missing_package",
    "def broken(:": "SyntaxError",
    "raise SystemExit(3)": "SystemExit",
    "backend = 7": "not an instance",
    "Toy.installed = fail": "boom",
    "Toy.catalog = fail": "catalog() failed (RuntimeError: boom)",
    "Toy.catalog = lambda self: [ROW]": "it returns list",
    "Toy.rules = fail": "rules() failed",
    "Toy.differences = fail": "differences() failed",
    "Toy.rules = lambda self: [rule('spec.toy', 'error', '')(lambda one: fail() if one.is_device else ())]": "spec.toy",
}


@pytest.fixture
def install(monkeypatch, tmp_path):
    info = tmp_path / "site/toy-1.dist-info"
    info.mkdir(parents=True)
    (info / "entry_points.txt").write_text("[xcheck.backends]\ntoy = toy:backend\n")
    monkeypatch.setenv("PYTHONPATH", str(info.parent))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    return lambda breakage: (info.parent / "toy.py").write_text(SOUND + breakage)


@pytest.mark.parametrize("breakage", BREAKAGES)
def test_a_broken_plugin_is_one_finding(install, breakage):
    install("")
    assert cli("record", *BOTH).code == 0
    install(breakage)
    check = cli_json("check", *BOTH, "--inject=size:address_bits=2")
    (finding,) = check.findings(backend="toy")
    assert (check.code, finding["rule"], finding["state"]) == (1, "driver.plugin", "new")
    assert BREAKAGES[breakage] in finding["message"]
    assert check.findings(backend="host", rule="size.mismatch")
    assert cli("record", *BOTH, "--baseline=other.json").code == 2
    assert cli("explain", "compute_units").code == 0


def test_a_broken_plugin_that_is_left_out_is_no_finding(install):
    install("Toy.catalog = Toy.rules = fail")
    assert cli("lint", "--backend=host").code == 0


def test_a_probe_that_raises_leaves_the_run_incomplete(install):
    install("Toy.probe = fail")
    lint = cli_json("lint", *BOTH)
    assert (lint.code, lint.findings(backend="toy")) == (2, [])
    assert "RuntimeError: boom" in lint.err
    assert len(lint.err.splitlines()) == 1
    assert [one["backend"] for one in cli_json("show", *BOTH).json["devices"]] == ["host"]


@pytest.mark.parametrize("breakage", ["fail", "lambda self: [Importer('toy', fail, fail)]"])
def test_a_broken_importer_leaves_the_others_working(install, breakage):
    install(f"Toy.importers = {breakage}")
    assert cli("show", runtimes.ROOT / "tests/fixtures/h100-clinfo.raw.txt").code == 0
    Path("other.txt").write_text("the toy's output")
    show = cli("show", "other.txt")
    assert (show.code, "boom" in show.err, len(show.err.splitlines())) == (2, True, 1)
