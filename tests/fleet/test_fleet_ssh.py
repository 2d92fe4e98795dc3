"""`fleet --nodes`, through real sshd servers on loopback with keys and settings of their own."""

import os
import pty
import shlex
import signal
import socket
import subprocess
import time
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path

import pytest

import runtimes
import xcheck
from fake_opencl import FakeOpenCL
from fleet.twins import UNITS, groups
from running import COMMAND, cli, cli_json

XCHECK = shlex.join(COMMAND)
ASKED = 'eval "$SSH_ORIGINAL_COMMAND"'
HANG = "exec sh -c 'while echo >&2; do sleep 0.2; done'"  # ends when its connection does


class Cluster:
    """Each node is an sshd that runs a script in place of a login."""

    def __init__(self, folder, stack):
        self.folder, self._stack, self._nodes = folder, stack, 0
        for key in ("host", "user"):
            command = [runtimes.program("ssh-keygen"), "-q", "-t", "ed25519", "-N", "", "-f", folder / key]
            subprocess.run(command, check=True)
        self.config = folder / "ssh_config"
        self.config.write_text(
            f"IdentityFile {folder}/user\nIdentitiesOnly yes\nIdentityAgent none\nStrictHostKeyChecking yes\n"
            f"UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\nUpdateHostKeys no\n"
        )
        self.ssh = shlex.join([runtimes.program("ssh"), "-F", str(self.config)])
        self.options = [f"--ssh-command={self.ssh}", f"--remote-command={XCHECK}", "--backend=opencl", "--depth=device"]

    def add(self, name, script, *, known=True, settings=""):
        """Without a script, the node is down."""
        self._nodes += 1
        address = f"127.0.0.{self._nodes}"
        with socket.socket() as probe:
            probe.bind((address, 0))
            port = probe.getsockname()[1]
        with self.config.open("a") as config, (self.folder / "known_hosts").open("a") as hosts:
            config.write(f"Host {name}\n HostName {address}\n Port {port}\n")
            hosts.write(f"[{address}]:{port} {(self.folder / 'host.pub').read_text()}" if known else "")
        if script:
            (self.folder / f"{name}.sh").write_text(f"cd {self.folder}\n{script}\n")
            self._serve(name, f"ListenAddress {address}:{port}\n{settings}")

    def _serve(self, name, settings):
        config = self.folder / f"{name}.conf"
        config.write_text(
            f"{settings}\nHostKey {self.folder}/host\nAuthorizedKeysFile {self.folder}/user.pub\nStrictModes no\n"
            f"PidFile none\nPasswordAuthentication no\nKbdInteractiveAuthentication no\nPermitUserRC no\n"
            f"SetEnv HOME={self.folder}\nForceCommand sh {self.folder}/{name}.sh\n"
        )
        sshd = runtimes.existing(Path("/usr/sbin/sshd"), "sshd")
        log = self.folder / f"{name}.log"
        log.touch()
        server = self._stack.enter_context(subprocess.Popen([sshd, "-D", "-E", log, "-f", config]))
        self._stack.callback(server.terminate)
        wait_for(lambda: "Server listening" in log.read_text() or server.poll() is not None)
        assert server.poll() is None, log.read_text()

    def clients(self):
        """The ssh processes that use this cluster's settings."""
        found = []
        for path in Path("/proc").glob("[0-9]*/cmdline"):
            with suppress(OSError):
                found += [path] if path.read_bytes().split(b"\0")[1:3] == [b"-F", bytes(self.config)] else []
        return found


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # root's sshd needs it, and only its service makes it
    sound = f"export OCL_ICD_VENDORS={FakeOpenCL(folder / 'sound', 2).library}"
    regressed = f"export OCL_ICD_VENDORS={FakeOpenCL(folder / 'regressed', 2).set(UNITS, 66).library}"
    (folder / "banner").write_text("Authorised users only\n")
    with ExitStack() as stack:
        nodes = Cluster(folder, stack)
        nodes.add("gpu1", f"{sound}; {ASKED}")
        nodes.add("gpu2", f"{sound}; {ASKED}", settings=f"Banner {folder}/banner")
        nodes.add("gpu3", f"{regressed}; {ASKED}")
        nodes.add("gpu4", HANG)
        nodes.add("gpu5", None)
        nodes.add("bare", "no-xcheck-here snapshot")
        nodes.add("closed", r"printf 'Closed for \033[31mmaintenance\n'")
        nodes.add("silent", "true")
        nodes.add("cut", f"{sound}; {ASKED} | head -c 9000")
        nodes.add("endless", "exec cat /dev/zero")
        nodes.add("chatty", f"echo Welcome; {sound}; {ASKED}")
        nodes.add("stranger", f"{sound}; {ASKED}", known=False)
        yield nodes


def causes(run):
    return {name: one["cause"] for one in run.json["unread"] for name in one["nodes"]}


def test_one_node_regressed_one_hung_and_one_down(cluster):
    run = cli_json("fleet", "--nodes=gpu[1-5]", *cluster.options, "--node-timeout=8", "--save=kept")
    assert run.code == 1
    assert [(one["node_set"], one["verdict"]) for one in run.json["groups"]] == [("gpu[1-2]", "pass"), ("gpu3", "fail")]
    assert run.findings(query=UNITS, expected=132, actual=66)
    assert "within 8 s" in causes(run)["gpu4"]
    assert "Connection refused" in causes(run)["gpu5"]
    assert (cluster.clients(), run.err) == ([], "")
    assert groups(xcheck.fleet("kept")) == {"gpu[1-2]": "pass", "gpu3": "fail"}
    assert sorted(os.listdir("kept")) == ["gpu1.json", "gpu2.json", "gpu3.json"]


