"""Runs the files of examples/recipes/, with their paths moved into the test's folder."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
import yaml

import runtimes
import xcheck
from fake_opencl import FakeOpenCL
from reports.samples import RESULTS, promtool, series
from running import COMMAND, cli

RECIPES = runtimes.ROOT / "examples/recipes"


class Node:
    """A machine with a fake H100, its baseline, and stand-ins for `logger` and `scontrol` that note their calls."""

    def __init__(self, root):
        self.root, self.driver = root, FakeOpenCL(root / "driver")
        self.baselines = [root / "var/lib/xcheck/baseline.json", root / "baselines/twin.json"]
        path = f"{root}/usr/local/bin:{os.environ['PATH']}"
        self.env = {"PATH": path, "OCL_ICD_VENDORS": str(self.driver.folder), "OCL_ICD_FILENAMES": ""}
        self.install("bin/xcheck", f'#!/bin/sh\nexec {shlex.join(COMMAND)} "$@"\n')
        self.install("bin/logger", f"#!/bin/sh\ncat >>{root}/syslog\n")
        self.install("bin/scontrol", f'#!/bin/sh\necho "$@" >>{root}/scontrol\n')
        for name in ("xcheck-health", "slurm-healthcheck"):
            self.install(f"sbin/{name}", self.recipe(name))
        self.become("healthy")
        for baseline in self.baselines:
            assert cli("record", "--backend=opencl", "--depth=device", "--baseline", baseline, env=self.env).code == 0

    def recipe(self, name):
        return re.sub("/var/lib/|/usr/local/", lambda found: f"{self.root}{found[0]}", (RECIPES / name).read_text())

    def install(self, name, script):
        path = self.root / "usr/local" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(script)
        path.chmod(0o755)

    def become(self, state):
        self.driver.set("CL_DEVICE_MAX_COMPUTE_UNITS", 66 if state == "regressed" else 132)
        self.driver.set("CL_DEVICE_NAME", "GPU \x1b[2J'; ##[error] \\033")
        for baseline in self.baselines if state == "unreadable" else ():
            baseline.write_text("{")
        return self

    def run(self, script, shell=("sh",), **env):
        env = os.environ | self.env | env
        return subprocess.run([*shell, "-c", script], env=env, capture_output=True, text=True, check=False)

    def read(self, name):
        return (self.root / name).read_text() if (self.root / name).exists() else ""


@pytest.fixture
def node(tmp_path):
    return Node(tmp_path)


each_state = pytest.mark.parametrize(("state", "code"), [("healthy", 0), ("regressed", 1), ("unreadable", 2)])


def test_systemd_accepts_the_units(node):
    for name in ("xcheck.service", "xcheck.timer"):
        Path(name).write_text(node.recipe(name))
    done = node.run(f"{runtimes.program('systemd-analyze')} verify ./xcheck.service ./xcheck.timer")
    assert (done.returncode, [line for line in done.stderr.splitlines() if "xcheck" in line]) == (0, [])


@each_state
def test_the_service_s_command(node, state, code):
    command = re.search("ExecStart=(.*)", node.recipe("xcheck.service").replace("\\\n", ""))[1]
    assert node.become(state).run(command).returncode == code
    assert series(node.read("var/lib/prometheus/node-exporter/xcheck.prom"))["xcheck_exit_code",] == code
    assert f"exit {code}" in node.read("var/lib/xcheck/report.html")
    assert len(list(node.root.glob("var/lib/xcheck/history/*.json"))) == (code != 2)


@each_state
def test_cron_has_something_to_mail_only_when_it_does_not_pass(node, state, code):
    command = node.recipe("xcheck.cron").splitlines()[-1].split(maxsplit=6)[-1]
    assert not re.search(r"(?<!\\)%", command)
    done = node.become(state).run(command.replace("\\%", "%"))
    assert (done.stdout + done.stderr).partition(":")[0] == ("", "FAIL", "xcheck")[code]
    assert "\x1b" not in done.stdout


@each_state
def test_the_github_step(node, state, code):
    steps = yaml.safe_load(node.recipe("github-actions.yml"))["jobs"]["xcheck"]["steps"]
    Path("summary").touch()
    done = node.become(state).run(steps[1]["run"], ("bash", "-e"), GITHUB_STEP_SUMMARY="summary")
    assert done.returncode == code
    assert re.fullmatch(r"::stop-commands::(\w{32})\n.*::\1::\n", done.stdout, re.DOTALL)
    assert node.read("summary").startswith(f"# xcheck check: {('PASS', 'FAIL', 'INCOMPLETE')[code]}")
    assert node.read(steps[2]["with"]["path"])


@each_state
def test_the_gitlab_job(node, state, code):
    job = yaml.safe_load(node.recipe("gitlab-ci.yml"))["xcheck"]
    assert node.become(state).run("\n".join(job["script"])).returncode == code
    junit = ElementTree.parse(job["artifacts"]["reports"]["junit"]).getroot()
    assert (junit.get("failures"), junit.get("errors")) == (str(int(code == 1)), str(int(code == 2)))
    assert all(map(node.read, job["artifacts"]["paths"]))


@each_state
def test_slurm_drains_only_for_a_finding(node, state, code):
    node.become(state).run("usr/local/sbin/slurm-healthcheck", SLURMD_NODENAME="gpu7")
    assert node.read("scontrol").startswith("update NodeName=gpu7 State=DRAIN Reason=") == (code == 1)
    assert node.read("syslog")[:4] == ("", "FAIL", "Coul")[code]


def test_a_broken_installation_drains_nothing(node):
    node.install("bin/xcheck", f"#!{sys.executable}\nimport missing_module\n")
    assert node.run("usr/local/sbin/xcheck-health").returncode == 0
    assert "missing_module" in node.read("syslog")


def test_only_a_pass_lets_nhc_put_a_node_back(node):
    health, baseline = node.recipe("nhc.conf").split()[-1], node.baselines[0].read_bytes()
    assert [node.become(state).run(health).returncode for state in ("regressed", "unreadable")] == [1, 1]
    node.baselines[0].write_bytes(baseline)
    assert [node.become(state).run(health).returncode for state in ("healthy", "unreadable")] == [0, 0]


@each_state
def test_the_pytest_example(node, state, code):
    Path("test_drivers.py").write_text(node.recipe("test_drivers.py"))
    done = node.become(state).run(f"{sys.executable} -m pytest -q test_drivers.py", PYTEST_DISABLE_PLUGIN_AUTOLOAD="1")
    assert ("1 failed, 1 passed" if code else "2 passed") in done.stdout
    assert ("shrank from 132 to 66" in done.stdout) == (code == 1)


@pytest.mark.parametrize(
    ("result", "hours", "alerts"),
    [
        ("pass", 2, []),
        ("pass", 27, ["XcheckStale"]),
        ("fail", 2, ["XcheckFailed"]),
        ("never began", 2, ["XcheckCouldNotCheck"]),
        ("driver broken", 2, ["XcheckFailed", "XcheckCouldNotCheck"]),
        (None, 2, ["XcheckMissing"]),
    ],
)
def test_the_alerts_fire_on_real_metrics(result, hours, alerts):
    report = xcheck.render(RESULTS[result](), "prometheus").replace('"diff"', '"check"') if result else ""
    lines = [line.rsplit(" ", 1) for line in report.splitlines() if line[0] != "#"] + [['up{job="gpu-nodes"}', "1"]]
    scraped = [
        # The test's clock starts at 0.
        {"series": name.replace("{", '{instance="gpu7",', 1), "values": f"{0 if 'timestamp' in name else value}x2000"}
        for name, value in lines
    ]
    firing = {
        "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
        "eval_time": f"{hours}h",
        "exp_samples": [{"labels": f'{{alertname="{name}"}}', "value": 1} for name in alerts],
    }
    test = {"interval": "1m", "input_series": scraped, "promql_expr_test": [firing]}
    Path("test.yml").write_text(yaml.safe_dump({"rule_files": [str(RECIPES / "alerts.yml")], "tests": [test]}))
    promtool("test", "rules", "test.yml")
