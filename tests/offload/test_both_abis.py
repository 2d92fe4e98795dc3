"""What LLVM 22's host can't do, and the newer ABI, against the library of tests/drivers/offload.c."""

import re

import pytest

import runtimes
from fake_cuda import FakeCuda
from fake_opencl import FakeOpenCL
from running import cli, cli_json

BOTH = pytest.mark.parametrize("abi", ["22", "newer"])


@pytest.fixture
def run(fakes):
    def run(command, abi, changes="", *more):
        options = ("--backend=offload", f"--driver=offload={fakes[abi]}", *more)
        return (cli if command == "snapshot" else cli_json)(command, *options, env={"FAKE_OFFLOAD": changes})

    return run


def faults(result):
    found = (one for one in result.findings(backend="offload") if one["rule"] != "cross.unpaired")
    return {(one["rule"], one["severity"], one["query"]) for one in found if one["state"] == "new"}


def host_of(snapshot):
    platform = snapshot.json["drivers"][-1]["platforms"][-1]
    device = platform["devices"][0]
    return platform["answers"] | device["answers"] | snapshot.json["identity"]["records"][device["id"]]


@BOTH
def test_a_sound_library_is_green_and_stable(run, abi):
    assert faults(run("lint", abi)) == set()
    assert run("snapshot", abi).json["drivers"] == run("snapshot", abi).json["drivers"]
    assert (run("record", abi).code, run("check", abi).code) == (0, 0)


def test_every_property_of_the_reference_is_answered(run):
    reference = runtimes.outside_data("reference/liboffload-properties.txt").read_text()
    answers = host_of(run("snapshot", "newer"))
    answered = {key.rpartition(":")[2] for key, answer in answers.items() if "value" in answer}
    assert set(re.findall(r"OL_[A-Z]+_INFO_\w+", reference)) <= answered
    types = {answer["value"] for key, answer in answers.items() if key.endswith("OL_MEM_INFO_TYPE")}
    assert types == set(re.findall(r"OL_ALLOC_TYPE_\w+", reference))


@BOTH
def test_ids_that_moved_are_read_right(run, abi):
    gpu = run("show", abi).json["devices"][0]["properties"]
    assert "fma" in gpu["single_fp_config"]
    assert (gpu["native_vector_width_double"], gpu["native_vector_width_half"], gpu["fp16"]) == (1, 0, False)
    assert gpu.get("warp_size") == {"22": None, "newer": 32}[abi]


def test_an_upgrade_to_the_newer_abi_only_gains(run):
    run("record", "22")
    check = run("check", "newer")
    assert check.code == 0
    assert ("baseline.gained", "info", "OL_DEVICE_INFO_NUM_LANES") in faults(check)
    run("record", "newer", "", "--update")
    assert ("baseline.query_lost", "error", "OL_DEVICE_INFO_NUM_LANES") in faults(run("check", "22"))


DEVICE = "OL_DEVICE_INFO_"
FAULTS = {
    "gpu:NUM_COMPUTE_UNITS=0": ("consistency.zero", "error", f"{DEVICE}NUM_COMPUTE_UNITS"),
    "host:NUM_COMPUTE_UNITS=0": ("consistency.zero", "error", f"{DEVICE}NUM_COMPUTE_UNITS"),
    "gpu:WORK_GROUP_LOCAL_MEM_SIZE=0": ("consistency.zero", "error", f"{DEVICE}WORK_GROUP_LOCAL_MEM_SIZE"),
    "gpu:MAX_WORK_SIZE_PER_DIMENSION=0": ("consistency.zero", "error", f"{DEVICE}MAX_WORK_SIZE_PER_DIMENSION"),
    "gpu:DOUBLE_FP_CONFIG=0": ("consistency.zero", "error", f"{DEVICE}DOUBLE_FP_CONFIG"),
    "gpu:PRODUCT_NAME=": ("consistency.zero", "error", f"{DEVICE}PRODUCT_NAME"),
    "host:SYMBOL_GLOBAL_VARIABLE_ADDRESS=0": ("consistency.zero", "error", "OL_SYMBOL_INFO_GLOBAL_VARIABLE_ADDRESS"),
    "gpu:MAX_CLOCK_FREQUENCY=1980000": ("consistency.implausible", "warning", f"{DEVICE}MAX_CLOCK_FREQUENCY"),
    "gpu:ADDRESS_BITS=63": ("consistency.implausible", "warning", f"{DEVICE}ADDRESS_BITS"),
    "gpu:GLOBAL_MEM_SIZE=1000": ("consistency.limits", "error", f"{DEVICE}MAX_MEM_ALLOC_SIZE"),
    "gpu:MEM_SIZE=512": ("consistency.limits", "error", "OL_MEM_INFO_SIZE"),
    "host:MEM_TYPE=1": ("consistency.echo", "error", "OL_MEM_INFO_TYPE"),
    "host:TYPE=2 host:WORK_GROUP_LOCAL_MEM_SIZE=1": ("consistency.echo", "error", f"{DEVICE}TYPE"),
    "wide:GLOBAL_MEM_SIZE": ("size.mismatch", "error", f"{DEVICE}GLOBAL_MEM_SIZE"),
    "wide:SYMBOL_KIND": ("size.mismatch", "error", "OL_SYMBOL_INFO_KIND"),
    "lax:PLATFORM_NAME": ("protocol.short_buffer", "error", "OL_PLATFORM_INFO_NAME"),
    "missing:VENDOR_ID": ("spec.required_query", "error", f"{DEVICE}VENDOR_ID"),
    "only_base": ("spec.required_query", "error", "OL_MEM_INFO_BASE"),
    "crash:MEM_SIZE": ("driver.crash", "error", "OL_MEM_INFO_SIZE"),
    "no_managed": ("driver.create", "error", "olMemAlloc"),
    "no_start": ("driver.start", "error", None),
}


