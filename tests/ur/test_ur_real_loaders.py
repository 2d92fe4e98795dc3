"""The real loaders, over real OpenCL drivers."""

import ctypes
import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

import runtimes
from fake_opencl import FakeOpenCL
from running import cli, cli_json

pytestmark = pytest.mark.matrix

OLD, MIDDLE, NEW = RELEASES = ("2025.0.5", "2025.2.2", "2026.2.1")
NATIVE = ("rusticl", "pocl", "pocl-7.1", "intel-2026.2.1")
D = "UR_DEVICE_INFO_"


def loader(release):
    return runtimes.prefix(f"intel-{release}") / "lib/libur_loader.so.0"


def xcheck(command, release, native, *more, env=None, run=cli_json, **options):
    drivers = [f"--driver=ur={loader(release)}", *(f"--driver=opencl={runtimes.opencl(name)}" for name in native)]
    env = runtimes.MESA_ENV | (env or {})
    return run(command, "--backend=ur", "--backend=opencl", *drivers, *more, env=env, **options)


def faults(run, rule, **wanted):
    return {(one["query"], one["actual"]) for one in run.findings(backend="ur", rule=rule, **wanted)}


def ur_device(baseline):
    drivers = json.loads(Path(baseline).read_text())["drivers"]
    return next(one for one in drivers if one["backend"] == "ur")["platforms"][0]["devices"][0]["answers"]


@pytest.mark.parametrize("release", RELEASES)
def test_record_then_check_is_green_and_stable(release):
    assert xcheck("record", release, NATIVE, "--baseline=first.json").code == 0
    run = xcheck("check", release, NATIVE, "--baseline=first.json", "--save=second.json")
    assert (run.code, {one["state"] for one in run.findings()}) == (0, {"known"})
    first, second = (json.loads(Path(name).read_text())["drivers"] for name in ("first.json", "second.json"))
    assert first == second
    devices = [len(one["platforms"][0]["devices"]) for one in first if one["backend"] == "ur" and "over" in one]
    assert devices == [1] * len(NATIVE)


@pytest.mark.parametrize("release", RELEASES)
def test_the_only_contradiction_is_the_write_image_arguments(release):
    run = xcheck("lint", release, NATIVE)
    found = [one for one in run.findings() if one["rule"].startswith("cross.")]
    expected = [("rusticl", f"{D}MAX_WRITE_IMAGE_ARGS", 64, 0, "error")] * (release != OLD)
    assert [
        (one["platform"], one["query"], one["expected"], one["actual"], one["severity"]) for one in found
    ] == expected


@pytest.mark.parametrize("release", RELEASES)
def test_the_overrun_is_measured_and_the_run_goes_on(release):
    run = xcheck("lint", release, ["pocl-7.1"])
    assert faults(run, "size.overrun") == {(f"{D}SUB_GROUP_SIZES_INTEL", 16384 - 4)}
    assert "16,384 bytes" in run.findings(rule="size.overrun")[0]["message"]
    assert (run.code, faults(run, "driver.crash"), run.json["gaps"]) == (1, set(), [])


def test_the_upgrade_that_loses_the_write_image_arguments_is_a_regression():
    xcheck("record", OLD, ["rusticl"])
    run = xcheck("check", NEW, ["rusticl"])
    losses = [one for one in run.findings(severity="error") if one["rule"].startswith("baseline.")]
    assert (run.code, [(one["query"], one["actual"]) for one in losses]) == (1, [(f"{D}MAX_WRITE_IMAGE_ARGS", 0)])


def test_one_query_joins_the_standing_short_buffer_faults():
    xcheck("record", OLD, ["rusticl"])
    run = xcheck("check", MIDDLE, ["rusticl"])
    assert faults(run, "protocol.short_buffer", state="new") == {(f"{D}EXTENSIONS", "UR_RESULT_ERROR_INVALID_VALUE")}
    assert len(faults(run, "protocol.short_buffer", state="known")) > 50


