"""A candidate against the installed driver."""

import subprocess
from pathlib import Path

import pytest

import runtimes
from fake_cuda import FakeCuda
from fake_opencl import FakeOpenCL
from running import cli_json


def validate(machine, backend, path):
    return machine.run("validate", f"--driver={backend}={path}", "--depth=device")


def test_a_gain_is_safe_and_the_verdict_names_what_it_did_not_cover(nvidia, tmp_path):
    candidate = FakeCuda(tmp_path / "595").set(148, 1).put(version=13020)
    run = validate(nvidia(), "cuda", candidate.library)
    assert (run.code, sorted(one["rule"] for one in run.findings())) == (0, ["baseline.gained", "baseline.upgraded"])
    notes = " ".join(run.json["notes"])
    assert all(words in notes for words in (str(candidate.library), "Not covered", "--depth trials", "nvml"))
    assert not Path("baselines").exists()


def test_lost_broken_fixed_and_gained(nvidia, tmp_path):
    candidate = FakeOpenCL(tmp_path / "next").mend().extensions(add=["cl_nv_more"], drop=["cl_nv_copy_opts"])
    run = validate(nvidia(), "opencl", candidate.fault("CL_DEVICE_VENDOR", "overrun").icd)
    seen = {(one["state"], one["rule"]) for one in run.findings()}
    assert run.code == 1
    assert seen >= {
        ("new", "baseline.lost"),
        ("new", "size.overrun"),
        ("fixed", "size.mismatch"),
        ("new", "baseline.gained"),
    }


def test_only_the_driver_of_the_same_platform_is_compared(nvidia, tmp_path):
    machine = nvidia()
    (machine.opencl.folder / "pocl.icd").write_text(runtimes.opencl("pocl").read_text())
    (machine.opencl.folder / "stale.icd").write_text("libgone.so")
    assert validate(machine, "opencl", FakeOpenCL(tmp_path / "next").library).code == 0


def test_a_candidate_without_an_installed_counterpart_is_not_judged(nvidia):
    run = validate(nvidia(), "opencl", runtimes.opencl("pocl"))
    assert (run.code, "No installed driver has the candidate's platform" in run.err) == (2, True)


def test_a_candidate_that_sees_no_device_is_a_loss(nvidia, tmp_path):
    assert validate(nvidia(), "cuda", FakeCuda(tmp_path / "blind", devices=0).library).code == 1
    assert validate(nvidia(), "opencl", FakeOpenCL(tmp_path / "blind", platforms=0).library).code == 1


@pytest.mark.parametrize("backend", ["cuda", "opencl", "nvml"])
def test_a_candidate_that_does_not_load_fails_with_the_reason(nvidia, backend):
    Path("broken.so").write_text("not a library" * 100)
    run = validate(nvidia(), backend, "broken.so")
    [finding] = run.findings(state="new")
    assert (run.code, finding["rule"], "invalid ELF header" in finding["message"]) == (1, "driver.start", True)


def test_the_installed_files_are_no_candidate(nvidia):
    machine = nvidia()
    Path("link.so").symlink_to(machine.cuda.library)
    for path in ("link.so", machine.cuda.folder):
        run = validate(machine, "cuda", path)
        assert (run.code, "is the installed driver" in run.err) == (2, True)


def test_one_that_needs_another_kernel_module_gets_the_canary_recipe(nvidia, tmp_path):
    run = validate(nvidia(), "cuda", FakeCuda(tmp_path / "compat").fault("cuInit", 803).library)
    assert (run.code, run.findings()) == (2, [])
    assert all(words in run.err for words in ("803", "xcheck record", "xcheck check"))


def library(path, soname, *flags):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = [
        runtimes.program("cc"),
        "-shared",
        "-fPIC",
        "-xc",
        "/dev/null",
        "-xnone",
        f"-Wl,-soname,{soname}",
        "-o",
        path,
    ]
    subprocess.run([*command, "-Wl,--no-as-needed", *flags], check=True)
    return path


