"""What single lines mean, with the tools' own quirks."""

import pytest

import xcheck
from dump_samples import answers, changes, h100, imported, saved
from running import cli_json

ABSENT = "absent"


def clinfo(lines, platforms=1):
    heading = "  Platform Name  P\n"
    device = f"Number of devices  1\n  Device Name  D\n{lines}\n  Device Extensions  cl_khr_icd\n\n"
    parts = (f"{heading}  Platform Vendor  V\n\n" * platforms, (heading + device) * platforms)
    return f"Number of platforms  {platforms}\n{''.join(parts)}NULL platform behavior\n"


def raw(lines):
    device = f"[P/0]  CL_DEVICE_NAME  D\n{lines}\n[P/0]  CL_DEVICE_EXTENSIONS  cl_khr_icd\n"
    platform = "#PLATFORMS 1\n CL_PLATFORM_NAME P\n CL_PLATFORM_VENDOR V\n"
    return f"{platform}[P/*] CL_PLATFORM_NAME P\n[P/*] #DEVICES 1\n{device}"


def amd(lines):
    lines += "\n  Name:\t D"
    platform = "Number of platforms:\t 1\n  Platform Name:\t P\n  Platform Vendor:\t V\n\n  Platform Name:\t P\n"
    return (
        f"{platform}Number of devices:\t 1\n  Device Type:\t CL_DEVICE_TYPE_GPU\n{lines}\n  Extensions:\t cl_khr_icd\n"
    )


def device_query(lines, devices=1):
    title = f" CUDA Device Query (Runtime API) version\nDetected {devices} CUDA Capable device(s)\n"
    return f'{title}\nDevice 0: "G"\n{lines}\nResult = PASS\n'


def smi(elements):
    return f"<nvidia_smi_log><attached_gpus>1</attached_gpus><gpu><uuid>U</uuid>{elements}</gpu></nvidia_smi_log>"


def error(call, code=-30):
    return f"<printDeviceInfo:42: {call} : error {code}>"


