"""The nightly job, on real PoCL and on the simulated host."""

import os
import re
import socket
from pathlib import Path

import pytest

import runtimes
import xcheck
from running import cli, cli_json

BASELINE = Path("baselines", f"{socket.gethostname()}.json")


@pytest.fixture
def pocl():
    env = {"OCL_ICD_VENDORS": str(runtimes.opencl("pocl")), "OCL_ICD_FILENAMES": ""}
    assert cli("record", "--backend=opencl", "--depth=device", env=env).code == 0
    return env


def test_an_unchanged_machine_passes_with_its_standing_fault_known(pocl):
    lint = cli_json("lint", "--backend=opencl", "--depth=device", env=pocl)
    fault = {"rule": "size.mismatch", "query": "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES", "expected": 8, "actual": 4}
    assert (lint.code, len(lint.findings(**fault, state="new", severity="error"))) == (1, 1)
    for _ in range(5):
        check = cli_json("check", "--fail-on=info", env=pocl)
        assert (check.code, check.json["verdict"], check.findings(state="new")) == (0, "pass", [])
        assert check.findings(**fault, state="known")


@pytest.mark.parametrize(
    ("variable", "value", "name", "actual"),
    [
        ("POCL_MAX_WORK_GROUP_SIZE", "256", "max_work_group_size", 256),
        ("POCL_MEMORY_LIMIT", "1", "global_mem_bytes", 1 << 30),
        ("POCL_MAX_PTHREAD_COUNT", "1", "compute_units", 1),
    ],
)
def test_a_tuning_variable_excuses_nothing_and_is_one_finding(pocl, variable, value, name, actual):
    run = cli_json("check", env=pocl | {variable: value})
    [finding] = run.findings(state="new", severity="error")
    assert (run.code, finding["rule"], finding["property"], finding["actual"]) == (1, "baseline.shrunk", name, actual)
    assert variable in " ".join(run.json["notes"])


def test_the_text_report_opens_with_the_verdict_and_uses_human_units(pocl):
    run = cli("check", env=pocl | {"POCL_MEMORY_LIMIT": "1"})
    assert run.out.startswith("FAIL: 1 new error")
    assert re.search(r"CL_DEVICE_GLOBAL_MEM_SIZE shrank from [\d.]+ GiB to 1 GiB", run.out)
    assert "ENQUEUE" not in run.out
    assert "\x1b" not in run.out
    assert "ENQUEUE" in cli("check", "--verbose", env=pocl).out


def test_a_memory_limit_is_named_and_the_driver_not_blamed(pocl):
    run = cli_json("check", env=pocl, prefix=["prlimit", f"--data={2 << 30}"])
    assert (run.code, run.findings(state="new", severity="error")) == (2, [])
    assert "ulimit -d" in run.err


@pytest.mark.parametrize("regression", [{"POCL_MAX_WORK_GROUP_SIZE": "256"}, {"POCL_MEMORY_LIMIT": "1"}])
def test_confinement_excuses_only_what_it_explains(pocl, regression):
    run = cli_json("check", env=pocl | regression, prefix=["taskset", "-c", "0", "prlimit", f"--data={1 << 40}"])
    assert run.code == 1


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two CPUs")
def test_fewer_cpus_is_incomplete_and_more_is_a_gain():
    assert cli("record", "--backend=host").code == 0
    confined = cli_json("check", prefix=["taskset", "-c", "0"])
    assert (confined.code, confined.findings(state="new")) == (2, [])
    assert "CPU affinity is 1 CPU" in confined.err
    assert cli("record", "--backend=host", "--update", prefix=["taskset", "-c", "0"]).code == 0
    assert cli_json("check").findings(rule="baseline.gained", property="compute_units")


def test_two_recordings_differ_only_in_time_and_drifting_values(pocl):
    first = BASELINE.read_text().splitlines()
    assert cli("record", "--backend=opencl", "--depth=device", env=pocl).code == 0
    changed = [old for old, new in zip(first, BASELINE.read_text().splitlines(), strict=True) if old != new]
    assert all('"time"' in line or "CLOCK_FREQUENCY" in line for line in changed)


def test_the_api_does_what_the_command_does(pocl, monkeypatch):
    for name, value in (pocl | {"POCL_MAX_WORK_GROUP_SIZE": "256"}).items():
        monkeypatch.setenv(name, value)
    result = xcheck.check()
    assert (result.verdict, result.exit_code) == ("fail", 1)
    assert [finding.message for finding in result.failures] == [
        finding["message"] for finding in cli_json("check").findings(state="new", severity="error")
    ]
    assert xcheck.devices(result.snapshot)[0].properties["max_work_group_size"] == 256
    with pytest.raises(TypeError, match="Did you mean backends"):
        xcheck.check(backend=["opencl"])


def test_check_saves_snapshots_but_never_over_a_baseline(pocl):
    before = BASELINE.read_bytes()
    for _ in range(2):
        assert cli("check", "--save=nights", env=pocl).code == 0
    saved = sorted(Path("nights").iterdir())
    assert len(saved) == 2
    assert re.fullmatch(rf"{re.escape(socket.gethostname())}-\d{{8}}T\d{{6}}Z\.json", saved[0].name)
    Path("link.json").symlink_to(BASELINE)
    for option in (
        f"--save={BASELINE}",
        "--save=baselines",
        "--save=link.json",
        f"--output=json={BASELINE}",
        f"--output=text={saved[0]}",
    ):
        assert cli("check", option, env=pocl).code == 2, option
    assert (BASELINE.read_bytes(), list(BASELINE.parent.iterdir())) == (before, [BASELINE])


def test_secrets_and_paths_in_the_environment_are_not_stored(pocl):
    env = pocl | {"POCL_API_TOKEN": "hunter2", "POCL_CACHE_DIR": "/var/tmp/job17", "POCL_DEBUG": "0"}
    text = cli("snapshot", "--backend=opencl", "--depth=device", env=env).out
    assert ("hunter2" in text, "job17" in text, "POCL_DEBUG" in text) == (False, False, True)


@pytest.mark.parametrize("home", ["/proc/none", ""])
def test_a_job_without_a_home_folder_still_checks(home):
    env = {"OCL_ICD_VENDORS": runtimes.opencl("pocl"), "OCL_ICD_FILENAMES": "", "XDG_CACHE_HOME": ""}
    assert cli("record", "--backend=opencl", env=env).code == 0
    as_user = ["setpriv", "--bounding-set=-dac_override"] * (os.getuid() == 0)
    assert cli("check", "--fail-on=info", env=env | {"HOME": home}, prefix=as_user).code == 0


def test_a_report_does_not_overwrite_a_dump():
    dump = (runtimes.ROOT / "tests/fixtures/h100-nvidia-smi.xml").read_bytes()
    Path("nodes").mkdir()
    Path("nodes/n1.xml").write_bytes(dump)
    assert (cli("fleet", "nodes", "--output=json=nodes/n1.xml").code, Path("nodes/n1.xml").read_bytes()) == (2, dump)
