"""The example of docs/backends.md, installed by pip and used as its readers would."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

import runtimes
import xcheck.plugin
from running import cli, cli_json

EXAMPLE = runtimes.ROOT / "examples/xcheck-example-backend"
NUMACTL = """available: 2 nodes (0-1)
node 0 cpus: 0 1 2 3 8
node 0 size: 1024 MB
node 1 cpus: 4 5
node 1 size: 1024 MB
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    offline = ("--no-index", "--no-deps", "--no-build-isolation")
    subprocess.run([sys.executable, "-m", "pip", "install", "-q", *offline, "--target", folder, EXAMPLE], check=True)
    return folder


@pytest.fixture
def nodes(site, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(site))
    for name, cpus in (("node0", "0-3,8"), ("node1", "4-5")):
        Path("nodes", name).mkdir(parents=True)
        for file, text in (("cpulist", cpus), ("meminfo", "Node 0 MemTotal:  1048600 kB"), ("distance", "10 21")):
            Path("nodes", name, file).write_text(text + "\n")
    return "--backend=numa", "--driver=numa=nodes"


def test_record_check_and_a_regression(nodes):
    assert cli("record", *nodes).code == 0
    assert cli("check", *nodes).code == 0
    Path("nodes/node0/cpulist").write_text("0-3\n")
    Path("nodes/node1/meminfo").write_text("Node 1 MemTotal:  0 kB\n")
    Path("nodes/node1/distance").unlink()
    check = cli_json("check", *nodes)
    assert check.code == 1
    assert {(one["rule"], one["device"], one["query"], one["expected"]) for one in check.findings()} == {
        ("baseline.shrunk", "node0", "NUMA_CPUS", 5),
        ("baseline.shrunk", "node1", "NUMA_MEMORY_KIB", 1048600 * 1024),
        ("baseline.query_lost", "node1", "NUMA_FARTHEST", 21),
        ("consistency.memoryless", "node1", "NUMA_MEMORY_KIB", "more than zero"),
    }


def test_it_finds_this_machines_nodes_by_itself(nodes):
    runtimes.existing(Path("/sys/devices/system/node/node0"), "NUMA")
    devices = [one for one in cli_json("show", "--depth=device").json["devices"] if one["backend"] == "numa"]
    assert devices[0]["properties"]["compute_units"] >= 1


@pytest.mark.parametrize(
    ("name", "text"),
    [("NUMA_FARTHEST", "nodeN/distance"), ("consistency.memoryless", "memory module"), ("compute_units", "NUMA_CPUS")],
)
def test_explain_knows_its_names(nodes, name, text):
    assert text in cli("explain", name).out


def test_its_importer_makes_a_dump_a_baseline(nodes):
    Path("dump.txt").write_text(NUMACTL)
    assert cli("check", "--baseline=dump.txt", *nodes).code == 0
    Path("nodes/node1/cpulist").write_text("4\n")
    assert cli_json("check", "--baseline=dump.txt", *nodes).findings(state="new", query="NUMA_CPUS", actual=1)


def test_a_baseline_is_not_passed_once_its_plugin_is_gone(nodes, monkeypatch):
    cli("record", *nodes)
    monkeypatch.delenv("PYTHONPATH")
    check = cli("check", "--depth=device")
    assert (check.code, "numa" in check.text) == (2, True)


def test_the_page_quotes_the_example_and_names_only_what_exists():
    page = (runtimes.ROOT / "docs/backends.md").read_text()
    source = "".join((EXAMPLE / name).read_text() for name in ("xcheck_numa.py", "pyproject.toml"))
    quoted = [
        line for block in re.findall(r"```(?:python|toml)\n(.*?)```", page, re.DOTALL) for line in block.splitlines()
    ]
    assert len(quoted) > 10
    assert [line for line in quoted if line not in source] == []
    classes = set(re.findall(r"`([A-Z][a-z]\w+)[`(.]", page)) - {"None"}
    assert classes - set(xcheck.plugin.__all__) == set()
    for owner, member in re.findall(r"`([A-Z][a-z]\w+)\.(\w+)", page):
        assert hasattr(getattr(xcheck.plugin, owner), member), f"{owner}.{member}"
