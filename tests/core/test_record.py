"""`record` never loses a baseline by accident."""

import os
import signal
import socket
import subprocess
import time
from pathlib import Path

import pytest

import xcheck
from running import COMMAND, cli

OWN = Path("baselines", f"{socket.gethostname()}.json")


def record(machine, *options, backends=None):
    before = OWN.read_bytes()
    run = machine.run("record", "--depth=device", *(backends or machine.backends), *options)
    assert (OWN.read_bytes() == before) or run.code == 0
    return run


def test_a_gain_is_recorded_without_asking(nvidia):
    machine = nvidia().record()
    machine.cuda.set(148, 1)
    assert record(machine).code == 0
    assert machine.run("check", "--fail-on=info").code == 0


def test_a_loss_is_shown_and_needs_update(nvidia):
    machine = nvidia().record()
    machine.cuda.set("CLUSTER_LAUNCH", 0)
    refused = record(machine)
    assert (refused.code, "--update" in refused.err) == (2, True)
    assert refused.findings(state="new", query="CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH")
    assert record(machine, "--force").code == 2
    assert record(machine, "--update").code == 0
    assert machine.run("check").code == 0


@pytest.mark.parametrize("dropped", ["device", "backend", "depth"])
def test_dropping_something_also_needs_force(nvidia, dropped):
    machine = nvidia(devices=2)
    assert (
        machine.run(
            "record", "--backend=cuda", "--backend=nvml", f"--depth={'objects' if dropped == 'depth' else 'device'}"
        ).code
        == 0
    )
    backends = ["--backend=cuda"] + ["--backend=nvml"] * (dropped != "backend")
    machine.cuda.put(devices=1 if dropped == "device" else 2)
    refused = record(machine, "--update", backends=backends)
    assert (refused.code, "--force" in refused.err) == (2, True)
    assert record(machine, "--update", "--force", backends=backends).code == 0


def test_a_file_that_is_no_baseline_is_not_overwritten():
    Path("notes.json").write_text('{"mine": 1}')
    assert cli("record", "--backend=host", "--baseline=notes.json", "--update").code == 2
    assert Path("notes.json").read_text() == '{"mine": 1}'
    assert cli("record", "--backend=host", "--baseline=notes.json", "--update", "--force").code == 0


def test_a_link_and_the_files_mode_survive():
    assert cli("record", "--backend=host", "--baseline=real.json").code == 0
    Path("real.json").chmod(0o640)
    Path("link.json").symlink_to("real.json")
    assert cli("record", "--backend=host", "--baseline=link.json").code == 0
    assert (Path("link.json").is_symlink(), Path("real.json").stat().st_mode & 0o777) == (True, 0o640)


def test_a_full_disk_leaves_the_old_baseline_whole(nvidia):
    machine = nvidia().record()
    before = OWN.read_bytes()
    run = machine.run("record", "--depth=device", *machine.backends, prefix=["prlimit", "--fsize=4096"])
    assert (run.code, "Can't write" in run.err) == (2, True)
    assert (OWN.read_bytes(), list(OWN.parent.iterdir())) == (before, [OWN])


def test_a_read_only_folder_is_named():
    Path("baselines").mkdir(mode=0o555)
    as_user = ["setpriv", "--bounding-set=-dac_override"] * (os.getuid() == 0)
    run = cli("record", "--backend=host", prefix=as_user)
    assert (run.code, "Permission denied" in run.err) == (2, True)


def test_a_record_killed_at_any_moment_leaves_a_whole_baseline():
    assert cli("record", "--backend=host").code == 0
    for delay in range(40, 260, 20):
        with subprocess.Popen([*COMMAND, "record", "--backend=host"], stdout=subprocess.DEVNULL) as process:
            time.sleep(delay / 1000)
            process.send_signal(signal.SIGKILL)
        assert xcheck.devices(xcheck.load(OWN))


def test_of_two_different_records_at_once_only_one_wins():
    commands = [[*COMMAND, "record", f"--inject=value:name=node {n}"] for n in range(4)]
    processes = [subprocess.Popen(one, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for one in commands]
    codes = [process.wait() for process in processes]
    assert sorted(codes) == [0, 2, 2, 2]
    assert xcheck.devices(xcheck.load(OWN))[0].properties["name"] == f"node {codes.index(0)}"
    assert list(OWN.parent.iterdir()) == [OWN]


def test_losing_the_context_drops_a_depth(nvidia):
    machine = nvidia(pycuda=True)
    assert machine.run("record", "--backend=cuda").code == 0
    machine.cuda.fault("cuCtxCreate", 999)
    refused = machine.run("record", "--backend=cuda", "--update")
    assert (refused.code, "depth objects" in refused.err) == (2, True)
