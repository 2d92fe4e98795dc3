"""The diff knows which way is worse, and gives one finding for one cause."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import xcheck
from editing import Edited, new_findings
from xcheck.plugin import Answer

CU = "CU_DEVICE_ATTRIBUTE_"
MEMORY = 85017493504


def diff(new, old=None, **options):
    backends = new.snapshot.backends
    return xcheck.diff((old or Edited(len(new.devices(backends[0])), backends)).snapshot, new.snapshot, **options)


@pytest.mark.parametrize(
    ("backend", "query", "value", "rule", "severity"),
    [
        ("opencl", "CL_DEVICE_MAX_COMPUTE_UNITS", 131, "shrunk", "error"),
        ("opencl", "CL_DEVICE_MAX_COMPUTE_UNITS", 133, "gained", "info"),
        ("opencl", "CL_DEVICE_MAX_WORK_ITEM_SIZES", [2048, 1024, 32], "shrunk", "error"),
        ("opencl", "CL_DEVICE_MEM_BASE_ADDR_ALIGN", 8192, "shrunk", "error"),
        ("opencl", "CL_DEVICE_MEM_BASE_ADDR_ALIGN", 2048, "gained", "info"),
        ("opencl", "CL_DEVICE_GLOBAL_MEM_SIZE", MEMORY * 995 // 1000, "expected", "info"),
        ("opencl", "CL_DEVICE_GLOBAL_MEM_SIZE", MEMORY * 985 // 1000, "shrunk", "error"),
        ("opencl", "CL_DEVICE_GLOBAL_MEM_SIZE", MEMORY * 64077 // 126976, "shrunk", "error"),
        ("opencl", "CL_DEVICE_MAX_MEM_ALLOC_SIZE", MEMORY * 995 // 4000, "expected", "info"),
        ("opencl", "CL_DEVICE_LOCAL_MEM_SIZE", 49151, "shrunk", "error"),
        ("opencl", "CL_DEVICE_ADDRESS_BITS", 32, "changed", "error"),
        ("opencl", "CL_DEVICE_NAME", "NVIDIA NVIDIA H100 80GB HBM3", "renamed", "warning"),
        ("opencl", "CL_DEVICE_VENDOR_ID", 0x1234, "renamed", "warning"),
        ("opencl", "CL_DRIVER_VERSION", "580.99.1", "downgraded", "warning"),
        ("opencl", "CL_DRIVER_VERSION", "595.45.04", "upgraded", "info"),
        ("opencl", "CL_DEVICE_VERSION", "OpenCL 1.2 CUDA", "shrunk", "error"),
        ("opencl", "CL_DEVICE_COMPILER_AVAILABLE", False, "lost", "error"),
        ("opencl", "CL_DEVICE_SINGLE_FP_CONFIG", lambda flags: flags[1:], "lost", "error"),
        ("opencl", "CL_DEVICE_PREFERRED_VECTOR_WIDTH_INT", 4, "expected", "info"),
        ("cuda", f"{CU}KERNEL_EXEC_TIMEOUT", True, "lost", "error"),
        ("cuda", f"{CU}CLOCK_RATE", 1_410_000, "shrunk", "error"),
        ("cuda", f"{CU}GPU_DIRECT_RDMA_WRITES_ORDERING", "CU_GPU_DIRECT_RDMA_WRITES_ORDERING_NONE", "shrunk", "error"),
        ("cuda", f"{CU}COMPUTE_MODE", "CU_COMPUTEMODE_EXCLUSIVE_PROCESS", "renamed", "warning"),
        ("cuda", f"{CU}COMPUTE_MODE", "CU_COMPUTEMODE_PROHIBITED", "changed", "error"),
        ("cuda", "cuDriverGetVersion", "12.8", "downgraded", "warning"),
        ("nvml", "nvmlDeviceGetMaxPcieLinkWidth", 8, "shrunk", "error"),
        ("nvml", "nvmlDeviceGetEccMode(current)", False, "lost", "error"),
    ],
)
def test_which_way_is_worse(backend, query, value, rule, severity):
    result = diff(Edited(1, [backend]).set(backend, query, value))
    assert new_findings(result, "baseline") == [(f"baseline.{rule}", severity)]


@pytest.mark.parametrize(
    ("backend", "query", "value"),
    [
        ("opencl", "CL_DEVICE_EXTENSIONS", lambda names: names[::-1]),
        ("opencl", "CL_DEVICE_OPENCL_C_VERSION", "OpenCL C 1.2"),
        ("opencl", "CL_DEVICE_SINGLE_FP_CONFIG", lambda flags: ["0x1", *flags[1:]]),  # as an older table spelt it
        ("cuda", f"{CU}HOST_NUMA_ID", 1),
    ],
)
def test_what_is_no_change(backend, query, value):
    assert new_findings(diff(Edited(1, [backend]).set(backend, query, value)), "baseline") == []


def test_values_are_reported_in_the_propertys_unit():
    [finding] = diff(Edited(1, ["cuda"]).set("cuda", f"{CU}CLOCK_RATE", 1_410_000)).failures
    assert (finding.property, finding.expected, finding.actual) == ("max_clock_mhz", 1980, 1410)


def test_a_lost_extension_is_named_and_takes_its_queries_with_it():
    new = Edited(1, ["opencl"]).drop_extension("cl_khr_pci_bus_info").refuse("opencl", "CL_DEVICE_PCI_BUS_INFO_KHR")
    [finding] = diff(new).in_state("new")
    assert (finding.rule, finding.query, finding.expected) == (
        "baseline.lost",
        "CL_DEVICE_EXTENSIONS",
        "cl_khr_pci_bus_info",
    )
    assert "CL_DEVICE_PCI_BUS_INFO_KHR" in " ".join(finding.related)


def test_a_loss_is_not_hidden_under_a_milder_cause():
    new = Edited(1, ["opencl"]).set("opencl", "CL_DEVICE_GLOBAL_MEM_SIZE", MEMORY - 4096)
    new.set("opencl", "CL_DEVICE_MAX_MEM_ALLOC_SIZE", MEMORY // 8)
    assert [finding.property for finding in diff(new).failures] == ["max_alloc_bytes"]


def test_a_limit_that_falls_to_zero_is_a_loss():
    old = Edited(1, ["opencl"]).set("opencl", "CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS", 128)
    assert new_findings(diff(Edited(1, ["opencl"]), old), "baseline") == [("baseline.shrunk", "error")]


@pytest.mark.parametrize("status", ["unsupported", "failed"])
def test_an_attribute_that_answered_and_now_fails(status):
    new = Edited(1, ["cuda"]).refuse("cuda", f"{CU}CLUSTER_LAUNCH", status=status)
    assert new_findings(diff(new), "baseline") == [("baseline.query_lost", "error")]


def test_a_query_that_nothing_requires_may_come_and_go():
    new = Edited(1, ["opencl"]).refuse("opencl", "CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR")
    assert {severity for _, severity in new_findings(diff(new))} == {"info"}


def test_the_fields_of_a_record_are_compared_one_by_one():
    old, new = Edited(1, ["cuda"]), Edited(1, ["cuda"])
    old.change("cuda", "A_PLUGINS_RECORD", lambda _: Answer(value={"width": 8, "depth": 2, "same": 1}))
    new.change("cuda", "A_PLUGINS_RECORD", lambda _: Answer(value={"width": 4, "height": 1, "same": 1}))
    messages = sorted(finding.message.removeprefix("A_PLUGINS_RECORD ") for finding in diff(new, old).in_state("new"))
    assert messages == ["gained height: 1.", "lost depth: 2.", "width changed from 8 to 4."]


def test_a_lost_gpu_is_one_finding_for_each_backend_and_is_the_right_one():
    new = Edited(3)
    for backend in new.snapshot.backends:
        del new.devices(backend)[1]
    failures = diff(new, Edited(3)).failures
    assert [finding.rule for finding in failures] == ["baseline.device_lost"] * 3
    assert all("0000:01:06.0" in finding.message for finding in failures)


def test_a_renamed_platform_is_the_same_one():
    new = Edited(1, ["opencl"]).set("opencl", "CL_PLATFORM_NAME", "NVIDIA OpenCL")
    assert new_findings(diff(new)) == [("baseline.renamed", "warning")]


def test_lost_peer_access_is_a_loss():
    new = Edited(2, ["cuda"]).set("cuda", "cuDeviceCanAccessPeer", [], device=0)
    assert new_findings(diff(new)) == [("baseline.lost", "error")]


def test_the_same_finding_on_eight_gpus_is_one_line_for_people_and_eight_for_programs():
    result = diff(Edited(8, ["cuda"]).set("cuda", f"{CU}CLUSTER_LAUNCH", False))
    text = xcheck.render(result)
    assert (len(result.failures), text.count("CLUSTER_LAUNCH")) == (8, 1)
    assert "8 x NVIDIA H100 80GB HBM3 (cuda, devices 0-7)" in text


@given(st.permutations(range(4)), st.booleans())
def test_neither_order_nor_identity_is_a_change(order, twin):
    def unequal():
        edited = Edited(4)
        for n in range(4):
            edited.set("cuda", f"{CU}L2_CACHE_SIZE", (n + 1) << 24, device=n)
        return edited

    new = unequal().as_twin() if twin else unequal()
    for backend in ("cuda", "nvml"):
        new.devices(backend)[:] = [new.devices(backend)[n] for n in order]
    assert new_findings(diff(new, unequal())) == []


@given(
    st.sampled_from(["MAX_GRID_DIM_Y", "MAX_PITCH", "MAXIMUM_SURFACE1D_WIDTH"]),
    st.integers(1, 2**31),
    st.integers(1, 2**31),
)
def test_a_limit_fails_exactly_when_it_falls(name, before, after):
    old, new = (Edited(1, ["cuda"]).set("cuda", CU + name, value) for value in (before, after))
    assert (diff(new, old).verdict == "fail") == (after < before)


def test_a_limit_that_falls_far_more_than_the_one_it_follows_is_its_own_finding():
    new = Edited(1, ["opencl"]).set("opencl", "CL_DEVICE_MAX_WORK_GROUP_SIZE", 512)
    assert len(diff(new.set("opencl", "CL_DEVICE_MAX_WORK_ITEM_SIZES", [512, 512, 64])).failures) == 1
    assert len(diff(new.set("opencl", "CL_DEVICE_MAX_WORK_ITEM_SIZES", [512, 1, 1])).failures) == 2
