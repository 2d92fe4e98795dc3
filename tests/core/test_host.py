"""The simulated host, and replays."""

import os
from pathlib import Path

import pytest

from editing import Edited
from running import cli, cli_json
from xcheck_host.catalog import NOT_FOR_A_HOST


def test_the_host_is_this_machine_and_says_that_it_is_simulated():
    run = cli_json("show", "--backend=host")
    [device] = run.json["devices"]
    assert device["properties"]["compute_units"] == len(os.sched_getaffinity(0))
    assert device["properties"]["name"] in Path("/proc/cpuinfo").read_text() + os.uname().machine
    assert "only the simulated host" in cli("lint", "--backend=host").out


def test_only_what_does_not_apply_to_a_host_may_be_zero():
    [device] = cli_json("show", "--backend=host").json["devices"]
    assert {query for query, value in device["queries"].items() if not value} == NOT_FOR_A_HOST
    assert cli_json("lint", "--backend=host", "--fail-on=info").code == 0
    assert cli_json("lint", "--inject=value:compute_units=0").findings(rule="consistency.zero", severity="error")


FAULTS = [
    ("size:compute_units", "size.mismatch"),
    ("size:compute_units=8", "size.mismatch"),
    ("value:compute_units=0", "baseline.shrunk"),
    ("unterminated:vendor", "size.unterminated"),
    ("unwritten:global_mem_bytes", "size.unwritten"),
    ("overrun:vendor=16384", "size.overrun"),
    ("fail:compute_units", "baseline.query_lost"),
    ("crash:compute_units", "driver.crash"),
    ("hang:compute_units", "driver.hang"),
]


@pytest.mark.parametrize("replay", [False, True])
@pytest.mark.parametrize(("fault", "rule"), FAULTS)
def test_each_injected_fault_turns_a_green_check_red(fault, rule, replay):
    source = f"--driver=host={Edited(1, ['opencl']).saved('h100.json')}" if replay else "--backend=host"
    assert cli("record", source).code == 0
    run = cli_json("check", source, f"--inject={fault}", "--timeout=1")
    [finding] = run.findings(rule=rule, state="new")
    assert (run.code, finding["property"]) == (1, fault.partition(":")[2].partition("=")[0])


def test_a_replay_gives_the_stored_answers_and_says_that_it_is_one():
    source = f"--driver=host={Edited(2).saved('h100.json')}"
    assert cli_json("lint", source).findings() == cli_json("lint", "h100.json").findings()
    assert cli("record", source).code == 0
    run = cli("check", source, "--fail-on=info")
    assert (run.code, "replay" in run.out) == (0, True)


def test_a_replay_and_a_real_baseline_never_meet():
    source = f"--driver=host={Edited().saved('h100.json')}"
    against_real = cli("check", source, "--baseline=h100.json")
    assert (against_real.code, "replay" in against_real.err) == (2, True)
    assert cli("record", source, "--baseline=h100.json", "--update").code == 2
    assert cli("record", source, "--baseline=replay.json").code == 0
    assert cli("check", "--baseline=replay.json").code == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--inject=melt:name"], "The faults are"),
        (["--inject=crash:HOST_DEVICE_NAM"], "Did you mean HOST_DEVICE_NAME"),
        (["--inject=value:compute_units=many"], "value of its type"),
        (["--inject=unterminated:compute_units"], "not a string"),
        (["--inject=crash:name=3"], "take a value"),
        (["--inject=crash:name", "--backend=opencl"], "only on the simulator"),
    ],
)
def test_a_fault_that_cannot_be_injected_is_refused(arguments, cause):
    run = cli("lint", *arguments)
    assert (run.code, cause in run.err) == (2, True)
