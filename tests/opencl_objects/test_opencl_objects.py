"""Depth `objects`, on PoCL with one lie at a time, and on a driver that only answers queries."""

import importlib.util
import shutil
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import runtimes
import xcheck
from fake_opencl import FakeOpenCL
from running import cli_json
from xcheck.machine import Machine
from xcheck_opencl.objects.logs import scrubbed

GPU = {"CL_DEVICE_TYPE": ["CL_DEVICE_TYPE_GPU"]}
A_FLOAT = 0x10DE << 32 | 0x10B1  # an image format that no device needs to have


@pytest.fixture(scope="module")
def baseline(liar, tmp_path_factory):
    """Gives the path of a recording made with these lies."""
    folder, made = tmp_path_factory.mktemp("baselines"), {}

    def record(**lies):
        path = made.setdefault(repr(lies), folder / f"{len(made)}.json")
        if not path.exists():
            run = liar.run("record", "--baseline", path, **lies)
            assert run.code == 0, run
        return path

    return record


def answers(path):
    return Machine(xcheck.load(path)).devices[0].answers


def news(run):
    return [(one["rule"], one["query"]) for one in run.findings(state="new") if one["severity"] != "info"]


def test_each_kind_of_object_gives_back_what_it_was_made_with(baseline):
    found = answers(baseline())
    wanted = {
        "context:CL_CONTEXT_DEVICES": ["device"],
        "queue:CL_QUEUE_CONTEXT": "context",
        "queue:CL_QUEUE_DEVICE": "device",
        "queue:CL_QUEUE_PROPERTIES": [],
        "queue:CL_QUEUE_REFERENCE_COUNT": True,
        "profiling_queue:CL_QUEUE_PROPERTIES": ["CL_QUEUE_PROFILING_ENABLE"],
        "out_of_order_queue:CL_QUEUE_PROPERTIES": ["CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE"],
        "buffer:CL_MEM_SIZE": 8192,
        "sub_buffer:CL_MEM_ASSOCIATED_MEMOBJECT": "buffer",
        "image:CL_IMAGE_WIDTH": 16,
        "sampler:CL_SAMPLER_FILTER_MODE": "CL_FILTER_LINEAR",
        "program:CL_PROGRAM_BUILD_STATUS": "CL_BUILD_SUCCESS",
        "kernel:CL_KERNEL_PROGRAM": "program",
        "argument_1:CL_KERNEL_ARG_TYPE_NAME": "uint",
        "event:CL_EVENT_COMMAND_QUEUE": "profiling_queue",
        "user_event:CL_EVENT_COMMAND_TYPE": "CL_COMMAND_USER",
    }
    assert {key: (found[key].value, found[key].expected) for key in wanted} == {
        key: (value, value) for key, value in wanted.items()
    }
    assert found["queue:CL_QUEUE_CONTEXT"].paths == {"short_buffer": "CL_INVALID_VALUE"}
    assert found["queue:clGetCommandQueueInfo"].paths == {
        "invalid_name": "CL_INVALID_VALUE",
        "zero_size": "CL_INVALID_VALUE",
        "null_pointers": "accepted",
        "null_handle": "CL_INVALID_COMMAND_QUEUE",
    }
    assert found["device_queue:clCreateCommandQueueWithProperties"].status == "unsupported"
    assert (found["event:CL_PROFILING_COMMAND_END"].size, found["event:CL_PROFILING_COMMAND_END"].value) == (8, None)


@pytest.mark.parametrize(
    ("lies", "rule", "query"),
    [
        ({"CL_QUEUE_DEVICE_DEFAULT": bytes(4)}, "size.mismatch", "CL_QUEUE_DEVICE_DEFAULT"),  # as NVIDIA's
        ({"CL_QUEUE_REFERENCE_COUNT": 0}, "consistency.echo", "CL_QUEUE_REFERENCE_COUNT"),
        ({"CL_QUEUE_CONTEXT": 8}, "consistency.echo", "CL_QUEUE_CONTEXT"),
        ({"CL_MEM_MAP_COUNT": 1}, "consistency.echo", "CL_MEM_MAP_COUNT"),
        ({"CL_KERNEL_FUNCTION_NAME": b"put"}, "size.unterminated", "CL_KERNEL_FUNCTION_NAME"),
        ({"lost_format": A_FLOAT}, "baseline.lost", "clGetSupportedImageFormats"),
        ({"context_error": -2}, "driver.create", "clCreateContext"),  # nobody else can hold a CPU
        ({"queue_error": -59}, "driver.create", "clCreateCommandQueue"),
        ({"source": "#error broken\n"}, "driver.create", "clBuildProgram"),
        ({"null_slot": 4}, "baseline.query_lost", "clCreateContext"),
        ({"null_slot": 25}, None, None),
    ],
)
def test_one_cause_is_one_finding(liar, baseline, lies, rule, query):
    run = liar.run("check", "--baseline", baseline(), **lies)
    assert (run.code, news(run)) == ((1, [(rule, query)]) if rule else (2, [])), run


@pytest.mark.parametrize("query", ["CL_DEVICE_IMAGE_SUPPORT", "CL_DEVICE_COMPILER_AVAILABLE"])
def test_objects_that_go_with_a_capability_are_no_findings_of_their_own(liar, baseline, query):
    run = liar.run("check", "--baseline", baseline(), **{query: 0})
    assert [name for rule, name in news(run) if rule.startswith(("baseline.", "driver."))] == [query], run


