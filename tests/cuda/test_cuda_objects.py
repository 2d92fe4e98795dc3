"""CUDA's objects and trials, through the real pycuda on the library that the tests compile."""

import fcntl
from pathlib import Path

import pytest

from fake_cuda import FakeCuda

EXCLUSIVE = 3


@pytest.fixture
def machine(nvidia):
    return nvidia(pycuda=True)


def record(machine, depth="objects"):
    assert machine.run("record", "--backend=cuda", f"--depth={depth}").code == 0


def test_an_honest_driver_passes_every_trial_and_check_never_runs_them_unasked(machine):
    record(machine, "trials")
    assert next(Path("baselines").iterdir()).read_text().count('"trial:') == 12
    assert machine.run("lint", "--backend=cuda", "--depth=trials").findings() == []
    machine.cuda.put(real_threads=128)
    assert machine.run("check", "--fail-on=info").code == 0
    assert machine.run("check", "--depth=trials").findings(rule="trial.limit", severity="error", state="new")


@pytest.mark.parametrize(
    ("lie", "query", "rule"),
    [
        ({"stream_flags": 0}, "cuStreamGetFlags", "consistency.echo"),
        ({"global_size": 8}, "cuModuleGetGlobal(size)", "consistency.echo"),
        ({"range_size": 4096}, "CU_POINTER_ATTRIBUTE_RANGE_SIZE", "consistency.echo"),
        ({"kernel_threads": 2048}, "CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK", "consistency.limits"),
    ],
)
def test_an_object_that_misreports_itself(machine, lie, query, rule):
    machine.cuda.put(**lie)
    assert {(one["query"], one["rule"]) for one in machine.run("lint", "--backend=cuda").findings()} == {(query, rule)}


def test_a_kernel_that_no_longer_builds_is_one_finding_with_its_log(machine):
    record(machine)
    machine.cuda.put(refused_ptx="sample")
    run = machine.run("check")
    [finding] = run.findings(state="new")
    assert (run.code, finding["rule"], "ptxas fatal" in finding["message"]) == (1, "driver.create", True)


@pytest.mark.parametrize(
    ("lie", "trial", "severity", "actual"),
    [
        ({"real_allocation": 20 << 30}, "largest_allocation", "warning", pytest.approx(20 << 30, rel=0.06)),
        ({"real_threads": 128}, "largest_block", "warning", 128),
        ({"real_z": 32}, "block_dimensions", "warning", [1024, 1024, 32]),
        ({"real_shared": 32768}, "shared_memory", "warning", 32768),
        ({"real_optin_shared": 102400}, "optin_shared_memory", "warning", 102400),
        ({"real_constant": 16384}, "constant_memory", "warning", 16384),
        ({"pointer_bits": 32}, "pointer_width", "error", 32),
        ({"first_byte": 1}, "byte_order", "error", "big"),
        ({"real_warp": 64}, "lockstep_width", "error", 64),
        (
            {"misalignment": 8},
            "type_layout",
            "error",
            dict.fromkeys(["v4.s32", "v4.u32", "v2.s64", "v2.u64", "v4.f32", "v2.f64"], "size 16, misaligned"),
        ),
        ({"fused": 0}, "floating_point", "error", {"single fused multiply-add": False}),
        ({"denormals": 0}, "floating_point", "error", {"single denormals": False}),
        ({"refused_ptx": "bf16"}, "instructions", "error", {"bfloat16": "CUDA_ERROR_INVALID_PTX"}),
    ],
)
def test_a_lying_driver_fails_each_trial(machine, lie, trial, severity, actual):
    machine.cuda.put(**lie)
    [finding] = machine.run("lint", "--backend=cuda", "--depth=trials").findings(query=trial)
    assert (finding["rule"].split(".")[0], finding["severity"], finding["actual"]) == ("trial", severity, actual)


def test_memory_that_others_use_is_not_tried(machine):
    record(machine, "trials")
    machine.cuda.put(free=1 << 30)
    alone = machine.run("lint", "--backend=cuda", "--depth=trials")
    assert (alone.code, alone.findings(), "not tried" in " ".join(alone.json["notes"])) == (0, [], True)
    assert machine.run("check", "--depth=trials").code == 2


def test_a_busy_exclusive_gpu_could_not_be_checked(machine):
    machine.cuda.set("COMPUTE_MODE", EXCLUSIVE)
    record(machine)
    with open(f"{machine.cuda.library}.table") as others_context:
        fcntl.flock(others_context, fcntl.LOCK_EX)
        run = machine.run("check")
        assert (run.code, run.findings(state="new"), "busy" in run.err) == (2, [], True)
        assert machine.run("check", "--depth=device").code == 0
        assert machine.run("record", "--backend=cuda", "--update", "--force").code == 2


def test_our_own_workers_do_not_make_it_busy(machine, tmp_path):
    machine.cuda.set("COMPUTE_MODE", EXCLUSIVE)
    second = FakeCuda(tmp_path / "second", pycuda=True)
    Path(f"{second.library}.table").unlink()
    Path(f"{second.library}.table").symlink_to(f"{machine.cuda.library}.table")  # one GPU behind two libraries
    drivers = [f"--driver=cuda={one.library}" for one in (machine.cuda, second)]
    run = machine.run("show", "--backend=cuda", *drivers)
    assert run.code == 0
    assert [device["queries"]["context:cuCtxGetDevice"] for device in run.json["devices"]] == ["device"] * 2


def test_a_context_that_the_driver_cannot_make_is_its_fault(machine):
    record(machine)
    machine.cuda.fault("cuCtxCreate", 999)
    run = machine.run("check")
    assert [(one["rule"], one["actual"]) for one in run.findings(state="new")] == [
        ("driver.create", "CUDA_ERROR_UNKNOWN")
    ]


def test_without_pycuda_one_line_says_what_was_left_out(machine):
    Path("hide").mkdir()
    Path("hide/sitecustomize.py").write_text("import sys; sys.modules['pycuda'] = None")
    without = {"PYTHONPATH": Path("hide").resolve()}
    alone = machine.run("lint", "--backend=cuda", env=without)
    [note] = alone.json["notes"]
    assert (alone.code, "pip install '.[cuda]'" in note) == (0, True)
    record(machine)
    run = machine.run("check", env=without)
    assert (run.code, run.findings(state="new"), "pycuda" in run.err) == (2, [], True)