MEMORY = "Total amount of global memory:"
CASES = [
    (clinfo("Max clock frequency  1200MHz"), "CL_DEVICE_MAX_CLOCK_FREQUENCY", 1200),
    (clinfo("Local memory syze per CU (AMD)  65536 (64KiB)"), "CL_DEVICE_LOCAL_MEM_SIZE_PER_COMPUTE_UNIT_AMD", 65536),
    (clinfo("Max size  4295229440 (4GiB)"), "CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE", 262144),
    (clinfo("Global memory size  1,024"), "CL_DEVICE_GLOBAL_MEM_SIZE", ABSENT),
    (clinfo("Half-precision Floating-point support  (n/a)"), "CL_DEVICE_HALF_FP_CONFIG", ABSENT),
    (clinfo("Supported affinity domains  (n/a)"), "CL_DEVICE_PARTITION_AFFINITY_DOMAIN", []),
    (clinfo("Supported partition types  by <unknown> (0x7F6200000000)"), "CL_DEVICE_PARTITION_PROPERTIES", []),
    (clinfo("Max planar YUV image size  16384x16352 pixels"), "CL_DEVICE_PLANAR_YUV_MAX_HEIGHT_INTEL", 16352),
    (clinfo("Max planar YUV image size  16384x16352 pixels"), "CL_DEVICE_PLANAR_YUV_MAX_WIDTH_INTEL", ABSENT),
    (clinfo("Device Topology (NV)  PCI-E, 0000:3b:00.6"), "CL_DEVICE_PCI_SLOT_ID_NV", 6),
    (clinfo("Device Topology (NV)  PCI-E, 0000:3b:00.6"), "CL_DEVICE_PCI_DOMAIN_ID_NV", ABSENT),
    (clinfo("Device Topology (AMD)  PCI-E, ffffff86:00.0"), "CL_DEVICE_TOPOLOGY_AMD", "0000:86:00.0"),
    (clinfo("Device Topology (AMD)  (n/a)"), "CL_DEVICE_TOPOLOGY_AMD", "none"),
    (clinfo("Available core IDs (ARM)  0-2, 16"), "CL_DEVICE_COMPUTE_UNITS_BITFIELD_ARM", 0x10007),
    (clinfo("Simultaneous interops  GL D3D9 (KHR)"), "CL_DEVICE_SIMULTANEOUS_INTEROPS_INTEL", [0x2008, 0x2025, 0]),
    (clinfo("Global free memory (AMD)  16760832 (15.98GiB)"), "CL_DEVICE_GLOBAL_FREE_MEMORY_AMD", None),
    (clinfo("Valid Device LUID  No\nDevice LUID  f050-7db7fd7f0000"), "CL_DEVICE_LUID", None),
    (clinfo("Valid Device LUID  Yes\nDevice LUID  f050-7db7fd7f0000"), "CL_DEVICE_LUID", "f0507db7fd7f0000"),
    (clinfo(f"SPIR versions  {error('get   SPIR versions size')}"), "CL_DEVICE_SPIR_VERSIONS", "unsupported"),
    (clinfo(f"Max compute units  {error('get CL_X', -6)}"), "CL_DEVICE_MAX_COMPUTE_UNITS", "failed"),
    (clinfo(f"ILs with version  {error('get CL_X')}"), "CL_DEVICE_ILS_WITH_VERSION", ABSENT),
    (
        clinfo(f"char  {error('get CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR')}"),
        "CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR",
        ABSENT,
    ),
    (raw("CL_DEVICE_TYPE  CL_DEVICE_TYPE_GPU | 0x100"), "CL_DEVICE_TYPE", ["CL_DEVICE_TYPE_GPU", "0x100"]),
    (
        raw(
            "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES  CL_QUEUE_PROFILING_ENABLE\n"
            "CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES  CL_QUEUE_PROFILING_ENABLE"
        ),
        "CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES",
        ABSENT,
    ),
    (amd("Device Topology:\t PCI[ B#-125, D#0, F#0 ]"), "CL_DEVICE_TOPOLOGY_AMD", "0000:83:00.0"),
    (amd("Vendor ID:\t 10deh"), "CL_DEVICE_VENDOR_ID", 0x10DE),
    (amd("Device ID:\t 4318"), "CL_DEVICE_VENDOR_ID", 0x10DE),
    (amd("Local memory type:\t Scratchpad"), "CL_DEVICE_LOCAL_MEM_TYPE", "CL_LOCAL"),
    (amd("Max work items[0]:\t 8\nMax work items[1]:\t 4"), "CL_DEVICE_MAX_WORK_GROUP_SIZES", [8, 4]),
    (
        amd("Queue properties:\n Out-of-Order:\t No\n Profiling :\t Yes"),
        "CL_DEVICE_QUEUE_ON_HOST_PROPERTIES",
        ["CL_QUEUE_PROFILING_ENABLE"],
    ),
    (device_query(f"{MEMORY} 5375 MBytes (1341587456 bytes)"), "cuDeviceTotalMem", 5636554752),
    (device_query(f"{MEMORY} 4096 MBytes (4294967295 bytes)"), "cuDeviceTotalMem", ABSENT),
    (device_query("CUDA Driver Version:  3.20"), "cuDriverGetVersion", "3.2"),
    (device_query("Clock rate:  1.10 GHz"), "CU_DEVICE_ATTRIBUTE_CLOCK_RATE", 1_100_000),
    (device_query("Texture alignment:  zu bytes"), "CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT", ABSENT),
    (device_query("Alignment requirement for Surfaces:  Yes"), "CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT", ABSENT),
    (
        device_query("Compute Mode:\n < Exclusive Process (many threads) >"),
        "CU_DEVICE_ATTRIBUTE_COMPUTE_MODE",
        "CU_COMPUTEMODE_EXCLUSIVE_PROCESS",
    ),
    (smi("<ecc_mode><current_ecc>N/A</current_ecc></ecc_mode>"), "nvmlDeviceGetEccMode(current)", "unsupported"),
    (smi("<product_name>GPU is lost</product_name>"), "nvmlDeviceGetName", "failed"),
    (smi("<process_name>a && b</process_name><product_name>G</product_name>"), "nvmlDeviceGetName", "G"),
    (
        smi("<mig_device><fb_memory_usage><total>5 MiB</total></fb_memory_usage></mig_device>"),
        "nvmlDeviceGetMemoryInfo(total)",
        ABSENT,
    ),
]