@pytest.mark.parametrize("named_by", ["", "lib/libcuda.so.595.45"], ids=["folder", "library"])
@pytest.mark.parametrize("pinned_to_installed", [False, True])
def test_a_packages_own_libraries_are_the_ones_loaded(nvidia, tmp_path, pinned_to_installed, named_by):
    machine, package = nvidia(), tmp_path / "package"
    installed = library(machine.cuda.folder / "libjit.so.1", "libjit.so.1")
    own = library(package / ("lib" if named_by else "extra") / "libjit.so.595.45", "libjit.so.1")
    core = FakeCuda(package / ("lib" if named_by else "core"))
    core.library.write_bytes(core.library.read_bytes().replace(b"libcuda.so.1", b"libcore.so.1"))
    for ending in ("", ".table"):
        Path(f"{core.library}{ending}").rename(core.folder / f"libcore.so.1{ending}")
    pin = [f"-Wl,--disable-new-dtags,-rpath,{installed.parent}"] * pinned_to_installed
    library(package / "lib/libcuda.so.595.45", "libcuda.so.1", own, core.folder / "libcore.so.1", *pin)
    run = validate(machine, "cuda", package / named_by)
    assert (run.code, str(installed if pinned_to_installed else own) in run.out) == (2 * pinned_to_installed, True)


@pytest.mark.matrix
@pytest.mark.parametrize(
    ("installed", "candidate", "expected"),
    [
        ("pocl", "pocl-5.0", {"rule": "baseline.renamed", "property": "name"}),
        ("pocl-5.0", "pocl-6.0", {"rule": "baseline.lost", "expected": "cl_khr_spir"}),
        ("pocl-6.0", "pocl-7.1", {"rule": "baseline.shrunk", "property": "global_mem_bytes"}),
        ("pocl-6.0", "pocl-7.1", {"rule": "baseline.lost", "query": "CL_DEVICE_SINGLE_FP_ATOMIC_CAPABILITIES_EXT"}),
        ("intel-2024.2.1", "intel-2025.0.5", {"rule": "baseline.gained", "property": "local_mem_bytes"}),
        (
            "intel-2025.2.2",
            "intel-2026.2.1",
            {"rule": "baseline.upgraded", "property": "driver_version"},
        ),
    ],
)
def test_real_upgrades(installed, candidate, expected):
    env = {"OCL_ICD_VENDORS": runtimes.opencl(installed), "OCL_ICD_FILENAMES": ""}
    run = cli_json("validate", f"--driver=opencl={runtimes.prefix(candidate)}", env=env)
    assert run.findings(state="new", **expected)
    losses = [one for one in run.findings(state="new", severity="error") if one["rule"].startswith("baseline")]
    assert (run.code == 1 and losses) if candidate in ("pocl-6.0", "pocl-7.1") else not losses


def test_each_of_several_candidates_must_be_compared(nvidia, tmp_path):
    machine, sound = nvidia(), f"--driver=opencl={FakeOpenCL(tmp_path / 'next').library}"
    for other in (runtimes.opencl("pocl"), machine.opencl.library):
        assert machine.run("validate", "--depth=device", sound, f"--driver=opencl={other}").code == 2


def test_an_unpacked_packages_icd_file_means_its_own_library(nvidia, tmp_path):
    machine = nvidia()
    FakeOpenCL(tmp_path / "deb/usr/lib").set("CL_DEVICE_MAX_COMPUTE_UNITS", 66)
    icd = tmp_path / "deb/etc/OpenCL/vendors/nvidia.icd"
    icd.parent.mkdir(parents=True)
    icd.write_text(machine.opencl.library.name)
    assert validate(machine, "opencl", icd).findings(rule="baseline.shrunk", actual=66)


@pytest.mark.matrix
@pytest.mark.parametrize(("backend", "part"), [("opencl", ""), ("ur", ""), ("ur", "lib/libur_loader.so.0")])
def test_a_candidate_is_not_mixed_with_the_release_on_the_library_path(backend, part):
    installed = runtimes.opencl("intel-2025.0.5")
    env = {"OCL_ICD_VENDORS": installed, "OCL_ICD_FILENAMES": "", "LD_LIBRARY_PATH": installed.parent}
    run = cli_json("validate", f"--driver={backend}={runtimes.prefix('intel-2025.2.2') / part}", env=env)
    assert (run.findings(rule="driver.start"), run.json["gaps"]) == ([], [])
