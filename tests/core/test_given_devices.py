"""Which of the baseline's GPUs a job was given, and so must see."""

import pytest

import xcheck
from editing import Edited, new_findings
from fake_cuda import FakeCuda

CUDA, CONTAINER, DENIED = "CUDA_VISIBLE_DEVICES", "NVIDIA_VISIBLE_DEVICES", "the denial of /dev/nvidia[0-9]*"
PEERS = "cuDeviceCanAccessPeer"


def job(confinement, **seen):
    machine = Edited(4)
    for backend, amount in seen.items():
        del machine.devices(backend)[amount:]
    machine.snapshot.environment.confinement |= confinement
    return machine


def lost(new):
    result = xcheck.diff(Edited(4).snapshot, new.snapshot, visible_only=True)
    assert result.exit_code == bool(result.failures), result.gaps
    return sorted(one.backend for one in result.failures)


@pytest.mark.parametrize(
    ("confinement", "given"),
    [
        ({CUDA: "0,1"}, 2),
        ({CUDA: "0,1", DENIED: 2}, 2),
        ({CUDA: "0,1,2", DENIED: 2}, 2),
        ({CUDA: "0,1", CONTAINER: "void"}, 2),
        ({CUDA: "0,1,1"}, 2),
        ({CUDA: "1,2,3", CONTAINER: "1,2,3"}, 2),
        ({CUDA: "0,1", CONTAINER: "2,3"}, 2),
        ({CONTAINER: "1,2,3"}, 3),
    ],
)
def test_a_job_must_see_as_many_gpus_as_it_was_given(confinement, given):
    assert lost(job(confinement, cuda=given, opencl=given)) == []
    assert lost(job(confinement, cuda=given - 1, opencl=given)) == ["cuda"]


def test_a_container_can_be_given_some_gpus_without_a_sign():
    assert lost(job({}, cuda=1, opencl=1, nvml=1)) == []


@pytest.mark.parametrize("backend", ["cuda", "opencl", "nvml"])
def test_a_gpu_that_another_backend_sees_was_given(backend):
    assert lost(job({}, **{"cuda": 2, "opencl": 2, "nvml": 2, backend: 1})) == [backend]


def test_nvml_must_see_the_jobs_own_gpu():
    assert lost(job({CUDA: "0,1"}, cuda=2, opencl=2, nvml=1)) == ["nvml"]


def test_no_gpu_and_no_sign_of_confinement_is_a_loss():
    assert lost(job({}, cuda=0, opencl=0, nvml=0)) == ["cuda"] * 4 + ["nvml"] * 4 + ["opencl"] * 4


def test_a_candidate_that_loses_a_gpu_is_never_safe(nvidia, tmp_path):
    candidate = FakeCuda(tmp_path / "candidate", 1)
    run = nvidia(devices=2).run("validate", "--depth=device", "--visible-only", f"--driver=cuda={candidate.library}")
    assert (run.code, [one["rule"] for one in run.findings(state="new", severity="error")]) == (
        1,
        ["baseline.device_lost"],
    )


def test_a_renamed_cpu_is_still_the_jobs():
    old, new = (Edited(1, ["opencl"]).set("opencl", "CL_DEVICE_TYPE", ["CL_DEVICE_TYPE_CPU"]) for _ in range(2))
    new.set("opencl", "CL_DEVICE_NAME", "Another name").devices("opencl")[0].identity.clear()
    result = xcheck.diff(old.snapshot, new.snapshot, visible_only=True)
    assert new_findings(result, "baseline.") == [("baseline.renamed", "warning")]


@pytest.mark.parametrize(
    ("before", "after", "code"),
    [(["GPU1", "GPU2", "GPU3"], [], 1), (["GPU1", "GPU2", "GPU3"], ["GPU1"], 0), (["GPU3"], [], 0)],
)
def test_a_gpu_that_reached_all_peers_must_reach_the_jobs(before, after, code):
    old = Edited(4).set("cuda", PEERS, before, device=0)
    new = job({CUDA: "0,1"}, cuda=2, opencl=2).set("cuda", PEERS, after, device=0)
    assert xcheck.diff(old.snapshot, new.snapshot, visible_only=True).exit_code == code


@pytest.mark.parametrize(("visible", "code", "failed_starts"), [("0,0", 2, 0), ("0", 1, 2)])
def test_a_list_that_names_a_gpu_twice_is_no_driver_fault(nvidia, visible, code, failed_starts):
    machine = nvidia().record()
    machine.cuda.fault("cuInit", 101)
    machine.opencl.fault_at_start("fail", -33)
    run = machine.run("check", env={CUDA: visible})
    assert (run.code, len(run.findings(state="new"))) == (code, failed_starts)
    assert ("names a device twice" in run.err) == (code == 2)
