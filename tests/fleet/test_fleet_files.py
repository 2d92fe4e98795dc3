"""Folders as they come: other spellings of a file, damaged files, and missing and stale nodes."""

import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from ClusterShell.NodeSet import NodeSet
from hypothesis import given, settings
from hypothesis import strategies as st

import runtimes
import xcheck
from fake_opencl import FakeOpenCL
from fleet import twins as t
from fleet.twins import groups, write
from running import cli
from xcheck import loading
from xcheck.cluster.names import expand, fold


def jq(*options):
    def convert(text):
        command = [runtimes.program("jq"), *options, "."]
        return subprocess.run(command, input=text.encode(), capture_output=True, check=True).stdout

    return convert


@pytest.mark.parametrize(
    "convert",
    [
        jq(),
        jq("--sort-keys", "--compact-output"),
        lambda text: json.dumps(json.loads(text), sort_keys=True, indent=4).encode(),
        lambda text: text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: f"me@node:~$ xcheck snapshot\n{text}me@node:~$".encode(),
    ],
)
def test_files_that_other_tools_saved_land_in_the_same_groups(convert):
    write("nodes", "gpu1 gpu2 gpu3 gpu4 gpu5 gpu6")
    write("nodes", "gpu7 gpu8", t.memory(0.5))
    for path in (Path(f"nodes/gpu{number}.json") for number in (1, 4, 5, 6, 8)):
        path.write_bytes(convert(path.read_text()))
    assert groups(xcheck.fleet("nodes")) == {"gpu[1-6]": "pass", "gpu[7-8]": "fail"}


def test_dumps_land_in_the_same_groups():
    fake = FakeOpenCL("driver", 2)
    Path("nodes").mkdir()
    for names, units in (("gpu1 gpu2 gpu3", 132), ("gpu4 gpu5", 66)):
        fake.set(t.UNITS, units)
        first, *others = names.split()
        xcheck.save(
            xcheck.probe(backends=["opencl"], drivers={"opencl": fake.library}, depth="device"), f"nodes/{first}.json"
        )
        env = os.environ | {"OCL_ICD_VENDORS": str(fake.library.resolve())}
        dump = subprocess.run([runtimes.program("clinfo"), "--raw"], env=env, capture_output=True, check=True).stdout
        for name in others:
            Path(f"nodes/{name}.txt").write_bytes(dump)
    assert groups(xcheck.fleet("nodes", baseline="nodes/gpu1.json")) == {"gpu[1-3]": "pass", "gpu[4-5]": "fail"}
    assert groups(xcheck.fleet("nodes")) == {"gpu[1-3]": "pass", "gpu[4-5]": "fail"}
    for name in ("gpu1", "gpu4"):
        Path(f"nodes/{name}.json").unlink()
    assert groups(xcheck.fleet("nodes")) == {"gpu[2-3]": "pass", "gpu5": "fail"}


def test_twins_are_not_decoded_although_no_two_have_the_same_bytes(monkeypatch):
    for number in range(20):
        visible = t.environment(kernel=f"6.{number}", confinement={"CUDA_VISIBLE_DEVICES": f"GPU-{number}"})
        write("nodes", f"gpu{number}", t.memory(less=4096 * number), visible)
    decoded, parse = [], loading.parse
    monkeypatch.setattr(loading, "parse", lambda text, name: decoded.append(name) or parse(text, name))
    assert groups(xcheck.fleet("nodes")) == {"gpu[0-19]": "pass"}
    assert len(decoded) <= 4


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda text: "", "empty"),
        (lambda text: text[:-20], "cut off"),
        (lambda text: text[:200] + text[text.index(' "environment"') :], "damaged"),
        (lambda text: text + text, "more than one"),
        (lambda text: text.replace('"gpu9"', '"gpu9'), "damaged"),
        (lambda text: text.replace('"gpu9"', "9"), "damaged"),
        (lambda text: text.replace(str(t.MEMORY), f"0{t.MEMORY}", 1), "damaged"),
        (lambda text: text.replace(str(t.MEMORY), '"much"', 1), "is not a"),
        (lambda text: text.replace('"version": 1', '"version": 2'), "Upgrade"),
        (lambda text: text.replace('  "time"', '<<<<<<< HEAD\n  "time"', 1), "merge-conflict"),
    ],
)
def test_a_damaged_file_is_listed_and_the_rest_is_judged(damage, cause):
    path = write("nodes", "gpu1 gpu2 gpu3 gpu9") / "gpu9.json"
    path.write_text(damage(path.read_text()))
    result = xcheck.fleet("nodes")
    assert (groups(result), result.exit_code) == ({"gpu[1-3]": "pass"}, 2)
    assert [one.nodes for one in result.unread] == [["gpu9"]]
    assert cause in result.unread[0].cause


