"""The real dpctl and SYCL runtime, in a virtual environment of their own, over real drivers and the fake H100."""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

import runtimes
from fake_opencl import FakeOpenCL
from running import Run, cli_json

pytestmark = pytest.mark.matrix

BOTH = ("--backend=sycl", "--backend=opencl")
WRITE_ARGS = ("cross.mismatch", "info::device::max_write_image_args")


def xcheck(command, driver, *arguments, prefix=(), **env):
    program = runtimes.prefix("sycl") / "bin/xcheck"
    options = [*([f"--driver=opencl={driver}"] if driver else []), "--depth=device", *map(str, arguments)]
    options += [] if command == "snapshot" else ["--format=json"]
    env = {**os.environ, **runtimes.MESA_ENV, **env}
    return Run(subprocess.run([*prefix, program, command, *options], env=env, capture_output=True, text=True))


def gpus(folder, devices=1):
    fake = FakeOpenCL(folder / "gpus", devices)
    fake.set("CL_PLATFORM_NAME", "Fake")  # SYCL passes over NVIDIA's OpenCL platform
    for access in ("WRITE", "READ_WRITE"):  # SYCL gives the second for the first
        fake.set(f"CL_DEVICE_MAX_{access}_IMAGE_ARGS", 32)
    return fake


def faults(run, **wanted):
    return {(one["rule"], one["query"]) for one in run.findings(backend="sycl", **wanted)}


def device_answers(snapshot):
    platforms = [platform for driver in snapshot["drivers"] for platform in driver.get("platforms", [])]
    return next(one for one in platforms if "info::platform::name" in one["answers"])["devices"][0]["answers"]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("pocl", set()),
        ("pocl-7.1", {("consistency.zero", "info::device::sub_group_sizes")}),
        ("intel-2026.2.1", set()),
        ("rusticl", {WRITE_ARGS}),
        ("clover", {WRITE_ARGS}),
    ],
)
def test_real_drivers_are_paired_and_stay_green(name, expected):
    driver = runtimes.opencl(name)
    record = xcheck("record", driver, *BOTH)
    assert (record.code, faults(record)) == (0, expected)
    check = xcheck("check", driver)
    assert (check.code, check.findings(state="new")) == (0, [])


def test_a_default_run_pairs_a_device_of_each_driver():
    assert xcheck("record", None).code == 0
    check = xcheck("check", None)
    assert (check.code, check.findings(backend="sycl", rule="cross.unpaired")) == (0, [])
    devices = xcheck("show", None, *BOTH).json["devices"]
    names = ([one["properties"]["name"] for one in devices if one["backend"] == side] for side in ("sycl", "opencl"))
    assert sorted(next(names)) == sorted(next(names))


def test_everything_that_dpctl_gives_is_stored_and_the_rest_is_not_asked():
    answers = device_answers(xcheck("snapshot", runtimes.opencl("intel-2026.2.1"), "--backend=sycl").json)
    for name in ("device_type", "name", "vendor", "driver_version", "platform"):
        assert answers[f"info::device::{name}"]["value"]
    for name in ("partition_properties", "partition_affinity_domains"):
        assert answers[f"info::device::{name}"]["status"] == "not_asked"
    assert answers["ext::intel::info::device::device_id"]["value"] > 0

    code = "import dpctl, xcheck_sycl.catalog as c; print(*set(dir(dpctl.SyclDevice)) - set(c.ATTRIBUTE_OF.values()))"
    unused = subprocess.check_output([runtimes.prefix("sycl") / "bin/python", "-c", code], text=True).split()
    # Methods, repeats of other attributes, and what only a sub-device or component has.
    others = r"_|addressof|create_|(dis|en)able_|get_|print_|is_|backend|filter_|max_work_item_sizes$|parent|composite"
    assert [name for name in unused if not re.match(others, name)] == []


