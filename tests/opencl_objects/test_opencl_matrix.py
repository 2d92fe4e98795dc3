"""The real drivers: their known faults are found, and a driver that hasn't changed is green."""

import pytest

import runtimes
import xcheck
from running import cli_json

ENQUEUE = ("size.mismatch", "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES")
SYNC_DEVICES = ("size.unset", "CL_DEVICE_COMMAND_BUFFER_SYNC_DEVICES_KHR")
POCL = {("protocol.invalid_name", "clGetEventProfilingInfo"), ("protocol.null_handle", "clGetContextInfo")}
SUB_GROUP_SIZE = ("spec.required_query", "CL_KERNEL_COMPILE_SUB_GROUP_SIZE_INTEL")
INTEL = {("spec.required_query", "CL_QUEUE_DEVICE_DEFAULT"), ("protocol.null_pointer", "clGetImageInfo")}

# Every error and warning about an object.
OBJECT_FAULTS = {
    "pocl": {*POCL, ("driver.crash", "CL_CONTEXT_PROPERTIES")},
    "rusticl": {
        ("driver.crash", "CL_PROGRAM_BINARIES"),
        ("consistency.echo", "CL_IMAGE_DEPTH"),
        ("consistency.echo", "CL_IMAGE_ARRAY_SIZE"),
    },
    "clover": set(),
    "oclgrind": set(),
    "pocl-5.0": {*POCL, SUB_GROUP_SIZE},
    "pocl-6.0": {*POCL, SUB_GROUP_SIZE},
    "pocl-7.1": {*POCL, SUB_GROUP_SIZE},
    **{f"intel-{version}": INTEL for version in runtimes.INTEL_VERSIONS},
}
# Some of those about the device, by family of rules.
DEVICE_FAULTS = {
    "pocl": {ENQUEUE},
    "pocl-5.0": {ENQUEUE},
    "pocl-6.0": {ENQUEUE, SYNC_DEVICES},
    "pocl-7.1": {ENQUEUE, SYNC_DEVICES, ("", "CL_DEVICE_SUB_GROUP_SIZES_INTEL")},
    "intel-2024.2.1": {("consistency.", "_VECTOR_WIDTH_HALF")},
    "oclgrind": {("spec.", "CL_DEVICE_TYPE")},
}
# Every trial that fails or crashes. Each also does in a program of a few lines.
FAILED_TRIALS = {
    "pocl": set(),
    "rusticl": set(),
    "oclgrind": set(),
    "pocl-5.0": {"sub_group_size"},
    "pocl-6.0": {"sub_group_size", "compile_cl_intel_subgroups_short"},
    "pocl-7.1": {"compile_cl_intel_subgroups_char", "compile_cl_intel_subgroups_short"},
    "intel-2024.2.1": {"compile_cl_khr_subgroup_clustered_reduce"},
    "intel-2025.0.5": set(),
    "intel-2025.2.2": set(),
    "intel-2026.2.1": set(),
}
# This ends Intel's older compilers in their code generator, so it may depend on the CPU.
MAY_FAIL = dict.fromkeys(("intel-2024.2.1", "intel-2025.0.5"), frozenset({"compile_cl_khr_subgroup_shuffle_relative"}))


def drivers(table):
    return [pytest.param(name, marks=[pytest.mark.matrix] * ("-" in name)) for name in table]


def run(command, name, *arguments):
    env = runtimes.MESA_ENV | {"POCL_MEMORY_LIMIT": "2"}  # a size that any machine has room to try
    driver = f"opencl={runtimes.opencl(name)}"
    return cli_json(command, "--backend", "opencl", "--driver", driver, *arguments, env=env)


def faults(report):
    return [one for one in report.json["findings"] if one["severity"] != "info"]


def recorded_twice(name, *arguments):
    for path in ("first.json", "second.json"):
        report = run("record", name, "--baseline", path, *arguments)
        assert report.code == 0, report
    assert xcheck.load("first.json").drivers == xcheck.load("second.json").drivers
    return report


@pytest.mark.parametrize("name", drivers(OBJECT_FAULTS))
def test_lint_finds_the_drivers_faults_and_no_other_in_its_objects(name):
    found = faults(run("lint", name))
    assert {(one["rule"], one["query"]) for one in found if one["object"]} == OBJECT_FAULTS[name]
    for family, query in DEVICE_FAULTS.get(name, ()):
        assert [one for one in found if one["rule"].startswith(family) and (one["query"] or "").endswith(query)], query


@pytest.mark.parametrize("name", drivers(OBJECT_FAULTS))
def test_two_records_are_equal_and_the_check_is_green(name, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))  # so only the second finds its program in the driver's cache
    recorded_twice(name)
    report = run("check", name, "--baseline", "first.json")
    assert report.code == 0, report
    assert {one["state"] for one in report.json["findings"]} <= {"known"}


@pytest.mark.parametrize("name", drivers(FAILED_TRIALS))
def test_trials_fail_only_where_the_driver_does_and_alike_each_time(name):
    report = recorded_twice(name, "--depth", "trials")
    failed = {one["query"] for one in faults(report) if one["object"] == "trial"}
    assert failed - MAY_FAIL.get(name, set()) == FAILED_TRIALS[name]


@pytest.mark.matrix
def test_a_queue_on_the_device_is_asked_too():
    assert run("record", "intel-2026.2.1", "--baseline", "b.json").code == 0
    answers = xcheck.load("b.json").drivers[0].platforms[0].devices[0].answers
    assert answers["device_queue:CL_QUEUE_DEVICE_DEFAULT"].value == "device_queue"
    assert answers["device_queue:CL_QUEUE_SIZE"].value > 0
