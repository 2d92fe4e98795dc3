import re

import pytest

import runtimes
import xcheck
from xcheck.machine import Machine
from xcheck.plugin import DEVICE_SET, Answer, Standing
from xcheck_opencl import causes, directions, properties
from xcheck_opencl.catalog import CATALOG

REQUIRED, OPTIONAL, FOREIGN = Standing.REQUIRED, Standing.OPTIONAL, Standing.FOREIGN


def reference(name):
    return runtimes.outside_data(f"reference/{name}").read_text()


def test_intels_map_is_covered_with_the_same_sizes():
    found = re.findall(r"MapBase<(CL_\w+), ([^,]+),", reference("intel-neo-device-info-map.txt"))
    sizes = {"uint32_t": 4, "unsigned int": 4, "uint64_t": 8, "size_t": 8, "cl_device_id": 8}
    assert len(found) > 80
    assert {name: CATALOG.find(name).type.size for name, _ in found} == {n: sizes.get(c) for n, c in found}


def test_clinfos_device_is_covered():
    fields = reference("clinfo-device.txt").partition("const id;")[2].partition("private:")[0]
    names = [name.upper() for name in re.findall(r"(\w+)[,;]", fields)]
    assert len(names) > 70
    assert [name for name in names if not (CATALOG.find(f"CL_DEVICE_{name}") or CATALOG.find(f"CL_{name}"))] == []


def test_no_two_queries_of_a_scope_share_an_id():
    ids = [(row.scope, row.id) for row in CATALOG.rows.values() if row.kind == "query"]
    assert len(set(ids)) == len(ids)
    assert len(CATALOG.in_scope("device")) >= 211 + 4


def test_the_curated_tables_name_only_real_queries():
    all_causes = {name for names in (*causes.FOLLOWS.values(), *causes.MEMBER_CAUSES.values()) for name in names}
    named = {*causes.FOLLOWS, *directions._WORSE, *directions.UNITS, *properties._DIRECT, *all_causes}
    named |= {query for derived in CATALOG.derived for query in derived.queries}
    assert {name for name in named - {DEVICE_SET} if not name.startswith("cl_")} - CATALOG.rows.keys() == set()


@pytest.mark.parametrize(
    ("alias", "name"),
    [
        ("CL_DEVICE_MAX_WORK_ITEM_SIZES", "CL_DEVICE_MAX_WORK_GROUP_SIZES"),
        ("CL_DEVICE_QUEUE_PROPERTIES", "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES"),
        ("CL_DEVICE_UUID_KHR", "CL_DEVICE_UUID"),
    ],
)
def test_older_spellings_are_aliases(alias, name):
    assert CATALOG.find(alias).name == name


COMMAND_BUFFER = "CL_DEVICE_COMMAND_BUFFER_SUPPORTED_QUEUE_PROPERTIES_KHR"


def lists(extension, revision=None):
    versioned = revision and [f"{extension} {revision}"]
    return {"CL_DEVICE_EXTENSIONS": [extension], "CL_DEVICE_EXTENSIONS_WITH_VERSION": versioned}


@pytest.mark.parametrize(
    ("values", "query", "standing"),
    [
        ({}, "CL_DEVICE_PIPE_SUPPORT", REQUIRED),
        ({}, "CL_DEVICE_SEMAPHORE_TYPES_KHR", REQUIRED),
        ({}, "CL_DEVICE_OPENCL_C_NUMERIC_VERSION_KHR", FOREIGN),
        ({}, "CL_DEVICE_HALF_FP_CONFIG", FOREIGN),
        ({}, "CL_DEVICE_PCI_DOMAIN_ID_NV", OPTIONAL),
        ({}, "CL_DEVICE_HOST_UNIFIED_MEMORY", OPTIONAL),
        ({}, "CL_DEVICE_DRIVER_VERSION_INTEL", FOREIGN),
        ({}, "CL_DEVICE_SPIRV_EXTENSIONS", FOREIGN),
        ({"CL_DEVICE_VENDOR": "Intel(R) Corporation"}, "CL_DEVICE_DRIVER_VERSION_INTEL", OPTIONAL),
        ({"CL_DEVICE_VERSION": "OpenCL 3.1 x"}, "CL_DEVICE_SPIRV_EXTENSIONS", REQUIRED),
        ({"CL_DEVICE_VERSION": "OpenCL 1.2 x"}, "CL_DEVICE_PIPE_SUPPORT", FOREIGN),
        ({"CL_DEVICE_VERSION": "OpenCL 1.2 x"}, "CL_DEVICE_HOST_UNIFIED_MEMORY", REQUIRED),
        ({"CL_DEVICE_VERSION": ""}, "CL_DEVICE_PIPE_SUPPORT", REQUIRED),
        ({"CL_DEVICE_VERSION": "", "CL_DEVICE_NUMERIC_VERSION": None}, "CL_DEVICE_PIPE_SUPPORT", OPTIONAL),
        ({"CL_DEVICE_EXTENSIONS": None}, "CL_DEVICE_HALF_FP_CONFIG", OPTIONAL),
        (lists("cl_khr_command_buffer", "0.9.4"), COMMAND_BUFFER, FOREIGN),
        (lists("cl_khr_command_buffer", "0.9.10"), COMMAND_BUFFER, REQUIRED),
        (lists("cl_khr_command_buffer"), COMMAND_BUFFER, OPTIONAL),
        (lists("cl_amd_device_attribute_query"), "CL_DEVICE_GFXIP_MAJOR_AMD", OPTIONAL),
        (lists("cl_ext_float_atomics"), "CL_DEVICE_HALF_FP_ATOMIC_CAPABILITIES_EXT", OPTIONAL),
    ],
)
def test_what_a_device_owes(fake, device_of, values, query, standing):
    for name, value in values.items():
        fake.set(name, value)
    assert device_of(fake.library).standing(query) is standing