@pytest.mark.parametrize(("text", "query", "expected"), CASES, ids=[query for _, query, _ in CASES])
def test_a_line_gives_what_a_probe_would_store(text, query, expected):
    answer = answers(imported(text)).get(query)
    assert (ABSENT if answer is None else answer.value if answer.status == "answered" else answer.status) == expected


@pytest.mark.parametrize(("clock", "differs"), [("1104 MHz", False), ("1096 MHz", False), ("1080 MHz", True)])
def test_a_rounded_value_compares_at_its_own_precision(clock, differs):
    old, new = (saved(device_query(f"CUDA Driver Version: 3.0\nClock rate: {one}"), one) for one in ("1.10 GHz", clock))
    assert bool(changes(xcheck.diff(old, new))) == differs


def test_peers_are_numbered_by_address():
    address = "Device PCI Domain ID / Bus ID / location ID:  0 / {} / 0".format
    peers = "> Peer access from G (GPU0) -> G (GPU1) : No\n> Peer access from G (GPU1) -> G (GPU0) : Yes"
    text = device_query(f'{address(9)}\nDevice 1: "G"\n{address(2)}\n{peers}', devices=2)
    assert answers(imported(text))["cuDeviceCanAccessPeer"].value == ["GPU1"]


def test_a_platform_listed_twice_is_one_driver_registered_twice():
    result = xcheck.lint(saved(clinfo("Device Vendor ID  0x1", platforms=2)))
    assert len(xcheck.devices(result.snapshot)) == 1
    assert [one.actual for one in result.findings if one.rule == "driver.duplicate"] == [2]


@pytest.mark.parametrize(
    ("baseline", "text", "words"),
    [
        ("devicequery.txt", "cudaGetDeviceCount returned 803\n-> system has unsupported...\nResult = FAIL\n", "reboot"),
        ("devicequerydrv.txt", 'checkCudaErrors() Driver API error = 0999 "unknown" from file <x>\n', "nvidia-uvm"),
        ("nvidia-smi.xml", "Failed to initialize NVML: Driver/library version mismatch", "reboot"),
        ("devicequery.txt", "cudaGetDeviceCount returned 802", "fabricmanager"),
        ("nvidia-smi.xml", "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.", "module"),
        ("clinfo.txt", "main:4800: number of platforms : error -6\n", "CL_OUT_OF_HOST_MEMORY"),
    ],
)
def test_a_dump_of_a_driver_that_failed_says_so(baseline, text, words):
    for result in (xcheck.lint(saved(text)), xcheck.diff(h100(baseline), saved(text))):
        [finding] = [one for one in result.findings if one.state == "new"]
        assert (result.verdict, finding.rule) == ("fail", "driver.start")
        assert words in finding.message


@pytest.mark.parametrize(
    ("baseline", "text"),
    [
        ("clinfo.txt", "Number of platforms    0\n"),
        ("clinfo.txt", "#PLATFORMS    0\n"),
        ("clinfo.txt", '{ "platforms" : [ ] }'),
        ("clinfo.txt", "ERROR: clGetPlatformIDs(-1001)\n"),
        ("devicequery.txt", "cudaGetDeviceCount returned 100\n-> no CUDA-capable device is detected\nResult = FAIL\n"),
        ("nvidia-smi.xml", "No devices were found\n"),
    ],
)
def test_a_dump_without_devices_is_a_loss(baseline, text):
    assert xcheck.lint(saved(text)).verdict == "incomplete"
    run = cli_json("diff", h100(baseline), saved(text))
    assert run.code == 1
    assert run.findings(severity="error", device="NVIDIA H100 80GB HBM3")
