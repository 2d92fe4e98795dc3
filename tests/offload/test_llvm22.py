"""The real liboffload of LLVM 22: its host device, and its CUDA plug-in over the fake H100s."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import runtimes
from running import cli, cli_json

pytestmark = pytest.mark.usefixtures("llvm22")

OFFLOAD = ("--backend", "offload")
NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}
H100 = "NVIDIA H100 80GB HBM3"


def gpu_answers(snapshot):
    platforms = [platform for driver in snapshot["drivers"] for platform in driver.get("platforms", [])]
    (cuda,) = [one for one in platforms if one["answers"]["OL_PLATFORM_INFO_NAME"]["value"] == "CUDA"]
    return cuda["devices"][0]["answers"]


def test_the_hosts_faults_are_found_and_then_known():
    lint = cli_json("lint", *OFFLOAD, env=NO_GPU)
    assert lint.code == 1
    assert {(one["rule"], one["severity"], one["query"], one["object"]) for one in lint.findings()} == {
        ("driver.crash", "error", "olCreateQueue", "queue"),
        ("driver.crash", "error", "olMemAlloc", "device_memory"),
        ("driver.crash", "error", "olMemAlloc", "managed_memory"),
        ("driver.crash", "error", "olMemAlloc", "host_memory"),
        ("driver.crash", "error", "olCreateProgram", "program"),
        ("consistency.implausible", "warning", "OL_DEVICE_INFO_MAX_CLOCK_FREQUENCY", None),
        ("consistency.implausible", "warning", "OL_DEVICE_INFO_MEMORY_CLOCK_RATE", None),
        ("consistency.zero", "warning", "OL_DEVICE_INFO_VENDOR_ID", None),
        ("consistency.zero", "warning", "OL_DEVICE_INFO_GLOBAL_MEM_SIZE", None),
        ("consistency.zero", "warning", "OL_DEVICE_INFO_MAX_MEM_ALLOC_SIZE", None),
        ("cross.unpaired", "info", None, None),
    }
    assert cli("record", *OFFLOAD, env=NO_GPU).code == 0
    check = cli_json("check", env=NO_GPU)
    assert check.code == 0
    assert {one["state"] for one in check.findings()} == {"known"}


def test_the_users_variables_change_nothing():
    plain, tuned = (
        cli("snapshot", *OFFLOAD, env=NO_GPU | env).json["drivers"]
        for env in ({}, {"OFFLOAD_TRACE": 1, "OFFLOAD_DISABLE_VALIDATION": 1})
    )
    assert plain == tuned


def test_answers_agree_with_llvms_own_tool(nvidia):
    tool = runtimes.program("llvm-offload-device-info-22")
    printed = subprocess.run([tool], env=nvidia.env, capture_output=True, text=True, check=True).stdout
    theirs = dict(re.findall(r"^(\w[\w ]+): (.*)$", printed.split("\n\n")[1], re.MULTILINE))
    ours = cli_json("show", *OFFLOAD, env=nvidia.env).json["devices"][0]["properties"]
    assert (ours["name"], ours["uuid"].replace("-", "")) == (theirs["Name"], theirs["UID"].removeprefix("CUDA-")[:32])
    for name, label in {
        "compute_units": "Num Compute Units",
        "max_clock_mhz": "Max Clock Frequency",
        "memory_clock_mhz": "Memory Clock Rate",
        "global_mem_bytes": "Global Mem Size",
        "local_mem_bytes": "Work Group Shared Mem Size",
        "max_work_group_size": "Max Work Group Size",
        "vendor_id": "Vendor ID",
    }.items():
        assert ours[name] == int(theirs[label].split()[0]), name


def test_gpus_are_paired_and_sound_and_answer_for_every_object(nvidia):
    lint = cli_json("lint", *OFFLOAD, "--backend=cuda", env=nvidia.env)
    assert lint.findings(backend="offload", device=H100) == []
    answers = gpu_answers(cli("snapshot", *OFFLOAD, env=nvidia.env).json)
    for key, value in {
        "queue:OL_QUEUE_INFO_DEVICE": "device",
        "event:OL_EVENT_INFO_QUEUE": "queue",
        "managed_memory:OL_MEM_INFO_TYPE": "OL_ALLOC_TYPE_MANAGED",
        "host_memory_end:OL_MEM_INFO_BASE": "host_memory",
        "kernel:OL_SYMBOL_INFO_KIND": "OL_SYMBOL_KIND_KERNEL",
        "global_variable:OL_SYMBOL_INFO_GLOBAL_VARIABLE_SIZE": 64,
    }.items():
        assert answers[key]["value"] == value
    assert answers["kernel:olGetSymbolInfo"]["paths"]["wrong_kind"] == "OL_ERRC_SYMBOL_KIND"


def test_one_gpus_loss_is_blamed_on_that_gpu(nvidia):
    assert cli("record", *OFFLOAD, env=nvidia.env).code == 0
    assert cli("check", env=nvidia.env).code == 0
    nvidia.cuda.set("MULTIPROCESSOR_COUNT", 66, device=1).put(memory=40 << 30, device=1)
    check = cli_json("check", env=nvidia.env)
    assert check.code == 1
    assert [(one["property"], one["position"]) for one in check.findings(state="new")] == [
        ("compute_units", 1),
        ("global_mem_bytes", 1),
    ]


def test_a_hidden_gpu_is_the_jobs_confinement(nvidia):
    cli("record", *OFFLOAD, env=nvidia.env)
    for visible in ("1", ""):
        check = cli("check", env=nvidia.env | {"CUDA_VISIBLE_DEVICES": visible})
        assert (check.code, "CUDA_VISIBLE_DEVICES" in check.text) == (2, True)
    assert cli("check", "--visible-only", env=nvidia.env | {"CUDA_VISIBLE_DEVICES": "1"}).code == 0
    nvidia.cuda.put(devices=0)
    assert cli("check", env=nvidia.env).code == 1


def test_depth_device_makes_no_context_and_loses_no_gpu(nvidia):
    log = Path("contexts").absolute()
    env = nvidia.env | {"FAKE_CONTEXT_LOG": log}
    cli("record", *OFFLOAD, env=env)
    assert log.read_text().split() == ["0", "1"], "one for each GPU, although the host crashes five times"
    log.unlink()
    shallow = cli("check", "--depth=device", env=env)
    assert (shallow.code, log.exists(), "makes a context" in shallow.text) == (0, False, True)

    cli("record", *OFFLOAD, "--depth=device", "--baseline=shallow.json", env=env)
    deeper = cli_json("check", "--depth=objects", "--baseline=shallow.json", env=env)
    assert {one["rule"] for one in deeper.findings(state="new")} <= {"cross.unpaired"}


def test_a_gpu_without_room_for_a_context_is_not_the_drivers_fault(nvidia):
    cli("record", *OFFLOAD, env=nvidia.env)
    nvidia.cuda.fault("cuCtxCreate", 999)
    assert cli_json("check", env=nvidia.env).findings(rule="driver.start")
    nvidia.cuda.fault("cuCtxCreate", 46)
    assert cli("check", env=nvidia.env).code == 2


def test_the_host_does_not_make_up_for_drivers_without_a_device(nvidia):
    nvidia.cuda.put(devices=0)
    nvidia.nvml.put(devices=0)
    record = cli("record", env=nvidia.env | {"OCL_ICD_VENDORS": runtimes.opencl("rusticl")})
    assert (record.code, "No driver yields a device" in record.text) == (2, True)


def test_the_tables_are_what_the_script_makes_of_the_header():
    header = runtimes.existing(Path("/usr/lib/llvm-22/include/offload/OffloadAPI.h"), "liboffload-22-dev")
    code = "import json, sys, generate_offload_tables as g; print(json.dumps(g.tables(open(sys.argv[1]).read())))"
    made = subprocess.check_output([sys.executable, "-B", "-c", code, header], cwd=runtimes.ROOT / "scripts")
    assert json.loads(made) == json.loads((runtimes.ROOT / "backends/xcheck_offload/tables.json").read_text())