def test_an_upgrade_that_renames_and_withdraws_loses_nothing():
    xcheck("record", OLD, ["intel-2026.2.1"])
    run = xcheck("check", NEW, ["intel-2026.2.1"])
    assert {one["severity"] for one in run.findings() if one["rule"].startswith("baseline.")} == {"info"}


def test_the_wrong_short_buffer_code_is_folded_for_people():
    assert len(faults(xcheck("lint", NEW, ["intel-2026.2.1"]), "protocol.short_buffer", severity="warning")) == 64
    text = xcheck("lint", NEW, ["intel-2026.2.1"], run=cli).out
    assert text.count("UR_RESULT_ERROR_INVALID_VALUE") in (1, 2)  # the platform may have a line of its own


@pytest.mark.parametrize("release", RELEASES)
def test_objects_give_back_what_they_were_made_with(release):
    xcheck("record", release, ["intel-2026.2.1"], "--baseline=b.json")
    answers = ur_device("b.json")
    echoes = {
        "queue:UR_QUEUE_INFO_CONTEXT": "context",
        "queue:UR_QUEUE_INFO_DEVICE": "device",
        "queue:UR_QUEUE_INFO_REFERENCE_COUNT": True,
        "profiling_queue:UR_QUEUE_INFO_FLAGS": ["UR_QUEUE_FLAG_PROFILING_ENABLE"],
        "device_queue:UR_QUEUE_INFO_DEVICE_DEFAULT": "device_queue",
        "buffer:UR_MEM_INFO_SIZE": 1024,
        "host_usm:UR_USM_ALLOC_INFO_TYPE": "UR_USM_TYPE_HOST",
        "device_usm:UR_USM_ALLOC_INFO_BASE_PTR": "device_usm",
        "shared_usm:UR_USM_ALLOC_INFO_DEVICE": "device",
    }
    assert {key: answers[key]["value"] for key in echoes} == echoes
    assert "value" not in answers["queue:UR_QUEUE_INFO_EMPTY"]
    assert answers["queue:urQueueGetInfo"]["paths"] == {
        "invalid_name": "UR_RESULT_ERROR_INVALID_ENUMERATION",
        "null_handle": "UR_RESULT_ERROR_INVALID_NULL_HANDLE",
        "zero_size": "UR_RESULT_ERROR_INVALID_SIZE",
        "null_value": "UR_RESULT_ERROR_INVALID_NULL_POINTER",
        "null_pointers": "UR_RESULT_ERROR_INVALID_NULL_POINTER",
    }


def test_devices_without_a_uuid_are_paired():
    run = xcheck("lint", NEW, ["pocl"], env={"POCL_DEVICES": "basic pthread"})
    assert not [one for one in run.findings() if one["rule"].startswith("cross.")]
    assert {one["position"] for one in run.findings(backend="ur") if one["device"]} == {0, 1}


@pytest.mark.parametrize(
    ("native", "confined"),
    [
        ("intel-2026.2.1", {"prefix": ["taskset", "-c", "0"]}),
        ("pocl", {"prefix": ["prlimit", f"--data={2 << 30}"]}),
        ("pocl", {"env": {"ONEAPI_DEVICE_SELECTOR": "level_zero:*"}}),
    ],
)
def test_confinement_is_not_the_layers_fault(native, confined):
    xcheck("record", MIDDLE, [native])
    run = xcheck("check", MIDDLE, [native], **confined)
    assert (run.code, run.findings(state="new", severity="error")) == (2, [])


def test_one_cause_is_one_finding():
    xcheck("record", NEW, ["pocl-7.1"])
    run = xcheck("check", NEW, ["pocl-7.1"], env={"POCL_MAX_WORK_GROUP_SIZE": 256})
    losses = [one for one in run.findings(backend="ur", severity="error") if one["rule"].startswith("baseline.")]
    assert [one["query"] for one in losses] == [f"{D}MAX_WORK_GROUP_SIZE"]


