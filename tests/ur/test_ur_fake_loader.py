"""What the real loaders can't show, on a loader that the tests compile."""

import json
import shutil
from pathlib import Path

import pytest

from fake_cuda import FakeNvidia
from fake_opencl import FakeOpenCL
from running import cli_json

D = "UR_DEVICE_INFO_"


def new(run, least=("error", "warning")):
    found = run.findings(state="new", backend="ur")
    return sorted((one["rule"], one["severity"], one["query"]) for one in found if one["severity"] in least)


def device_answers():
    snapshot = json.loads(next(Path("baselines").iterdir()).read_text())
    return snapshot["drivers"][-1]["platforms"][0]["devices"][0]["answers"]


def test_a_faultless_loader_has_no_finding_but_that_it_is_not_cross_checked(fake):
    run = fake.run("lint")
    assert (run.code, [one["rule"] for one in run.findings()]) == (0, ["cross.unpaired"])


@pytest.mark.parametrize(
    ("on", "name", "value", "rule"),
    [
        ("queue", "FLAGS", ("Q", 0), "size.mismatch"),
        ("queue", "FLAGS", ("I", 1), "consistency.echo"),
        ("queue", "CONTEXT", ("P", 0x44), "consistency.echo"),
        ("queue", "DEVICE", ("P", 0), "consistency.echo"),
        ("queue", "REFERENCE_COUNT", ("I", 0), "consistency.echo"),
        ("queue", "REFERENCE_COUNT", None, "spec.required_query"),
        ("queue", "EMPTY", ("I", 1), "size.mismatch"),
        ("queue", "EMPTY", None, None),
        ("device_queue", "DEVICE_DEFAULT", ("P", 0x50), "consistency.echo"),
        ("device_queue", "SIZE", ("I", 0), "consistency.ur_zero"),
        ("buffer", "SIZE", ("N", 512), "consistency.echo"),
        ("platform", "ADAPTER", ("P", 0), "consistency.echo"),
        ("device", "SUB_GROUP_SIZES_INTEL", ("3N", 8, 16, 32), "consistency.ur_array"),
        ("device", "SUB_GROUP_SIZES_INTEL", ("3I", 8, 16, 32), None),
        ("device", "MAX_WORK_ITEM_SIZES", ("3I", 64, 64, 64), "size.mismatch"),
        ("device", "AVAILABLE", b"\2", "spec.ur_value"),
        ("device", "TYPE", ("I", 99), "spec.ur_value"),
        ("device", "NAME", "", "consistency.ur_zero"),
        ("device", "NAME", b"Fake", "size.unterminated"),
        ("device", "MAX_MEMORY_BANDWIDTH", ("I", 1), "size.mismatch"),
        ("device", "MAX_MEMORY_BANDWIDTH", ("Q", 1), None),
    ],
)
def test_one_wrong_answer_is_one_error(fake, on, name, value, rule):
    run = fake.set(on, **{name: value}).run("lint")
    assert [(one[0], one[1], one[2].partition("_INFO_")[2]) for one in new(run)] == [(rule, "error", name)] * bool(rule)
    assert run.code == bool(rule)


def test_a_wide_boolean_of_which_one_byte_is_written(fake):
    run = fake.set("device", AVAILABLE=("I", 1)).fault("device", "AVAILABLE", "write_little", 1).run("lint")
    assert new(run) == [("size.mismatch", "error", f"{D}AVAILABLE"), ("size.unwritten", "error", f"{D}AVAILABLE")]


def test_work_item_sizes_must_match_the_dimensions(fake):
    fake.set("device", MAX_WORK_ITEM_DIMENSIONS=("I", 3), MAX_WORK_ITEM_SIZES=("2N", 64, 64))
    assert new(fake.run("lint")) == [("consistency.ur_array", "error", f"{D}MAX_WORK_ITEM_SIZES")]


def test_an_ignored_buffer_size_is_measured_with_room_for_one_element(fake):
    fake.set("device", SUB_GROUP_SIZES_INTEL=("20I", *range(1, 21)))
    run = fake.fault("device", "SUB_GROUP_SIZES_INTEL", "ignore_room").run("lint")
    assert [one["actual"] for one in run.findings(rule="size.overrun")] == [76]


