"""Another tool's output holds the values that xcheck's own probe stores for the same driver."""

import os
import subprocess

import pytest

import runtimes
import xcheck
from dump_samples import CLINFO, H100, changes, h100, saved
from fake_cuda import FakeNvidia
from running import cli, cli_json

MATRIX = [
    *(f"pocl-{version}" for version in runtimes.POCL_VERSIONS),
    *(f"intel-{version}" for version in runtimes.INTEL_VERSIONS),
]
DRIVERS = ["pocl", "rusticl", "clover", "oclgrind", *(pytest.param(name, marks=pytest.mark.matrix) for name in MATRIX)]


def clinfo(driver, *options):
    env = {**os.environ, **runtimes.MESA_ENV, "OCL_ICD_VENDORS": str(driver)}
    if driver.name == "libintelocl.so":
        # Intel's folder also brings Khronos' loader, which takes only a folder of vendors.
        saved(f"{driver}\n", "intel.icd")
        env |= {"LD_LIBRARY_PATH": str(driver.parent), "OCL_ICD_VENDORS": os.getcwd()}
    command = [runtimes.program("clinfo"), *options]
    return subprocess.run(command, env=env, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True).stdout


def assert_alike(snapshot, dump, least):
    for old, new in ((snapshot, dump), (dump, snapshot)):
        result = xcheck.diff(old, new)
        assert (result.verdict, changes(result), result.gaps) == ("pass", [], []), (old, new, result.findings)
        assert result.compared >= least


@pytest.mark.parametrize("name", DRIVERS)
def test_every_form_of_clinfo_agrees_with_a_real_driver(name):
    driver = runtimes.opencl(name)
    snapshot = saved(cli("snapshot", "--backend=opencl", f"--driver=opencl={driver}", env=runtimes.MESA_ENV).out, "own")
    for options in ([], ["--raw"], ["--json"], ["-a"], ["--raw", "-A"], ["--json", "-A"]):
        assert_alike(snapshot, saved(clinfo(driver, *options), f"clinfo{''.join(options)}"), least=50)


@pytest.mark.parametrize("options", [[], ["--raw"], ["--json"], ["--null-platform"]])
def test_a_dump_is_a_baseline(options):
    driver = runtimes.opencl("pocl")
    check = ("check", "--baseline", saved(clinfo(driver, *options)), f"--driver=opencl={driver}")
    assert cli(*check).code == 0
    run = cli_json(*check, env={"POCL_MAX_WORK_GROUP_SIZE": 256})
    assert run.code == 1
    assert run.findings(rule="baseline.shrunk", query="CL_DEVICE_MAX_WORK_GROUP_SIZE", expected=4096, actual=256)


@pytest.mark.parametrize("options", [["-l"], ["-l", "--raw"], ["-l", "--json"], ["--prop", "CL_DEVICE_MAX"]])
def test_a_listing_is_too_little(options):
    run = cli("lint", saved(clinfo(runtimes.opencl("pocl"), *options)))
    assert run.code == 2
    assert "too little" in run.text


@pytest.mark.parametrize("options", [[], ["--raw"], ["--json"]])
def test_one_chosen_device_loses_no_other(options, tmp_path):
    vendors = FakeNvidia(tmp_path / "nvidia", devices=2).opencl.folder
    whole, one = saved(clinfo(vendors, *options), "whole"), saved(clinfo(vendors, "-d", "0:1", *options), "one")
    result = xcheck.diff(whole, one)
    assert (result.verdict, changes(result)) == ("incomplete", [])
    assert result.compared > 100
    assert (xcheck.diff(one, whole).verdict, changes(xcheck.diff(one, whole))) == ("pass", [])


@pytest.mark.parametrize("name", H100)
def test_the_h100s_dumps_agree_with_its_probe(name, tmp_path):
    fake = FakeNvidia(tmp_path / "nvidia")
    backend = {"c": "opencl", "d": "cuda", "n": "nvml"}[name[0]]
    fake.nvml.put(clock3=1545, bar1=1 << 37, power=700_000)
    chosen = [f"--driver=opencl={fake.opencl.library}"] * (backend == "opencl")  # the real machine also had PoCL
    check = ("check", "--baseline", h100(name), *chosen)
    run = cli_json(*check, "--save=own.json", env=fake.env)
    assert (run.code, [one for one in run.json["findings"] if one["rule"].startswith("baseline.")]) == (0, [])
    assert_alike("own.json", h100(name), least={"opencl": 115, "cuda": 45, "nvml": 20}[backend])

    fake.opencl.set("CL_DEVICE_MAX_CLOCK_FREQUENCY", 1755)
    fake.cuda.set("CLOCK_RATE", 1_755_000)
    fake.nvml.put(clock1=1755)
    assert cli_json(*check, env=fake.env).findings(rule="baseline.shrunk", expected=1980, actual=1755)


@pytest.mark.parametrize("clinfo_name", CLINFO)
@pytest.mark.parametrize("cuda_name", ["devicequery.txt", "devicequerydrv.txt"])
def test_three_tools_see_one_device(clinfo_name, cuda_name):
    paths = [h100(name) for name in (clinfo_name, cuda_name, "nvidia-smi.xml")]
    together = saved("\n$ next\n".join(path.read_text() for path in paths))
    for sources in (paths, [together]):
        result = xcheck.lint(*sources)
        assert result.snapshot.backends in (["opencl", "cuda", "nvml"], ["cuda", "nvml", "opencl"])
        assert (result.gaps, [one for one in result.findings if one.rule.startswith("cross.")]) == ([], [])

    # Only a certain pairing makes these errors.
    paths[1] = saved(paths[1].read_text().replace("(132) Multi", "(114) Multi"), "cuda")
    paths[2] = saved(paths[2].read_text().replace("<current_ecc>Enabled", "<current_ecc>Disabled"), "nvml")
    found = {(one.property, one.severity) for one in xcheck.lint(*paths).findings if one.rule == "cross.mismatch"}
    assert found == {("compute_units", "error"), ("ecc", "error")}
