"""The rules on real drivers, on other people's dumps, and on faults from public bug reports."""

import pytest

import runtimes
import xcheck
from fake_opencl import FakeOpenCL
from opencl_rules.devices import MIB, OURS, full, ours
from running import cli_json

SHORT_PLATFORM_LIST = ("consistency.platform", "warning", "CL_PLATFORM_EXTENSIONS")
NO_TIMER = ("consistency.implausible", "warning", "PROFILING_TIMER_RESOLUTION")
NO_SPIR_VERSION = ("consistency.feature", "warning", "SPIR_VERSIONS")
SMALL_VARIABLES = ("spec.minimum", "error", "MAX_GLOBAL_VARIABLE_SIZE")
FEW_WRITTEN_IMAGES = ("spec.minimum", "warning", "MAX_WRITE_IMAGE_ARGS")
LONE_EXTENSION = ("consistency.extension_dependency", "warning", "EXTENSIONS")

# Each was read against the spec. A driver's entry is all that these rules find in it.
STANDING_FAULTS = {
    "pocl": [SHORT_PLATFORM_LIST, NO_SPIR_VERSION, ("consistency.feature", "error", "OPENCL_C_FEATURES")],
    "clover": [NO_TIMER],
    "rusticl": [
        *(SHORT_PLATFORM_LIST, NO_TIMER),
        ("spec.value", "warning", "VENDOR_ID"),
        ("spec.value", "warning", "OPENCL_C_FEATURES"),
    ],
    "oclgrind": [
        ("spec.device_type", "warning", "TYPE"),
        ("spec.minimum", "error", "MIN_DATA_TYPE_ALIGN_SIZE"),
        ("spec.minimum", "error", "PRINTF_BUFFER_SIZE"),
        ("consistency.version", "info", "NUMERIC_VERSION"),
        ("consistency.version", "info", "CL_PLATFORM_NUMERIC_VERSION"),
    ],
    "pocl-5.0": [SHORT_PLATFORM_LIST, NO_SPIR_VERSION, SMALL_VARIABLES],
    "pocl-6.0": [SHORT_PLATFORM_LIST, SMALL_VARIABLES],
    "pocl-7.1": [
        *(SHORT_PLATFORM_LIST, SMALL_VARIABLES),
        ("consistency.duplicate", "warning", "OPENCL_C_FEATURES"),
        ("consistency.implausible", "warning", "SUB_GROUP_SIZES_INTEL"),
    ],
    "intel-2024.2.1": [
        ("consistency.feature", "warning", f"{one}_VECTOR_WIDTH_HALF") for one in ("PREFERRED", "NATIVE")
    ],
    "intel-2025.0.5": [],
    "intel-2025.2.2": [],
    "intel-2026.2.1": [("consistency.feature", "warning", "OPENCL_C_FEATURES")],
}


def spelled(faults):
    return {(rule, severity, full(query)) for rule, severity, query in faults}


def lint(driver, **options):
    return cli_json("lint", "--backend=opencl", "--depth=device", f"--driver=opencl={driver}", **options)


def found(run, rules=OURS):
    return {(one["rule"], one["severity"], one["query"]) for one in run.findings() if one["rule"] in rules}


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=[pytest.mark.matrix] if "-" in name else []) for name in STANDING_FAULTS]
)
def test_a_real_driver_has_just_its_standing_faults(name):
    # PoCL's image sizes follow the machine's memory, and fall below the minimum where that is small.
    faults = found(lint(runtimes.opencl(name), env=runtimes.MESA_ENV))
    assert {one for one in faults if "IMAGE2D" not in one[2]} == spelled(STANDING_FAULTS[name])


def test_the_h100_has_just_its_standing_faults(tmp_path):
    run = lint(FakeOpenCL(tmp_path).library)
    semaphores = [("spec.required_query", "error", f"CL_{one}_SEMAPHORE_TYPES_KHR") for one in ("PLATFORM", "DEVICE")]
    assert found(run, {*OURS, "spec.required_query"}) == spelled([FEW_WRITTEN_IMAGES, LONE_EXTENSION, *semaphores])


def test_a_minimum_that_the_jobs_own_limit_breaks_is_not_the_drivers_fault():
    arguments = ("--backend=opencl", "--depth=device", f"--driver=opencl={runtimes.opencl('pocl')}")
    confined = [runtimes.program("prlimit"), f"--data={1000 * MIB}"]
    assert cli_json("record", *arguments).code == 0
    assert cli_json("lint", *arguments, prefix=confined).findings(rule="spec.minimum")
    run = cli_json("check", *arguments, prefix=confined)
    assert (run.code, run.findings(state="new")) == (2, [])


def as_version_1_2(fake):
    for scope in ("PLATFORM", "DEVICE"):
        fake.set(f"CL_{scope}_VERSION", "OpenCL 1.2 X").set(f"CL_{scope}_NUMERIC_VERSION", None)
    return fake


def with_one_pci_address(fake):
    return fake.set("CL_DEVICE_PCI_BUS_INFO_KHR", "0000:03:00.0")