def test_each_node_that_gives_no_snapshot_has_its_cause(cluster):
    expected = {
        "bare": "lacks xcheck",
        "closed": "maintenance",
        "silent": "printed nothing",
        "cut": "cut off",
        "endless": "more than 32 MiB",
        "stranger": "Host key verification failed",
    }
    Path("kept").mkdir()
    Path("kept/cut.json").write_text("earlier")
    run = cli_json("fleet", f"--nodes={','.join(expected)}", *cluster.options, "--save=kept")
    assert (run.code, run.json["groups"], causes(run).keys()) == (2, [], expected.keys())
    assert all(said in causes(run)[name] for name, said in expected.items()), causes(run)
    assert "\x1b" not in run.text
    assert Path("kept/cut.json").read_text() == "earlier"


def test_a_whole_snapshot_under_a_banner_is_checked_and_the_banner_is_reported(cluster):
    run = cli("fleet", "--nodes=gpu1,chatty", *cluster.options)
    assert "PASS chatty,gpu1" in run.out
    assert "chatty printed a login banner" in run.out


def test_the_api_probes_as_the_baseline_was_recorded(cluster):
    drivers = {"opencl": cluster.folder / "sound/libfake-opencl.so"}
    xcheck.save(xcheck.probe(backends=["opencl"], drivers=drivers, depth="device"), "good.json")
    seen = []
    for _ in range(2):  # a program may gather more than once
        result = xcheck.fleet(
            nodes="gpu[1,3]",
            baseline="good.json",
            save="kept",
            ssh_command=cluster.ssh,
            remote_command=XCHECK,
            fanout=1,
            progress=lambda *done: seen.append(done),
        )
        assert groups(result) == {"gpu1": "pass", "gpu3": "fail"}
    kept = xcheck.load("kept/gpu1.json")
    assert (kept.backends, kept.environment.depth) == (["opencl"], "device")
    assert seen == [(0, 2), (1, 2), (2, 2)] * 2


def test_groups_and_set_operations_are_clustershells(cluster):
    Path("groups.conf").write_text("[Main]\ndefault: test\n[test]\nmap: echo 'gpu[1-2,5]'\n")
    run = cli("fleet", "--nodes=@all!gpu5", *cluster.options, env={"CLUSTERSHELL_CFGDIR": Path.cwd()})
    assert (run.code, "PASS gpu[1-2]" in run.out) == (0, True)


def test_probe_options_stay_text_for_the_remote_shell(cluster):
    driver = FakeOpenCL(Path.cwd() / "a b;$(touch made)'%h").set(UNITS, 7)
    run = cli("fleet", "--nodes=gpu1", *cluster.options, f"--driver=opencl={driver.library}", "--save=kept")
    assert run.code == 0
    assert xcheck.devices(xcheck.load("kept/gpu1.json"))[0].properties["compute_units"] == 7
    assert not (cluster.folder / "made").exists()


@pytest.mark.parametrize("name", ["-oProxyCommand=touch", "-v", "../up", "a;b", "$(touch made)", "a/b", ".."])
def test_a_name_that_is_no_host_name_reaches_no_command(name):
    Path("ssh").write_text("touch called\n")
    run = cli_json("fleet", f"--nodes={name}", "--ssh-command=sh ssh", "--save=kept/in")
    assert (run.code, os.listdir()) == (2, ["ssh"])
    assert "not contacted" in causes(run)[name]


@pytest.mark.parametrize(
    ("option", "said"),
    [
        ("--save=baselines", "only `record` writes there"),
        ("--fanout=0", "more than 0"),
        ("--node-timeout=0", "more than 0"),
        ("--ssh-command=./no-such-ssh", "Can't run"),
        ("--ssh-command='", "Quote it"),
        ("--remote-command=-oX=y", "start with a program"),
    ],
)
def test_bad_options_are_one_line(option, said):
    run = cli("fleet", "--nodes=gpu1", "--ssh-command=false", option)
    assert (run.code, run.out, len(run.err.splitlines())) == (2, "", 1)
    assert said in run.err


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_leaves_nothing_behind(cluster, number):
    Path("spool").mkdir()
    command, env = [*COMMAND, "fleet", "--nodes=gpu4", *cluster.options], os.environ | {"TMPDIR": "spool"}
    heed = partial(signal.signal, number, signal.SIG_DFL)  # a background job starts with Ctrl-C ignored
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as run:
        wait_for(cluster.clients)
        run.send_signal(number)
        assert "Stopped by" in run.communicate(timeout=30)[1]
    assert (run.returncode, cluster.clients(), os.listdir("spool")) == (2, [], [])


def test_a_terminal_gets_a_progress_bar(cluster):
    ours, theirs = pty.openpty()
    command, shown = [*COMMAND, "fleet", "--nodes=gpu[1-2]", *cluster.options], b""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as run:
        os.close(theirs)
        with suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
        assert run.stdout.read().startswith(b"PASS")
    os.close(ours)
    assert b"2/2" in shown
