"""Backend against backend."""

import pytest

import xcheck
from editing import Edited, new_findings
from xcheck.machine import Machine
from xcheck.witnesses import links, shared_properties

CU = "CU_DEVICE_ATTRIBUTE_"
NAMES = (("opencl", "CL_DEVICE_NAME"), ("cuda", "cuDeviceGetName"))


def cross(edited):
    return [one for one in xcheck.lint(edited.snapshot).findings if one.rule.startswith("cross")]


def test_a_healthy_gpu_has_three_witnesses_that_agree_on_over_twenty_properties():
    edited = Edited(2)
    found = links(Machine(edited.snapshot))
    assert (cross(edited), len(found), all(link.certain for link in found)) == ([], 6, True)
    assert len({name for link in found for name in shared_properties(link)}) > 20
    assert "a quarter" in xcheck.render(xcheck.show(edited.snapshot))


@pytest.mark.parametrize(
    ("backend", "query", "value", "name"),
    [
        ("opencl", "CL_DEVICE_MAX_COMPUTE_UNITS", 66, "compute_units"),
        ("opencl", "CL_DEVICE_GLOBAL_MEM_SIZE", 1 << 36, "global_mem_bytes"),
        ("opencl", "CL_DEVICE_VENDOR_ID", 0x1002, "vendor_id"),
        ("opencl", "CL_DEVICE_GLOBAL_MEM_CACHE_SIZE", 0, "cache_bytes"),
        ("opencl", "CL_DEVICE_MEM_BASE_ADDR_ALIGN", 512, "base_alignment_bytes"),
        ("opencl", "CL_DEVICE_UUID", "11111111-e5f6-0718-293a-4b5c6d7e8f90", "uuid"),
        ("cuda", f"{CU}CLOCK_RATE", 1_410_000, "max_clock_mhz"),
        ("cuda", f"{CU}ECC_ENABLED", False, "ecc"),
        ("nvml", "nvmlDeviceGetMemoryBusWidth", 4096, "memory_bus_bits"),
    ],
)
def test_one_wrong_witness_is_one_error_against_it(backend, query, value, name):
    edited = Edited(2).set(backend, query, value, device=1)
    [finding] = cross(edited)
    assert (finding.severity, finding.backend, finding.property, finding.position) == ("error", backend, name, 1)
    assert finding.message.count(" in ") == 2
    assert query in finding.message
    assert "CONFLICT" in xcheck.render(xcheck.show(edited.snapshot))


def test_a_desktop_gpus_boost_clock_is_legitimate():
    edited = Edited().set("nvml", "nvmlDeviceGetMaxClockInfo(SM)", 2100)
    assert len(cross(edited)) == 1
    for backend, query in (*NAMES, ("nvml", "nvmlDeviceGetName")):
        edited.set(backend, query, "NVIDIA GeForce RTX 3080")
    assert cross(edited) == []


def test_lists_in_different_orders_are_paired_by_identity():
    edited = Edited(2).set("cuda", f"{CU}GLOBAL_MEMORY_BUS_WIDTH", 384, device=0)
    edited.set("nvml", "nvmlDeviceGetMemoryBusWidth", 384, device=0).devices("nvml").reverse()
    assert cross(edited) == []


def anonymous(devices):
    edited = Edited(devices, ["opencl", "cuda"])
    for device in edited.devices("opencl"):
        device.identity.clear()
    return edited.set("opencl", "CL_DEVICE_MAX_COMPUTE_UNITS", 66, device=0)


def test_a_guessed_pairing_raises_no_error():
    assert ([one.severity for one in cross(anonymous(1))], cross(anonymous(2))) == (["warning"], [])


def test_four_gpus_with_one_address_stay_four_and_none_is_paired_wrongly():
    edited = Edited(4, ["opencl", "cuda"]).refuse("opencl", "CL_DEVICE_UUID")
    edited.set(
        "opencl", "CL_DEVICE_PCI_BUS_INFO_KHR", edited.devices("opencl")[0].identity["CL_DEVICE_PCI_BUS_INFO_KHR"].value
    )
    edited.set("opencl", "CL_DEVICE_MAX_COMPUTE_UNITS", 66, device=0)
    result = xcheck.lint(edited.snapshot)
    assert (len(xcheck.devices(edited.snapshot)), cross(edited)) == (8, [])
    assert ("consistency.identity", "warning") in new_findings(result)


def test_a_null_uuid_is_a_warning():
    edited = Edited(1, ["cuda"]).set("cuda", "cuDeviceGetUuid", "00000000-0000-0000-0000-000000000000")
    assert new_findings(xcheck.lint(edited.snapshot)) == [("consistency.identity", "warning")]


def sliced(*profiles):
    """Two GPUs in NVML, cut into these slices in CUDA; the first half are the first GPU's."""
    edited, parents = Edited(len(profiles), ["cuda", "nvml"]), 2
    del edited.devices("nvml")[parents:]
    layouts = [[], []]
    for n, profile in enumerate(profiles):
        parent = n * parents // len(profiles)
        layouts[parent].append(profile)
        edited.set("cuda", "cuDeviceGetName", f"NVIDIA H100 80GB HBM3 MIG {profile}", device=n)
        edited.set("cuda", "cuDeviceGetUuid", f"{hash(profiles) % 9999:08}-0000-0000-0000-00000000000{n}", device=n)
        edited.set("cuda", "cuDeviceGetPCIBusId", f"0000:0{parent}:06.0", device=n)
        edited.set("cuda", f"{CU}PCI_BUS_ID", parent, device=n).set("cuda", "cuDeviceCanAccessPeer", [], device=n)
        edited.set("cuda", f"{CU}MULTIPROCESSOR_COUNT", 16 * int(profile[0]), device=n)
    for parent, layout in enumerate(layouts):
        edited.set("nvml", "nvmlDeviceGetMigDeviceHandleByIndex", sorted(layout), device=parent)
    for mode in ("current", "pending"):
        edited.set("nvml", f"nvmlDeviceGetMigMode({mode})", True)
    return edited


@pytest.mark.parametrize("profiles", [("3g.40gb",) * 4, ("7g.80gb",) * 2])
def test_slices_are_not_crossed_with_their_parent(profiles):
    assert xcheck.lint(sliced(*profiles).snapshot, fail_on="info").findings == []


def test_slices_made_anew_in_the_same_layout_are_no_change():
    old, new = sliced("1g.10gb", "3g.40gb", "3g.40gb", "2g.20gb"), sliced("3g.40gb", "1g.10gb", "2g.20gb", "3g.40gb")
    assert new_findings(xcheck.diff(old.snapshot, new.snapshot)) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (lambda: sliced(*["3g.40gb"] * 4), lambda: sliced(*["2g.20gb"] * 6)),
        (lambda: sliced(*["3g.40gb"] * 4), lambda: Edited(2, ["cuda", "nvml"])),
        (lambda: Edited(2, ["cuda", "nvml"]), lambda: sliced("7g.80gb", "7g.80gb")),
    ],
)
def test_a_changed_layout_is_one_finding(old, new):
    assert new_findings(xcheck.diff(old().snapshot, new().snapshot)) == [("baseline.layout", "error")]


def test_files_that_cannot_be_paired_say_so():
    other = Edited(1, ["nvml"]).as_twin().set("nvml", "nvmlDeviceGetPciInfo(busId)", "00000000:17:00.0")
    cuda = Edited(1, ["cuda"]).saved("cuda.json")
    assert xcheck.lint(cuda, Edited(1, ["nvml"]).saved("same.json")).notes == []
    assert "Not cross-checked" in xcheck.lint(cuda, other.saved("other.json")).notes[0]