# Verdicts are model-labelled. Each has the driver's fault, and every finding that it gives.
REPORTS = {
    "oneapi-src/unified-runtime#1282": (
        lambda fake: (
            fake.extensions(add=["cl_khr_spirv_queries"])
            .set("CL_DEVICE_SPIRV_EXTENSIONS", [])
            .set("CL_DEVICE_SPIRV_EXTENDED_INSTRUCTION_SETS", [])
            .set("CL_DEVICE_SPIRV_CAPABILITIES", b"".join(number.to_bytes(8, "little") for number in (4, 5, 6)))
        ),
        [("consistency.element_width", "error", "SPIRV_CAPABILITIES")],
    ),
    "browndeer/coprthr#8": (
        lambda fake: fake.set("CL_PLATFORM_VERSION", "coprthr-1.6 (Freedom)").set("CL_DEVICE_VERSION", ""),
        [("spec.format", "error", "CL_PLATFORM_VERSION"), ("spec.format", "error", "VERSION")],
    ),
    "clEsperanto/pyclesperanto_prototype#344": (
        lambda fake: fake.set("CL_DEVICE_VERSION", "OpenCL 1.2 X"),
        [("consistency.version", "info", "NUMERIC_VERSION")],
    ),
    "ROCm/ROCm-OpenCL-Runtime#69": (
        lambda fake: as_version_1_2(fake).set("CL_DEVICE_OPENCL_C_VERSION", "OpenCL C 2.0 "),
        [("consistency.version", "warning", "OPENCL_C_VERSION")],
    ),
    "ROCm/legacy-rocm-build#1625": (
        lambda fake: fake.set("CL_DEVICE_NAME", ""),
        [("consistency.zero", "error", "NAME")],
    ),
    "ROCm/clr#106": (with_one_pci_address, [("consistency.identity", "warning", "PCI_BUS_INFO_KHR")]),
    "ARM-software/ComputeLibrary#903": (
        lambda fake: fake.set("CL_DEVICE_MAX_CLOCK_FREQUENCY", 5),
        [("consistency.implausible", "warning", "MAX_CLOCK_FREQUENCY")],
    ),
    "SaschaWillems/OpenCLCapsViewer#8": (
        lambda fake: fake.extensions(add=["cl_khr_subgroup_named_barrier"]),
        [("spec.required_query", "error", "MAX_NAMED_BARRIER_COUNT_KHR")],
    ),
    "opencv/opencv#24917": (
        lambda fake: fake.extensions(add=["cl_khr_fp16"]).set("CL_DEVICE_HALF_FP_CONFIG", 0),
        [("consistency.feature", "error", "HALF_FP_CONFIG")],
    ),
    "ROCm/legacy-rocm-build#1388": (lambda fake: fake.set("CL_DEVICE_MAX_WORK_GROUP_SIZE", 256), []),
    "pocl/pocl#1478": (
        lambda fake: fake.set("CL_PLATFORM_NAME", "Portable Computing Language").set(
            "CL_DEVICE_MAX_MEM_ALLOC_SIZE", MIB
        ),
        [],
    ),
    "darktable-org/darktable#19150": (
        lambda fake: fake.set("CL_DEVICE_GLOBAL_MEM_SIZE", 19909 * MIB).set("CL_DEVICE_MAX_MEM_ALLOC_SIZE", 1024 * MIB),
        [],
    ),
    "LuxCoreRender/BlendLuxCore#827": (lambda fake: fake.keep_devices(), []),
}


@pytest.mark.parametrize("report", REPORTS)
def test_a_fault_from_the_field_gets_its_verdict(tmp_path, report):
    spoil, expected = REPORTS[report]
    fake = spoil(FakeOpenCL(tmp_path, devices=4).mend())
    result = xcheck.lint(backends=["opencl"], drivers={"opencl": fake.library}, depth="device")
    assert {(one.rule, one.severity, one.query) for one in result.findings} == spelled(expected)


NO_DOUBLES = [("consistency.feature", "error", f"{one}_VECTOR_WIDTH_DOUBLE") for one in ("PREFERRED", "NATIVE")]
DUMPS = {
    "clinfo-amd/amd-firepro-s7150-2261.3.txt": [],
    "clinfo-amd/nvidia-titanx-352.79.md": [],
    "clinfo-amd/nvidia-rtx4070-535.146.02.md": [FEW_WRITTEN_IMAGES, LONE_EXTENSION],
    "clinfo-json/intel-arca580-24.52.32224.json": [],
    "clinfo-json/intel-xps7390-igpu-24.35.030872-trimmed.json": [],
    "clinfo-text/amd-rx7900xtx-rocm3602-clover23.0.4.md": [NO_TIMER, FEW_WRITTEN_IMAGES],
    "clinfo-text/apple-m4pro-1.2.txt": [
        *(LONE_EXTENSION, NO_DOUBLES[0]),
        ("spec.minimum", "error", "MIN_DATA_TYPE_ALIGN_SIZE"),
        ("spec.minimum", "error", "MAX_MEM_ALLOC_SIZE"),
    ],
    "clinfo-text/arm-malig610-g6p0.txt": [],
    "clinfo-text/intel-ivybridge-beignet1.1.1.md": [
        NO_DOUBLES[1],
        ("consistency.feature", "error", "NATIVE_VECTOR_WIDTH_HALF"),
    ],
    "clinfo-text/intel-uhd-9b41-neo1.0.0.txt": [],
    "clinfo-text/multi-rtx3060-gfx906-470.74-rocm3361.txt": [
        FEW_WRITTEN_IMAGES,
        ("consistency.duplicate", "warning", "EXTENSIONS"),
        ("consistency.feature", "error", "HALF_FP_CONFIG"),
    ],
    "clinfo-text/nvidia-940m-361.42.md": [],
    "clinfo-text/qualcomm-adreno-fd643-rusticl25.0.7.md": [("spec.value", "warning", "OPENCL_C_FEATURES")],
}


@pytest.mark.parametrize("name", DUMPS)
def test_a_dump_has_just_its_standing_faults(name):
    findings = ours(xcheck.lint(runtimes.outside_data(f"dumps/{name}")))
    assert {(one.rule, one.severity, one.query) for one in findings} == spelled(DUMPS[name])
