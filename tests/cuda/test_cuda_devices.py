"""CUDA and NVML at depth `device`, on the libraries that the tests compile."""

import json
import subprocess
import sys

import pytest

from fake_cuda import H100, attribute_key

CU = "CU_DEVICE_ATTRIBUTE_"


def lint(machine, backend="cuda"):
    return machine.run("lint", f"--backend={backend}", "--depth=device", "--timeout=1")


def test_the_h100s_answers_are_decoded(nvidia):
    devices = nvidia(devices=2).run("show", "--backend=cuda", "--depth=device").json["devices"]
    wanted = {"name": H100["name"], "compute_units": 132, "global_mem_bytes": H100["total"], "max_clock_mhz": 1980}
    wanted |= {"pci_address": "0000:01:06.0", "compute_capability": "9.0", "driver_version": "13.0"}
    assert wanted.items() <= devices[1]["properties"].items()
    queries = devices[1]["queries"]
    assert sum(name.startswith(CU) for name in queries) == len(H100["attrs"])
    assert queries[f"{CU}MEMPOOL_SUPPORTED_HANDLE_TYPES"] == [
        "CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR",
        "CU_MEM_HANDLE_TYPE_FABRIC",
    ]
    assert (queries[f"{CU}NUMA_ID"], queries["cuDeviceCanAccessPeer"]) == (-1, ["GPU0"])


def test_values_agree_with_pycuda(nvidia):
    machine = nvidia(pycuda=True)
    script = """
import json, pycuda.driver as cuda
cuda.init()
device = cuda.Device(0)
print(json.dumps({str(key): int(value) for key, value in device.get_attributes().items()}))"""
    theirs = json.loads(subprocess.check_output([sys.executable, "-c", script], env=machine.env))
    ours = machine.run("show", "--backend=cuda", "--depth=device").json["devices"][0]["queries"]
    numbers = {name: ours[CU + name] for name in theirs if isinstance(ours.get(CU + name), int)}
    assert len(numbers) > 80
    assert numbers.items() <= theirs.items()


def test_attributes_newer_than_the_table_are_recorded_and_missed(nvidia):
    machine = nvidia().record()
    machine.cuda.set(170, 5).set(185, 1)
    gained = machine.run("check").findings(rule="baseline.gained")
    assert [one["query"] for one in gained] == [f"{CU}170", f"{CU}185"]
    machine.record().cuda.set(185, None).set(170, 4)
    changed = {one["query"]: one["severity"] for one in machine.run("check").findings(state="new")}
    assert changed == {f"{CU}185": "error", f"{CU}170": "warning"}


def test_an_attribute_that_an_older_xcheck_stored_by_number_is_the_same_one(nvidia, tmp_path):
    machine = nvidia().record("--baseline=old.json")
    (tmp_path / "old.json").write_text((tmp_path / "old.json").read_text().replace(f"{CU}CLUSTER_LAUNCH", f"{CU}120"))
    machine.cuda.set(120, 0)
    assert machine.run("check", "--baseline=old.json").findings(query=f"{CU}CLUSTER_LAUNCH", severity="error")


@pytest.mark.parametrize(("code", "words"), [(803, "different driver releases"), (34, "stub"), (802, "fabricmanager")])
def test_a_failed_start_is_one_finding_that_says_what_to_do(nvidia, code, words):
    machine = nvidia(devices=2).record()
    machine.cuda.fault("cuInit", code)
    run = machine.run("check")
    [finding] = run.findings(state="new")
    assert (run.code, finding["rule"]) == (1, "driver.start")
    assert str(code) in finding["message"]
    assert words in finding["message"]


@pytest.mark.parametrize(
    ("attribute", "value", "rule", "severity"),
    [
        ("MAX_BLOCK_DIM_X", 2048, "consistency.limits", "error"),
        ("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN", 1 << 20, "consistency.limits", "error"),
        ("UNIFIED_ADDRESSING", 0, "consistency.feature", "error"),
        ("MULTIPROCESSOR_COUNT", 0, "consistency.zero", "error"),
        ("CLOCK_RATE", 5000, "consistency.implausible", "warning"),
        ("TEXTURE_ALIGNMENT", 500, "consistency.implausible", "warning"),
        ("CLUSTER_LAUNCH", 7, "consistency.implausible", "warning"),
        ("PCI_BUS_ID", 9, "consistency.pci_address", "error"),
        ("WARP_SIZE", None, "spec.required_query", "error"),
    ],
)
def test_each_rule_fires_on_its_fault_alone(nvidia, attribute, value, rule, severity):
    machine = nvidia()
    assert lint(machine).findings() == []
    machine.cuda.set(attribute, value)
    assert [(one["rule"], one["severity"]) for one in lint(machine).findings()] == [(rule, severity)]


@pytest.mark.parametrize(
    ("spoil", "rule"),
    [
        (lambda cuda: cuda.put(width120=8), "size.overrun"),
        (lambda cuda: cuda.put(width120=1), "size.unwritten"),
        (lambda cuda: cuda.fault(attribute_key(120), "crash"), "driver.crash"),
        (lambda cuda: cuda.fault(attribute_key(120), "hang"), "driver.hang"),
        (lambda cuda: cuda.fault(attribute_key(120), 999), "driver.query_error"),
    ],
)
def test_a_misbehaving_attribute_is_pinned(nvidia, spoil, rule):
    machine = nvidia()
    spoil(machine.cuda)
    assert [(one["rule"], one["query"]) for one in lint(machine).findings()] == [(rule, f"{CU}CLUSTER_LAUNCH")]


def test_nvml_reads_the_layout_and_survives_any_name(nvidia):
    machine = nvidia()
    machine.nvml.put(mig=1, slice0="NVIDIA H100 MIG 3g.40gb", slice2="NVIDIA H100 MIG 1g.10gb", name=b"H100 \xf8")
    [device] = machine.run("show", "--backend=nvml").json["devices"]
    wanted = {"slice_layout": ["1g.10gb", "3g.40gb"], "name": "H100 \\xf8", "global_mem_bytes": H100["total"]}
    assert wanted.items() <= device["properties"].items()


def test_a_gpu_that_fell_off_the_bus_is_one_loss(nvidia):
    machine = nvidia(devices=2).record()
    machine.nvml.fault("handle", 15, device=1)
    run = machine.run("check")
    assert (run.code, [one["rule"] for one in run.findings(state="new") if one["rule"].startswith("baseline")]) == (
        1,
        ["baseline.query_lost"],
    )
    assert "NVML_ERROR_GPU_IS_LOST" in run.out


def test_a_mismatched_nvml_says_what_to_do(nvidia):
    machine = nvidia()
    machine.nvml.fault("init", 18)
    [finding] = lint(machine, "nvml").findings()
    assert (finding["rule"], "reboot" in finding["message"]) == ("driver.start", True)