@pytest.mark.parametrize("fault", ["fail", "crash"])
def test_a_native_driver_that_does_not_start_is_one_finding(tmp_path, fault):
    native = FakeOpenCL(tmp_path / "opencl").set("CL_PLATFORM_NAME", "Fake")
    more = ("--depth=device", f"--driver=opencl={native.library}")
    assert xcheck("record", NEW, ["pocl"], *more).code == 0
    assert "Fake" in {
        one["platform"] for one in cli_json("lint", next(Path("baselines").iterdir())).findings(backend="ur")
    }
    native.fault_at_start(fault)
    run = xcheck("check", NEW, ["pocl"], *more)
    assert (run.code, [(one["backend"], one["rule"]) for one in run.findings(state="new")]) == (
        1,
        [("opencl", "driver.start")],
    )


@pytest.mark.parametrize("release", [OLD, NEW])
def test_a_loader_is_found_where_it_is_installed_or_unpacked(release):
    pocl, folder = f"--driver=opencl={runtimes.opencl('pocl')}", loader(release).parent
    installed = cli_json("show", "--backend=ur", pocl, env={"LD_LIBRARY_PATH": folder})
    unpacked = cli_json("show", "--backend=ur", pocl, f"--driver=ur={folder.parent}")
    assert [one["backend"] for one in installed.json["devices"]] == ["ur"]
    assert installed.json["devices"] == unpacked.json["devices"]


def test_a_release_whose_sub_group_sizes_have_the_wrong_width():
    drivers = (
        f"--driver=ur={runtimes.prefix('intel-2024.2.1')}",
        f"--driver=opencl={runtimes.opencl('intel-2024.2.1')}",
    )
    run = cli_json("lint", "--backend=ur", *drivers)
    assert {query for query, _ in faults(run, "consistency.ur_array", severity="error")} == {
        f"{D}SUB_GROUP_SIZES_INTEL"
    }


def test_a_folder_whose_libraries_break_the_native_driver_is_no_pass():
    drivers = (
        f"--driver=ur={runtimes.prefix('intel-2024.2.1')}",
        f"--driver=opencl={runtimes.opencl('intel-2026.2.1')}",
    )
    run = cli_json("lint", "--backend=ur", "--backend=opencl", "--depth=device", *drivers)
    assert any("instead of its folder" in gap for gap in run.json["gaps"])


def declared_sizes(library):
    """What the loader's own tracing says each device query's size is, when given too little."""
    ur, text = ctypes.CDLL(library), ctypes.create_string_buffer(1024)
    for number in range(0x10000):
        value = ctypes.create_string_buffer(8)
        arguments = [ctypes.c_uint64(one) for one in (0, number, 0, ctypes.addressof(value), 0)]
        ur.urPrintDeviceGetInfoParams((ctypes.c_void_p * 5)(*map(ctypes.addressof, arguments)), text, 1024, None)
        if found := re.search(r"propName = (\w+).*expected: >=(\d+)", text.value.decode()):
            yield found[1], int(found[2])


@pytest.mark.parametrize("release", RELEASES)
def test_the_tables_sizes_are_those_that_the_loader_was_built_with(release):
    from xcheck.machine import Machine
    from xcheck.plugin import load

    paths = {"PYTHONPATH": str(runtimes.ROOT / "tests")}
    sizes = json.loads(subprocess.check_output([sys.executable, __file__, loader(release)], env=paths))
    xcheck("record", release, ["pocl"], "--depth=device", "--baseline=b.json")
    device = next(one for one in Machine(load(Path("b.json"))).devices if one.backend == "ur")
    assert len(sizes) > 120
    assert {name: device.catalog.declared_type(device, device.row(name)).size for name in sizes} == sizes


if __name__ == "__main__":  # a loader must not be loaded into the process of the tests
    print(json.dumps(dict(declared_sizes(sys.argv[1]))))