@pytest.mark.parametrize(("number", "changes"), list(enumerate(FAULTS)))
def test_each_fault_is_one_finding(run, number, changes):
    assert faults(run("lint", ("22", "newer")[number % 2], changes)) == {FAULTS[changes]}


@BOTH
def test_a_variables_query_must_be_refused_for_a_kernel(run, abi):
    found = faults(run("lint", abi, "any_kind"))
    assert found == {("protocol.wrong_object", "error", f"olGetSymbolInfo{suffix}") for suffix in ("", "Size")}


@pytest.mark.parametrize(
    ("changes", "queries"),
    [
        ("gpu:HALF_FP_SUPPORT=1", {f"{DEVICE}HALF_FP_CONFIG"}),
        ("host:HALF_FP_SUPPORT=1", set()),
        ("gpu:DOUBLE_FP_SUPPORT=0 gpu:DOUBLE_FP_CONFIG=0 gpu:NATIVE_VECTOR_WIDTH_DOUBLE=0", set()),
        ("host:NUM_LANES=0", {f"{DEVICE}NUM_LANES"}),
        ("lax:FUTURE_FEATURE", {f"{DEVICE}FUTURE_FEATURE"}),
        ("missing:FUTURE_FEATURE missing:COOPERATIVE_LAUNCH_SUPPORT", set()),
    ],
)
def test_exemptions_and_unknown_queries(run, changes, queries):
    assert {query for _, _, query in faults(run("lint", "newer", changes))} == queries


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ("untraced", "OFFLOAD_TRACE doesn't show"),
        ("shifted_errors", "which no known release does"),
        ("wide:GLOBAL_MEM_SIZE wide:SINGLE_FP_CONFIG", "has 12 bytes, not 8"),
        ("new_parameter", "unknown parameter Priority"),
    ],
)
def test_an_unknown_abi_is_refused_with_the_reason(run, changes, reason):
    lint = run("lint", "22", changes)
    assert (lint.code, faults(lint)) == (2, set())
    assert reason in lint.text
    assert run("record", "22", changes).code == 2


def test_another_library_is_not_taken_for_liboffload(tmp_path):
    lint = cli_json("lint", "--backend=offload", f"--driver=offload={FakeCuda(tmp_path).library}")
    assert "has no olInit" in lint.findings(rule="driver.start")[0]["message"]


@pytest.mark.parametrize(
    ("changes", "found"),
    [
        ("", set()),
        ("gpu:NUM_COMPUTE_UNITS=66", {("compute_units", "error")}),
        ("gpu:NUM_LANES=64", {("warp_size", "error")}),
        ("gpu:UID=unknown gpu:NUM_COMPUTE_UNITS=66", {("compute_units", "warning")}),
    ],
)
@pytest.mark.parametrize(("native", "fake"), [("cuda", FakeCuda), ("opencl", FakeOpenCL)])
def test_the_gpu_is_compared_with_the_native_one(run, tmp_path, native, fake, changes, found):
    options = (f"--backend={native}", f"--driver={native}={fake(tmp_path / native).library}", "--depth=device")
    lint = run("lint", "newer", changes, *options)
    assert {(one["property"], one["severity"]) for one in lint.findings(rule="cross.mismatch")} == found
    assert [one["device"] for one in lint.findings(rule="cross.unpaired")] == ["Host Offload Device"]


@pytest.mark.parametrize(
    ("name", "units", "conflict"), [("gfx1100", 264, False), ("gfx1100", 396, True), ("gfx90a", 264, True)]
)
def test_only_rdna_counts_twice_the_compute_units_of_opencl(run, tmp_path, name, units, conflict):
    options = ("--backend=opencl", f"--driver=opencl={FakeOpenCL(tmp_path / 'opencl').library}", "--depth=device")
    lint = run("lint", "newer", f"gpu:NAME={name} gpu:NUM_COMPUTE_UNITS={units}", *options)
    assert ("compute_units" in {one["property"] for one in lint.findings(rule="cross.mismatch")}) == conflict
