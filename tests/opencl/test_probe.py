import pytest

import runtimes
from fake_opencl import ALL, FakeOpenCL
from xcheck.machine import Machine

UNITS, VENDOR = "CL_DEVICE_MAX_COMPUTE_UNITS", "CL_DEVICE_VENDOR"


@pytest.mark.parametrize("style", ["icd", "icd2", "plain"])
def test_each_way_to_reach_a_driver(tmp_path, snapshot_of, style):
    devices = Machine(snapshot_of(FakeOpenCL(tmp_path, 2, style=style).library)).devices
    assert [one.get("pci_address") for one in devices] == ["0000:00:06.0", "0000:01:06.0"]
    assert [one.get("uuid")[-4:] for one in devices] == ["8f90", "8f91"]
    assert devices[1].value("CL_DEVICE_PLATFORM") == "platform"


@pytest.mark.parametrize(
    ("query", "fault", "argument", "expected"),
    [
        (UNITS, "crash", 0, {"status": "crashed", "code": "SIGSEGV"}),
        (UNITS, "exit", 3, {"status": "crashed", "code": "exit status 3"}),
        (UNITS, "hang", 0, {"status": "hung"}),
        (UNITS, "print", 0, {"value": 132}),
        (UNITS, "fail", -5, {"status": "failed", "code": "CL_OUT_OF_RESOURCES"}),
        (UNITS, "fail", 0, {"status": "unsupported"}),
        (UNITS, "overrun", 300, {"value": 132, "overrun": 300}),
        (UNITS, "write_little", 1, {"size": 4, "written": 1}),
        (UNITS, "size", 8, {"size": 8, "value": 132}),
        (UNITS, "size", 2**63, {"size": 2**63, "value": None}),
        (UNITS, "no_size", 0, {"size_set": False}),
        (UNITS, "accept_short", 0, {"paths": {"short_buffer": "accepted"}}),
        (UNITS, "short_code", -61, {"paths": {"short_buffer": "CL_INVALID_BUFFER_SIZE"}}),
        (UNITS, "crash_short", 0, {"value": 132}),
        (UNITS, "crash_null_size", 0, {"value": 132}),
        (VENDOR, "no_terminator", 0, {"terminated": False, "value": "NVIDIA Corporation"}),
        ("CL_DEVICE_NAME", "crash", 0, {"status": "crashed"}),
    ],
)
def test_a_fault_is_pinned_on_its_query(fake, device_of, query, fault, argument, expected):
    sound = device_of(fake.library).answers
    answers = device_of(fake.fault(query, fault, argument).library, timeout=2 if fault == "hang" else 30).answers
    assert {field: getattr(answers[query], field) for field in expected} == expected
    assert [key for key in sound if answers[key] != sound[key]] == ([] if fault == "print" else [query])


def test_a_wild_string_pointer_is_a_crash_of_that_query(fake, device_of):
    device = device_of(fake.set("CL_DEVICE_SPIRV_EXTENSIONS", (8).to_bytes(8, "little")).library)
    assert device.answers["CL_DEVICE_SPIRV_EXTENSIONS"].status == "crashed"
    assert device.get("warp_size") == 32


def test_a_fault_can_be_given_to_every_query(fake, device_of):
    answers = device_of(fake.fault(ALL, "fail", -6).library).answers
    assert {answers[query].code for query in (UNITS, VENDOR)} == {"CL_OUT_OF_HOST_MEMORY"}


@pytest.mark.parametrize(
    ("fault", "argument", "status", "code"),
    [("fail", -6, "failed", "CL_OUT_OF_HOST_MEMORY"), ("crash", 0, "crashed", "SIGSEGV"), ("hang", 0, "hung", None)],
)
def test_a_failed_start(fake, snapshot_of, fault, argument, status, code):
    library = fake.fault_at_start(fault, argument).library
    failure = snapshot_of(library, timeout=2 if fault == "hang" else 30).drivers[0].start_failure
    assert (failure.status, failure.code) == (status, code)


@pytest.mark.parametrize(("platforms", "devices"), [(0, []), (1, [0])])
def test_no_platform_or_no_device_is_no_failure(tmp_path, snapshot_of, platforms, devices):
    (driver,) = snapshot_of(FakeOpenCL(tmp_path, 0, platforms=platforms).library).drivers
    assert (driver.start_failure, driver.cut_short) == (None, None)
    assert [len(platform.devices) for platform in driver.platforms] == devices


def test_a_custom_device_is_found(fake, device_of):
    assert device_of(fake.set("CL_DEVICE_TYPE", ["CL_DEVICE_TYPE_CUSTOM"]).library).get("device_type") == "custom"


def test_a_luid_is_stored_only_if_valid(fake, device_of):
    assert device_of(fake.library).answers["CL_DEVICE_LUID"].value is None
    fake.set("CL_DEVICE_LUID_VALID", True).set("CL_DEVICE_LUID", bytes(range(8)))
    assert device_of(fake.library).record.identity["CL_DEVICE_LUID"].value == "0001020304050607"


def test_error_paths_give_what_the_catalog_allows(fake, device_of):
    device = device_of(fake.library)
    for subject, function, count in ((device, "clGetDeviceInfo", 4), (device.platform, "clGetPlatformInfo", 3)):
        paths = subject.answers[function].paths
        assert len(paths) == count
        assert all((paths[path],) == device.catalog.error_codes(subject.row(function), path) for path in paths)


def test_keeping_some_devices_keeps_their_identities(tmp_path, snapshot_of):
    fake = FakeOpenCL(tmp_path, 3).mend().keep_devices(2, 0)
    assert [one.get("uuid")[-1] for one in Machine(snapshot_of(fake.library)).devices] == ["2", "0"]


def test_pocls_wrong_size_is_seen(device_of):
    answer = device_of(runtimes.opencl("pocl")).answers["CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES"]
    assert answer.size == 4