def test_a_function_that_checks_no_argument_fails_each_error_path(fake):
    found = new(fake.fault("urQueueGetInfo", None, "unchecked").run("lint"))
    assert {one[2] for one in found} == {"urQueueGetInfo"}
    assert [one[0] for one in found] == [
        f"protocol.{name}" for name in ("invalid_name", "null_handle", "null_pointer", "null_pointer")
    ]


def test_the_probe_resumes_behind_a_crash(fake):
    fake.fault("queue", "DEVICE", "crash").set("buffer", SIZE=("N", 1))
    assert new(fake.run("lint")) == [
        ("consistency.echo", "error", "UR_MEM_INFO_SIZE"),
        ("driver.crash", "error", "UR_QUEUE_INFO_DEVICE"),
    ]


@pytest.mark.parametrize(
    ("function", "fault", "code", "exit_code", "rules"),
    [
        ("urLoaderInit", "fail", "UNINITIALIZED", 1, ["driver.start"]),
        ("urDeviceGet", "crash", 0, 1, ["driver.start"]),
        ("urMemBufferCreate", "fail", "OUT_OF_RESOURCES", 1, ["driver.create"]),
        ("urContextCreate", "fail", "DEVICE_NOT_AVAILABLE", 2, []),
    ],
)
def test_calls_that_fail(fake, function, fault, code, exit_code, rules):
    run = fake.fault(function, None, fault, code).run("lint")
    assert (run.code, [one[0] for one in new(run)]) == (exit_code, rules)


def test_depth_device_makes_no_context(fake):
    assert fake.fault("urContextCreate", None, "crash").run("lint", "--depth=device").code == 0


def test_an_adapter_without_hardware_is_still_asked_and_is_no_failure(fake, tmp_path):
    opencl = FakeOpenCL(tmp_path / "opencl").mend()
    fake.fault("urPlatformGet", None, "fail", "UNINITIALIZED").write()
    env = {"LD_LIBRARY_PATH": fake.library.parent, "OCL_ICD_VENDORS": opencl.folder}
    assert cli_json("record", "--depth=device", env=env).code == 0
    drivers = json.loads(next(Path("baselines").iterdir()).read_text())["drivers"]
    (adapter,) = [one for driver in drivers if driver["backend"] == "ur" for one in driver.get("platforms", ())]
    assert adapter["answers"]["UR_ADAPTER_INFO_BACKEND"]["value"] == "UR_BACKEND_LEVEL_ZERO"
    assert cli_json("check", env=env).code == 0


def test_a_loader_that_cannot_be_identified_is_refused(fake):
    fake.first_parameter = "hSomethingElse"
    run = fake.run("lint")
    assert (run.code, run.findings()) == (2, [])
    assert "urPlatformGet takes (hSomethingElse," in run.text


def test_another_library_is_no_loader(tmp_path):
    run = cli_json("lint", "--backend=ur", f"--driver=ur={FakeOpenCL(tmp_path / 'opencl').library}")
    assert run.code == 1
    assert "no Unified Runtime loader" in run.findings(rule="driver.start")[0]["message"]


def test_an_older_release_is_held_to_its_own_types_and_promises(fake):
    fake.drop("NUM_COMPUTE_UNITS").drop("USE_NATIVE_ASSERT").set("device", AVAILABLE=None)
    assert new(fake.set("device", MAX_MEMORY_BANDWIDTH=("I", 1)).run("lint")) == []
    run = fake.set("device", MAX_MEMORY_BANDWIDTH=("Q", 1)).run("lint")
    assert [(one["expected"], one["actual"]) for one in run.findings(rule="size.mismatch")] == [(4, 8)]


def test_a_renamed_query_is_the_same_query(fake):
    fake.set("device", IMAGE_SUPPORTED=b"\1").run("record")
    fake.drop("IMAGE_SUPPORTED").set("device", IMAGE_SUPPORT=b"\1")
    assert new(fake.run("check"), ("error", "warning", "info")) == []
    assert new(fake.set("device", IMAGE_SUPPORT=b"\0").run("check")) == [
        ("baseline.lost", "error", f"{D}IMAGE_SUPPORT")
    ]


@pytest.mark.parametrize("name", ["BFLOAT16", "ATOMIC_64", "NOT_INVENTED_YET"])
def test_a_withdrawn_query_is_no_loss_but_a_refused_one_is(fake, name):
    fake.set("device", **{name: b"\1"}).run("record")
    assert ("baseline.query_lost", "error", D + name) in new(fake.set("device", **{name: None}).run("check"))
    run = fake.drop(name).run("check")
    assert (run.code, new(run, ("error", "warning", "info"))) == (0, [("baseline.expected", "info", D + name)])