@settings(max_examples=25)
@given(st.integers(0, 6000), st.sampled_from([b"", b"0", b"9", b'"', b"\\", b"\xff", b"\n", b"-"]))
def test_a_changed_byte_is_judged_as_diff_judges_it(position, byte):
    path = write("nodes", "gpu1 gpu2 gpu3 gpu9") / "gpu9.json"
    data = path.read_bytes()
    path.write_bytes(data[:position] + byte + data[position + 1 :])
    try:
        expected = xcheck.diff("nodes/gpu1.json", path, fail_on="warning").verdict
    except xcheck.XcheckError:
        expected = "incomplete"
    assert xcheck.fleet("nodes", baseline="nodes/gpu1.json", fail_on="warning").verdict == expected


def test_only_regular_files_are_read():
    write("nodes", "gpu1 gpu2 .hidden")
    os.mkfifo("nodes/gpu3.json")
    Path("nodes/gpu4.json").symlink_to("nowhere")
    Path("nodes/old").mkdir()
    result = xcheck.fleet("nodes")
    assert (groups(result), [one.node_set for one in result.unread]) == ({"gpu[1-2]": "pass"}, ["gpu[3-4]"])


def test_missing_and_stale_nodes_make_the_run_incomplete():
    now = datetime.now(UTC)
    write("nodes", "gpu01 gpu02 login", time=(now - timedelta(hours=30)).isoformat())
    write("nodes", "gpu03", time=(now - timedelta(hours=40)).isoformat())
    run = cli("fleet", "nodes", "--expect=gpu[01-05]", "--max-age=36h")
    assert run.code == 2
    assert "PASS gpu[01-02],login" in run.out
    assert "gpu03: Its snapshot is stale" in run.out
    assert "gpu[04-05]: Its snapshot is missing" in run.out
    assert "--expect doesn't name login" in run.out
    assert xcheck.fleet("nodes", expect="gpu[01-03]", max_age="2d").exit_code == 0


def test_a_failure_wins_over_a_missing_node():
    write("nodes", "gpu1 gpu2")
    assert xcheck.fleet(write("nodes", "gpu3", t.units(66)), expect="gpu[1-4]").exit_code == 1


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        ([], "either a folder"),
        (["nodes", "--nodes=a"], "either a folder"),
        (["empty"], "holds no file"),
        (["nowhere"], "Can't list"),
        (["nodes/gpu1.json"], "Can't list"),
        (["nodes", "--baseline=empty"], "no baseline"),
        (["nodes", "--max-age=3"], "36h"),
        (["nodes", "--expect=gpu[3-1]"], "backwards"),
        (["nodes", "--expect=gpu[1-"], "node set"),
        (["nodes", "--expect=gpu[1-99999999999]"], "1,000,000"),
        (["nodes", "--backend=nope"], "no backend"),
        (["nodes", "--save=kept"], "apply to --nodes"),
    ],
)
def test_bad_usage_is_one_line(arguments, said):
    write("nodes", "gpu1")
    Path("empty").mkdir()
    run = cli("fleet", *arguments)
    assert (run.code, run.out, len(run.err.splitlines())) == (2, "", 1)
    assert said in run.err


def test_a_folder_needs_no_extra(monkeypatch):
    for name in [name for name in sys.modules if name.startswith("ClusterShell")]:
        monkeypatch.setitem(sys.modules, name, None)
    result = xcheck.fleet(write("nodes", "gpu1 gpu2"), expect="gpu[1-3]")
    assert (groups(result), result.unread[0].nodes) == ({"gpu[1-2]": "pass"}, ["gpu3"])
    with pytest.raises(xcheck.XcheckError, match=r"needs ClusterShell.*\[fleet\]"):
        xcheck.fleet("nodes", expect="@gpus")


@pytest.mark.parametrize(
    "node_set",
    ["gpu[001-126,128]", "n[8-11]", "n[098-101]", "r[1-2]n[01-04]", "a100-[1-2],h100-3", "10.0.0.[1-4]", "login"],
)
def test_node_sets(node_set):
    assert fold(NodeSet(node_set)) == node_set
    assert sorted(expand(node_set)) == sorted(NodeSet(node_set))


@given(st.sets(st.from_regex(r"(gpu|r[0-2]n)[019]{1,3}(-ib[01])?", fullmatch=True), min_size=1, max_size=30))
def test_a_folded_set_names_the_same_nodes_here_and_in_clustershell(names):
    assert set(expand(fold(names))) == set(NodeSet(fold(names))) == names