def test_a_regression_of_the_driver_is_one_finding():
    pocl = runtimes.opencl("pocl")
    xcheck("record", pocl, "--backend=sycl")
    check = xcheck("check", pocl, POCL_MAX_WORK_GROUP_SIZE="256")
    assert (check.code, faults(check, state="new")) == (1, {("baseline.shrunk", "info::device::max_work_group_size")})


@pytest.mark.parametrize(
    ("name", "prefix", "env", "cause"),
    [
        ("intel-2026.2.1", ("taskset", "-c", str(min(os.sched_getaffinity(0)))), {}, "CPU affinity"),
        ("pocl", ("prlimit", f"--data={2 << 30}"), {}, "ulimit -d"),
        ("pocl", (), {"ONEAPI_DEVICE_SELECTOR": "*:gpu"}, "ONEAPI_DEVICE_SELECTOR"),
    ],
)
def test_confinement_is_not_the_drivers_fault(name, prefix, env, cause):
    driver = runtimes.opencl(name)
    xcheck("record", driver, "--backend=sycl")
    check = xcheck("check", driver, prefix=prefix, **env)
    assert (check.code, cause in check.text) == (2, True)


def test_twin_gpus_are_paired_without_a_uuid_and_dimensions_are_turned(tmp_path):
    fake = gpus(tmp_path, 2)
    fake.set("CL_DEVICE_MAX_COMPUTE_UNITS", 66, device=1)
    assert faults(xcheck("lint", fake.library, *BOTH)) == set()
    answers = device_answers(xcheck("snapshot", fake.library, "--backend=sycl").json)
    assert answers["info::device::max_work_item_sizes<3>"]["value"] == [64, 1024, 1024]


@pytest.mark.parametrize(("fault", "rule"), [("fail", "spec.required_query"), ("crash", "driver.crash")])
def test_a_failed_query_is_not_taken_for_zero(tmp_path, fault, rule):
    fake = gpus(tmp_path)
    fake.fault("CL_DEVICE_LOCAL_MEM_SIZE", fault)
    assert faults(xcheck("lint", fake.library, *BOTH)) == {(rule, "info::device::local_mem_size")}


def test_a_driver_that_does_not_load_is_one_finding():
    Path("broken.so").write_text("not a library")
    assert len(xcheck("lint", "broken.so", "--backend=sycl").findings(rule="driver.start")) == 1
    assert len(xcheck("lint", "broken.so", *BOTH).findings(rule="driver.start")) == 1


def test_another_runtime_is_used_only_if_dpctl_takes_it():
    lib, pocl = runtimes.prefix("sycl") / "lib", runtimes.opencl("pocl")
    assert len(xcheck("show", pocl, "--backend=sycl", f"--driver=sycl={lib}").json["devices"]) == 1
    other = xcheck("show", pocl, "--backend=sycl", f"--driver=sycl={lib / 'libxptifw.so.1'}")
    assert (other.code, "built for another release" in other.text) == (2, True)


def test_rules_on_edited_answers(tmp_path):
    text = xcheck("snapshot", gpus(tmp_path).library, *BOTH).out
    for query, value, rule, blamed in [
        ("info::device::vendor_id", 0x1002, "cross.mismatch", None),
        ("info::device::local_mem_size", 1024, "spec.minimum", None),
        ("info::device::max_work_item_sizes<3>", [0, 1, 1], "spec.minimum", None),
        ("info::device::name", "", "consistency.zero", None),
        ("info::device::platform", "other", "consistency.echo", None),
        ("aspect::cpu", True, "consistency.aspect", None),
        ("aspect::online_compiler", False, "consistency.aspect", "aspect::online_linker"),
        ("info::device::native_vector_width_half", 2, "consistency.aspect", None),
    ]:
        snapshot = json.loads(text)
        answer = device_answers(snapshot)[query]
        answer.update(status="answered", value=value)
        Path("edited.json").write_text(json.dumps(snapshot))
        assert (rule, blamed or query) in faults(cli_json("lint", "edited.json"), severity="error")