def test_an_older_release_is_one_error_for_all_the_queries_that_it_lacks(fake):
    fake.run("record")
    run = fake.drop("NUM_COMPUTE_UNITS").drop("USE_NATIVE_ASSERT").run("check")
    assert new(run) == [("baseline.shrunk", "error", "UR_API_LEVEL")]
    assert len(run.findings(rule="baseline.shrunk")[0]["related"]) == 2


def test_a_query_newer_than_the_table_is_recorded_and_its_faults_are_new(fake):
    fake.run("record")
    fake.set("device", FUTURE_LIMIT=("I", 7), FUTURE_PARENT=("P", 0x20)).fault("device", "FUTURE_LIMIT", "ignore_room")
    assert ("size.overrun", "error", f"{D}FUTURE_LIMIT") in new(fake.run("check"))
    fake.run("record", "--update")
    answers = device_answers()
    assert (answers[f"{D}FUTURE_LIMIT"]["raw"], answers[f"{D}FUTURE_PARENT"]["value"]) == ("07000000", "platform")
    assert answers[f"{D}VENDOR"]["status"] == "unsupported"


@pytest.fixture
def nvidia(fake, tmp_path):
    """The fake H100, and a CUDA adapter that answers for it as the real adapter's source does."""
    machine = FakeNvidia(tmp_path / "nvidia")
    shutil.copy(fake.library, fake.library.with_name("libur_adapter_cuda.so.0"))
    fake.set("adapter", BACKEND=("I", 2))
    fake.set("device", NAME="NVIDIA H100 80GB HBM3", PCI_ADDRESS="0000:00:06.0", VENDOR_ID=("I", 0x10DE))
    fake.set("device", PROFILE="CUDA", VERSION="9.0", DRIVER_VERSION="CUDA 13.0", LOCAL_MEM_SIZE=("Q", 232448))
    fake.set("device", IMAGE2D_MAX_HEIGHT=("N", 32768), MAX_SAMPLERS=("I", 128))
    return machine


@pytest.mark.parametrize(
    ("change", "wrong"),
    [
        ({}, []),
        ({"MAX_COMPUTE_UNITS": ("I", 66)}, ["compute_units"]),
        ({"LOCAL_MEM_SIZE": ("Q", 1024)}, ["local_mem_bytes"]),
        ({"VENDOR_ID": ("I", 0x1002)}, ["vendor_id"]),
        ({"VERSION": "8.0"}, ["compute_capability"]),
    ],
)
def test_the_cuda_adapter_is_cross_checked(fake, nvidia, change, wrong):
    run = fake.set("device", **change).run("lint", backends=("ur", "cuda", "opencl"), env=nvidia.env)
    found = [one for one in run.findings(backend="ur") if one["rule"].startswith("cross.")]
    assert [(one["property"], one["severity"]) for one in found] == [(name, "error") for name in wrong]


def test_depth_device_leaves_out_the_cuda_adapter_and_has_not_lost_it(fake, nvidia):
    env = nvidia.env | {"LD_LIBRARY_PATH": f"{nvidia.cuda.folder}:{fake.library.parent}"}
    fake.write()
    assert cli_json("record", "--backend=ur", "--backend=cuda", env=env).code == 0
    fake.fault("urPlatformGet", None, "crash").write()
    run = cli_json("check", "--depth=device", env=env)
    assert (run.json["gaps"], run.code, run.findings(backend="ur")) == ([], 0, [])


@pytest.mark.parametrize(("mode", "code", "rules"), [(0, 1, ["driver.start"]), (3, 2, [])])
def test_a_cuda_adapter_that_fails_is_excused_only_by_an_exclusive_gpu(fake, nvidia, mode, code, rules):
    nvidia.cuda.set("COMPUTE_MODE", mode)
    run = fake.fault("urPlatformGet", None, "fail", "OUT_OF_RESOURCES").run("lint", env=nvidia.env)
    assert (run.code, [one["rule"] for one in run.findings()]) == (code, rules)


def test_show_says_why_the_backend_is_absent():
    run = cli_json("show", "--backend=ur", env={"LD_LIBRARY_PATH": ""})
    assert run.code == 2
    assert "libur_loader.so.0 is not installed" in run.text
