"""What only a real NVIDIA GPU can show. `nox -s gpu` runs these."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from running import cli, cli_json

pytestmark = pytest.mark.gpu

NVIDIA = ("--backend=cuda", "--backend=nvml", "--backend=opencl")
COMPAT = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "compat/libcuda.so.1")


def test_record_then_check_is_green_and_stays_so():
    assert cli("record", *NVIDIA).code == 0
    for _ in range(3):
        run = cli_json("check", "--fail-on=info")
        assert (run.code, run.json["notes"]) == (0, [])


def test_the_three_backends_see_one_device_and_agree():
    run = cli_json("lint", *NVIDIA, "--depth=device")
    assert [one for one in run.findings() if one["rule"].startswith("cross")] == []
    header = next(
        line for line in cli("show", *NVIDIA, "--depth=device").out.splitlines() if line.split()[:1] == ["cuda"]
    )
    assert header.split() == ["cuda", "nvml", "opencl"]


def test_every_trial_passes():
    Path("trials.json").write_text(cli("snapshot", *NVIDIA, "--depth=trials").out)
    run = cli_json("lint", "trials.json")
    on_gpu = [one for one in run.findings(object="trial") if "NVIDIA" in one["device"]]
    assert (on_gpu, run.json["gaps"]) == ([], [])
    assert run.findings(backend="cuda") == []


def test_a_job_without_the_gpu_is_incomplete():
    assert cli("record", *NVIDIA, "--depth=device").code == 0
    for visible in ("", "0,0"):
        run = cli_json("check", env={"CUDA_VISIBLE_DEVICES": visible})
        assert (run.code, run.findings(state="new")) == (2, [])


def test_values_agree_with_pycuda_and_pyopencl():
    script = """
import json, pycuda.driver as cuda, pyopencl as cl
cuda.init()
device = cuda.Device(0)
theirs = {f"CU_DEVICE_ATTRIBUTE_{key}": int(value) for key, value in device.get_attributes().items()}
theirs |= {"cuDeviceGetName": device.name(), "cuDeviceTotalMem": device.total_memory()}
gpu = next(platform for platform in cl.get_platforms() if "NVIDIA" in platform.name).get_devices()[0]
for name in ("MAX_COMPUTE_UNITS", "GLOBAL_MEM_SIZE", "LOCAL_MEM_SIZE", "WARP_SIZE_NV", "MAX_CLOCK_FREQUENCY"):
    theirs[f"CL_DEVICE_{name}"] = getattr(gpu, name.lower())
print(json.dumps(theirs))"""
    theirs = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    devices = cli_json("show", *NVIDIA, "--depth=device").json["devices"]
    first_gpu = (one for one in devices if one["position"] == 0 and "NVIDIA" in one["properties"]["name"])
    ours = {name: value for device in first_gpu for name, value in device["queries"].items()}
    shared = {name: ours[name] for name in theirs if name in ours and type(ours[name]) in (bool, type(theirs[name]))}
    assert len(shared) > 90
    assert shared.items() <= theirs.items()


def test_a_mismatched_library_is_one_finding_and_cannot_be_validated():
    lint = COMPAT.exists() and cli_json("lint", "--backend=cuda", f"--driver=cuda={COMPAT}")
    if not lint or not lint.findings():
        pytest.skip("the toolkit has no compat library that mismatches this kernel module")
    [finding] = lint.findings()
    assert (lint.code, "803" in finding["message"]) == (1, True)
    assert cli("validate", f"--driver=cuda={COMPAT.parent}").code == 2
