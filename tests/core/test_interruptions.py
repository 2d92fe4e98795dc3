"""Signals and closed pipes: a clear message, the right exit code, and no process left behind."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from running import COMMAND, cli


def users_of(library):
    found = []
    for maps in Path("/proc").glob("[0-9]*/maps"):
        with suppress(OSError):
            found += [maps.parent.name] * (str(library) in maps.read_text(errors="replace"))
    return found


def wait_until(condition):
    deadline = time.monotonic() + 20
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@pytest.fixture
def stuck(nvidia):
    machine = nvidia().record()
    machine.cuda.fault("name", "hang")
    return machine


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
@pytest.mark.parametrize("command", ["check", "record"])
def test_a_signal_in_mid_probe(stuck, number, command):
    before = {path: path.read_bytes() for path in Path("baselines").iterdir()}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    heed = lambda: signal.signal(number, signal.SIG_DFL)  # noqa: E731
    with subprocess.Popen([*COMMAND, command], env=os.environ | stuck.env, preexec_fn=heed, **pipes) as process:
        wait_until(lambda: users_of(stuck.cuda.library))
        process.send_signal(number)
        out, err = process.communicate()
    assert (process.returncode, out, err.count("\n")) == (2, "", 1)
    assert number.name in err
    assert not users_of(stuck.cuda.library)
    assert {path: path.read_bytes() for path in Path("baselines").iterdir()} == before


@pytest.mark.parametrize("program", [[*COMMAND, "check"], [sys.executable, "-c", "import xcheck; xcheck.check()"]])
def test_workers_die_with_a_killed_parent(stuck, program):
    with subprocess.Popen(program, env=os.environ | stuck.env) as process:
        wait_until(lambda: users_of(stuck.cuda.library))
        process.kill()
    wait_until(lambda: not users_of(stuck.cuda.library))


def test_a_usage_error_ends_the_drivers_that_were_started_early(stuck):
    assert stuck.run("check", "--fail-on=never").code == 2
    assert not users_of(stuck.cuda.library)


def test_a_driver_that_was_left_out_is_never_loaded(stuck):
    assert stuck.run("check", "--backend=nvml", "--timeout=100").code == 0


def test_a_closed_pipe_keeps_the_verdict():
    assert cli("record", "--backend=host").code == 0
    for options, code in (([], 0), (["--inject=fail:name"], 1)):
        reader, writer = os.pipe()
        os.close(reader)
        done = subprocess.run([*COMMAND, "check", *options], stdout=writer, stderr=subprocess.PIPE, check=False)
        os.close(writer)
        assert (done.returncode, done.stderr) == (code, b"")


def test_a_report_that_cannot_be_written_is_no_pass():
    with open("/dev/full", "w") as full:
        done = subprocess.run([*COMMAND, "lint", "--backend=host"], stdout=full, stderr=subprocess.PIPE, check=False)
    assert (done.returncode, b"No space left" in done.stderr) == (2, True)
    assert cli("lint", "--backend=host", "--output=json=/dev/full").code == 2


@pytest.mark.parametrize("closed", ["<&-", "<&- 2>&-"])
def test_it_runs_with_standard_streams_closed(closed):
    run = cli("lint", "--backend=host", prefix=["sh", "-c", f'exec "$@" {closed}', "sh"])
    assert (run.code, run.out.split(":")[0]) == (0, "PASS")


def test_it_runs_where_child_processes_are_ignored():
    ignore = lambda: signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # noqa: E731
    run = cli("lint", "--inject=crash:name", preexec_fn=ignore)
    assert (run.code, "SIGSEGV" in run.out) == (1, True)