def test_a_dump_that_shows_some_extensions_rules_none_out(fake, snapshot_of):
    snapshot = snapshot_of(fake.library)
    answers = snapshot.drivers[0].platforms[0].devices[0].answers
    answers["CL_DEVICE_EXTENSIONS"] = Answer(value=[], shown=["cl_khr_fp64"])
    assert Machine(snapshot).devices[0].standing("CL_DEVICE_HALF_FP_CONFIG") is OPTIONAL


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ({}, {"device_type": "gpu", "compute_capability": "9.0", "base_alignment_bytes": 512, "fp16": False}),
        ({}, {"copy_engines": 3, "partition_properties": [], "slice_profile": None, "integrated": False}),
        ({"CL_DEVICE_NAME": "NVIDIA A100-SXM4-40GB MIG 1g.5gb"}, {"slice_profile": "1g.5gb"}),
        ({"CL_DEVICE_PCI_BUS_INFO_KHR": None, "CL_DEVICE_PCI_BUS_ID_NV": 27}, {"pci_address": "0000:1b:06.0"}),
        ({"CL_DEVICE_SINGLE_FP_CONFIG": 0b100001}, {"single_fp_config": ["denorm", "fma"]}),
        ({"CL_DEVICE_TYPE": 0b101}, {"device_type": "gpu"}),
    ],
)
def test_properties(fake, device_of, values, expected):
    for name, value in values.items():
        fake.set(name, value)
    device = device_of(fake.library)
    assert {name: device.get(name) for name in expected} == expected


def lose_fp64(fake):
    fake.extensions(drop=["cl_khr_fp64"]).set("CL_DEVICE_DOUBLE_FP_CONFIG", 0)
    fake.set("CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE", 0).set("CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE", 0)
    features = ("images", "int64", "3d_image_writes")
    fake.set("CL_DEVICE_OPENCL_C_FEATURES", [f"__opencl_c_{name} 3.0.0" for name in features])


def go_back_to_1_2(fake):
    fake.set("CL_DEVICE_VERSION", "OpenCL 1.2 CUDA")
    for row in CATALOG.in_scope("device"):
        if row.since in ("2.0", "2.1", "3.0"):
            fake.set(row.name, None)


def setting(**values):
    return lambda fake: [fake.set(f"CL_DEVICE_{name}", value) for name, value in values.items()]


def il(*versions):
    return setting(
        IL_VERSION=[f"SPIR-V_{one}" for one in versions], ILS_WITH_VERSION=[f"SPIR-V {one}.0" for one in versions]
    )


def pocl_on_cuda(fake):
    fake.set("CL_PLATFORM_NAME", "Portable Computing Language")


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        (setting(), lose_fp64, [("error", "EXTENSIONS")]),
        (setting(), go_back_to_1_2, [("error", "VERSION")]),
        (go_back_to_1_2, setting(VERSION="OpenCL 3.0 CUDA", PIPE_SUPPORT=False), [("info", "VERSION")]),
        (il("1.0", "1.1"), il("1.0"), [("error", "IL_VERSION")]),
        (
            setting(),
            setting(MAX_WORK_GROUP_SIZE=256, MAX_WORK_GROUP_SIZES=[256, 256, 64]),
            [("error", "MAX_WORK_GROUP_SIZE")],
        ),
        (
            setting(),
            setting(GLOBAL_MEM_SIZE=85_000_000_000, MAX_MEM_ALLOC_SIZE=21_250_000_000),
            [("info", "GLOBAL_MEM_SIZE")],
        ),
        (setting(), setting(MAX_MEM_ALLOC_SIZE=2**31), [("error", "MAX_MEM_ALLOC_SIZE")]),
        (pocl_on_cuda, setting(MAX_MEM_ALLOC_SIZE=2**31), []),
        (setting(), setting(MEM_BASE_ADDR_ALIGN=8192), [("error", "MEM_BASE_ADDR_ALIGN")]),
        (setting(), setting(UUID=bytes(range(16)), LUID=b"whatever", PCI_BUS_ID_NV=9), []),
    ],
)
def test_one_cause_is_one_finding(fake, snapshot_of, before, after, expected):
    before(fake)
    old = snapshot_of(fake.library)
    after(fake)
    findings = xcheck.diff(old, snapshot_of(fake.library)).findings
    changes = [(one.severity, one.query) for one in findings if one.rule.startswith("baseline.")]
    assert changes == [(severity, f"CL_DEVICE_{name}") for severity, name in expected]