def test_a_failed_build_has_its_log_and_is_recorded_alike_each_time(liar, tmp_path):
    for name in ("first", "second"):
        assert liar.run("record", "--baseline", f"{name}.json", source="#error broken\n").code == 0
    first, second = answers(tmp_path / "first.json"), answers(tmp_path / "second.json")
    assert first == second
    assert "broken" in first["program:clBuildProgram"].detail
    assert "/" not in first["program:clBuildProgram"].detail
    assert not [key for key in first if key.startswith("kernel:")]


@given(st.from_regex(r"[\w-]{1,40}", fullmatch=True), st.lists(st.from_regex(r"[\w.-]{1,9}", fullmatch=True)))
def test_no_temporary_name_stays_in_a_log(name, folders):
    path = "/".join(["", "tmp", *folders, f"{name}.cl"])
    assert scrubbed(f"error: {path}:1:2: a / b at 0x7f12345678") == "error: source.cl:1:2: a / b at ADDRESS"


@pytest.mark.parametrize(
    "lies", [{"context_error": -33}, {"context_error": -2}, {"context_error": -5}, {"most_memory": 1}], ids=str
)
def test_a_gpu_that_others_hold_or_fill_could_not_be_checked(liar, baseline, lies):
    run = liar.run("check", "--baseline", baseline(**GPU), **GPU, **lies, log="log")
    assert (run.code, news(run)) == (2, []), run
    assert "another process" in run.err
    log = Path("log").read_text().split() if "most_memory" in lies else []
    assert log == ["made", "freed"] * (len(log) // 2)


def test_our_own_workers_take_turns_on_an_exclusive_gpu(liar, tmp_path):
    for name in ("one", "two"):
        (tmp_path / f"{name}.icd").write_text(str(shutil.copy(liar.library, tmp_path / f"{name}.so")))
    env = liar.env(**GPU, exclusive="lock", log="log") | {"OCL_ICD_VENDORS": tmp_path, "OCL_ICD_FILENAMES": ""}
    run = cli_json("record", "--backend", "opencl", "--baseline", "both.json", env=env)
    assert run.code == 0, run
    devices = Machine(xcheck.load("both.json")).devices
    assert [device.value("kernel:CL_KERNEL_FUNCTION_NAME") for device in devices] == ["put", "put"]
    assert Path("log").read_text().split() == ["refused", "made", "freed", "made", "freed"]


def test_a_device_that_is_not_available_gets_no_context(liar):
    run = liar.run("lint", CL_DEVICE_AVAILABLE=0, log="log")
    assert "says that it is not available" in run.text
    assert not Path("log").exists()


def test_a_pyopencl_that_does_not_import_is_no_fault_of_the_driver(liar, baseline, tmp_path):
    (tmp_path / "pyopencl.py").write_text("raise ImportError('numpy is too old')")
    run = liar.run("check", "--baseline", baseline(), env={"PYTHONPATH": tmp_path})
    assert (run.code, news(run)) == (2, []), run
    assert "numpy is too old" in run.err


def test_pyopencl_starts_no_other_driver_and_leaves_no_files(tmp_path):
    """A driver that is bundled with pyopencl, or registered, would end the worker if it were started."""
    other = FakeOpenCL(tmp_path / "vendors").fault_at_start("crash")
    installed = Path(importlib.util.find_spec("pyopencl").origin).parent
    bundled = shutil.copytree(installed, tmp_path / "site/pyopencl") / ".libs"
    bundled.mkdir(exist_ok=True)
    shutil.copy(other.icd, bundled)
    home = tmp_path / "home"
    env = {
        "OCL_ICD_VENDORS": other.folder,
        "OCL_ICD_FILENAMES": other.library,
        "PYTHONPATH": tmp_path / "site",
        "HOME": home,
        "XDG_CACHE_HOME": home,
        "POCL_CACHE_DIR": tmp_path / "own",
        "PYOPENCL_BUILD_OPTIONS": "-w",
    }
    run = cli_json("record", "--backend", "opencl", "--driver", f"opencl={runtimes.opencl('pocl')}", env=env)
    assert run.code == 0, run
    found = answers(next(Path("baselines").iterdir()))
    assert found["program:CL_PROGRAM_BUILD_OPTIONS"].value == "-cl-kernel-arg-info"
    assert not home.exists()


@pytest.mark.parametrize(
    ("style", "error", "code", "words"),
    [
        ("icd", None, 0, "makes no objects"),
        ("icd2", None, 0, "makes no objects"),
        ("plain", None, 0, "makes no objects"),
        ("icd", -33, 2, "exclusive mode"),
        ("icd", -9999, 2, "exclusive mode"),
        ("icd", -30, 1, "can't make the context"),
    ],
)
def test_a_driver_without_objects_gives_one_result(tmp_path, style, error, code, words):
    fake = FakeOpenCL(tmp_path / "driver", style=style).mend()
    if error:
        fake.fault_at_start("no_context", error)
    run = cli_json("lint", "--backend", "opencl", "--driver", f"opencl={fake.library}", "--depth", "trials")
    assert run.code == code, run
    assert words in run.out
    assert len(run.findings(severity="error")) == (code == 1)
