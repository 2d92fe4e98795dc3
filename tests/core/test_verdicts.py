"""What is exit 2 and not a pass, and what is a loss."""

import shutil
import socket
from pathlib import Path

import pytest

import runtimes
import xcheck
from editing import Edited
from fake_cuda import FakeCuda, FakeNvidia
from fake_opencl import ALL
from running import cli, cli_json

OWN = Path("baselines", f"{socket.gethostname()}.json")


def errors(run):
    return sorted((one["rule"], one["backend"]) for one in run.findings(state="new", severity="error"))


def test_no_baseline_is_one_line_and_still_a_json_report():
    text, report = cli("check"), cli_json("check")
    assert (text.code, text.out, len(text.err.splitlines())) == (2, "", 1)
    assert "xcheck record" in text.err
    assert (report.code, report.json["verdict"], report.findings()) == (2, "incomplete", [])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("lint --backend opncl", "Did you mean opencl"),
        ("lint --driver opencl", "BACKEND=PATH"),
        ("lint --driver opencl=/no/such.so", "no such file"),
        ("lint --backend host --driver cuda=.", "leaves out"),
        ("lint --format jsn", "Did you mean json"),
        ("lint --output json", "FORMAT=FILE"),
        ("lint --timeout 0", "more than 0"),
        ("lint --depth deep", "deep"),
        ("lint missing.json", "No such file"),
        ("lint .", "Is a directory"),
        ("lint --config missing.toml", "No such file"),
        ("validate", "--driver"),
        ("frobnicate", "frobnicate"),
    ],
)
def test_bad_usage_names_its_cause(arguments, cause):
    run = cli(*arguments.split())
    assert (run.code, run.out) == (2, "")
    assert cause in run.err


def test_drivers_without_a_device_are_no_pass():
    env = {"OCL_ICD_VENDORS": runtimes.opencl("rusticl"), "OCL_ICD_FILENAMES": ""}
    for command in ("lint", "record", "show"):
        run = cli_json(command, "--backend=opencl", env=env)
        assert (run.code, run.findings()) == (2, [])
        assert "no device" in run.err
    assert not OWN.exists()


def test_where_the_baseline_had_devices_no_device_is_a_loss():
    env = {"OCL_ICD_VENDORS": runtimes.opencl("rusticl"), "OCL_ICD_FILENAMES": ""}
    assert cli("record", "--backend=opencl", "--depth=device", env=env | runtimes.MESA_ENV).code == 0
    run = cli_json("check", env=env)
    assert (run.code, errors(run)) == (1, [("baseline.device_lost", "opencl")])


def test_an_uninstalled_runtime_is_one_loss(nvidia):
    machine = nvidia(devices=2).record()
    machine.opencl.icd.unlink()
    run = machine.run("check")
    assert (run.code, errors(run)) == (1, [("baseline.platform_lost", "opencl")])


def test_what_the_user_left_out_is_not_lost(nvidia):
    machine = nvidia().record()
    (machine.opencl.folder / "pocl.icd").write_text(runtimes.opencl("pocl").read_text())
    machine.record("--update")
    for options in (["--backend=cuda"], [f"--driver=opencl={machine.opencl.library}"]):
        run = machine.run("check", *options)
        assert (run.code, run.findings(state="new")) == (0, [])
        assert "Not compared" in " ".join(run.json["notes"])


def test_nothing_in_common_is_no_pass(nvidia):
    machine = nvidia().record()
    for options in (["--backend=host"], ["--backend=opencl", f"--driver=opencl={runtimes.opencl('pocl')}"]):
        run = machine.run("check", *options)
        assert run.code == 2
        assert "nothing in common" in run.err


def test_a_baseline_of_a_chosen_driver_does_not_load_it(nvidia):
    machine = nvidia()
    assert cli("record", "--backend=opencl", "--depth=device", f"--driver=opencl={machine.opencl.library}").code == 0
    run = cli_json("check", env={"OCL_ICD_VENDORS": runtimes.opencl("pocl"), "OCL_ICD_FILENAMES": ""})
    assert (run.code, errors(run)) == (2, [])
    assert "--driver" in run.err


def test_hidden_devices_are_incomplete_or_left_out_on_request(nvidia):
    machine = nvidia(devices=3).record()
    machine.opencl.keep_devices(1)  # NVIDIA's OpenCL obeys the variable too
    confined = machine.run("check", env={"CUDA_VISIBLE_DEVICES": "1"})
    assert (confined.code, errors(confined)) == (2, [])
    assert "CUDA_VISIBLE_DEVICES" in confined.err

    machine.nvml.put(0, ecc=0)
    assert machine.run("check", "--visible-only", env={"CUDA_VISIBLE_DEVICES": "1"}).code == 0
    machine.cuda.set("MANAGED_MEMORY", 0, device=1)
    assert machine.run("check", "--visible-only", env={"CUDA_VISIBLE_DEVICES": "1"}).code == 1
    assert machine.run("check", env={"CUDA_VISIBLE_DEVICES": "1"}).code == 1


def test_a_job_with_no_device_checked_nothing(nvidia):
    machine = nvidia().record()
    machine.opencl.fault_at_start("fail", -1)  # as NVIDIA's does
    for options in ([], ["--visible-only"]):
        assert (
            machine.run("check", "--backend=cuda", "--backend=opencl", *options, env={"CUDA_VISIBLE_DEVICES": ""}).code
            == 2
        )


def test_a_gpu_variable_does_not_excuse_a_lost_cpu_driver(nvidia):
    machine = nvidia()
    (machine.opencl.folder / "pocl.icd").write_text(runtimes.opencl("pocl").read_text())
    machine.record()
    (machine.opencl.folder / "pocl.icd").unlink()
    assert machine.run("check", "--visible-only", env={"CUDA_VISIBLE_DEVICES": "0"}).code == 1


def test_a_job_given_another_model_is_not_a_regression(nvidia):
    machine = nvidia(devices=2)
    machine.cuda.put(1, name="NVIDIA T4", memory=16 << 30)
    assert machine.run("record", "--backend=cuda", "--depth=device", env={"CUDA_VISIBLE_DEVICES": "0"}).code == 0
    run = machine.run("check", env={"CUDA_VISIBLE_DEVICES": "1"})
    assert (run.code, errors(run)) == (2, [])


def test_devices_that_the_job_may_not_open_are_not_lost():
    old, new = Edited(2, ["cuda"]), Edited(1, ["cuda"])
    new.snapshot.environment.confinement["the denial of /dev/nvidia[0-9]*"] = 1
    run = cli_json("diff", old.saved("old.json"), new.saved("new.json"))
    assert (run.code, errors(run)) == (2, [])
    assert "/dev/nvidia" in run.err


def test_a_library_that_may_not_be_opened_is_no_driver_fault(nvidia):
    machine = nvidia().record()
    machine.nvml.fault("init", 4)
    run = machine.run("check")
    assert (run.code, errors(run)) == (2, [])


def test_a_twins_baseline_is_found_and_named(nvidia):
    machine = nvidia(devices=2)
    Edited(2).as_twin().saved("baselines/twin.json")
    other = Edited(1)
    for backend, query in (("opencl", "CL_DEVICE_NAME"), ("cuda", "cuDeviceGetName"), ("nvml", "nvmlDeviceGetName")):
        other.set(backend, query, "NVIDIA A100")
    other.saved("baselines/older.json")
    run = machine.run("check", "--fail-on=info")
    assert (run.code, run.json["baseline"]) == (0, "baselines/twin.json")

    machine.cuda.put(devices=1)
    assert machine.run("check").code == 1

    shutil.copy("baselines/twin.json", "baselines/twin2.json")
    several = machine.run("check")
    assert several.code == 2
    assert all(name in several.err for name in ("several", "twin.json", "twin2.json"))

    for name in ("twin", "twin2"):
        Path(f"baselines/{name}.json").unlink()
    assert "older.json (NVIDIA A100)" in machine.run("check").err


def test_the_variable_names_the_baseline_and_the_option_wins():
    assert cli("record", "--backend=host", env={"XCHECK_BASELINE": "kept.json"}).code == 0
    assert cli("check", env={"XCHECK_BASELINE": "kept.json"}).code == 0
    assert cli("check", "--baseline=other.json", env={"XCHECK_BASELINE": "kept.json"}).code == 2


def test_a_baseline_can_come_through_a_pipe():
    snapshot = cli("snapshot", "--backend=host").out
    for name in ("-", "/dev/stdin"):
        assert cli("check", "--baseline", name, input=snapshot).code == 0


def test_a_backend_that_is_not_installed_is_not_a_pass():
    assert cli("record", "--backend=host").code == 0
    old = OWN.read_text()
    OWN.write_text(old.replace('"drivers": [', '"drivers": [{"backend": "vulkan", "platforms": [{"devices": [{}]}]},'))
    run = cli("check")
    assert run.code == 2
    assert "vulkan" in run.err


def test_a_gpu_node_never_passes_on_a_cpu_nodes_baseline(nvidia):
    machine = nvidia()
    without = {"OCL_ICD_VENDORS": runtimes.opencl("pocl"), "OCL_ICD_FILENAMES": ""}
    with_gpu = without | {"LD_LIBRARY_PATH": machine.cuda.folder}
    for name, env in (("cpu", without), ("gpu", with_gpu)):
        assert cli("record", "--depth=device", f"--baseline=baselines/{name}.json", env=env).code == 0
    for name, env in (("cpu", without), ("gpu", with_gpu)):
        run = cli_json("check", env=env)
        assert (run.code, run.json["baseline"]) == (0, f"baselines/{name}.json")
    machine.nvml.put(devices=0)
    for code, verdict in ((803, 1), (100, 2)):
        machine.cuda.fault("cuInit", code)
        assert cli("check", env=with_gpu).code == verdict


@pytest.mark.parametrize("options", [[], ["--visible-only"]])
def test_a_gpu_that_the_job_was_given_and_does_not_see_is_lost(nvidia, options):
    machine = nvidia(devices=4).record()
    machine.cuda.put(devices=3)
    run = machine.run("check", "--backend=cuda", *options, env={"CUDA_VISIBLE_DEVICES": "2,3"})
    [lost] = run.findings(state="new")
    assert (run.code, lost["rule"], lost["position"]) == (1, "baseline.device_lost", 3)


def test_a_visible_device_without_a_match_is_not_a_pass():
    new = Edited(2, ["opencl"]).set("opencl", "CL_DEVICE_NAME", "NVIDIA T4", device=1)
    new.devices("opencl")[1].identity.clear()
    run = cli_json("diff", Edited(2, ["opencl"]).saved("old.json"), new.saved("new.json"), "--visible-only")
    assert (run.code, run.findings(state="new"), "no match" in run.err) == (2, [], True)


def test_the_faults_of_a_gpu_that_the_baselines_job_lacked_are_untracked():
    old = Edited(1, ["opencl"])
    old.snapshot.environment.confinement["CUDA_VISIBLE_DEVICES"] = "0"
    run = cli_json("diff", old.saved("old.json"), Edited(2, ["opencl"]).saved("new.json"))
    assert (run.code, {one["state"] for one in run.findings(position=1)}) == (0, {"untracked"})


@pytest.mark.parametrize(("fault", "argument"), [("fail", -6), ("fail", -30), ("size", 2**63)])
def test_a_device_that_answers_nothing_is_no_baseline(nvidia, fault, argument):
    machine = nvidia()
    machine.opencl.fault(ALL, fault, argument)
    assert (machine.run("record", "--backend=opencl", "--depth=device").code, OWN.exists()) == (2, False)


def test_a_build_that_the_jobs_file_size_limit_stops_is_not_the_drivers_fault(tmp_path):
    env = {"OCL_ICD_VENDORS": runtimes.opencl("pocl"), "OCL_ICD_FILENAMES": ""}
    assert cli("record", "--backend=opencl", env=env).code == 0
    run = cli_json("check", env=env | {"POCL_CACHE_DIR": tmp_path / "cold"}, prefix=["prlimit", "--fsize=1024"])
    assert (run.code, errors(run), "ulimit -f" in run.err) == (2, [], True)


def test_no_option_writes_over_another_runs_baseline():
    for place in ("baselines/", "other.json"):
        assert cli("record", "--backend=host", f"--baseline={place}").code == 0
    assert cli("check", "--baseline=other.json", f"--save={OWN}").code == 2
    assert cli("check", "--baseline=").code == 2


def test_a_gpu_node_never_passes_on_a_baseline_that_did_not_look_for_its_driver(tmp_path):
    cuda = FakeCuda(tmp_path / "driver")
    env = {"OCL_ICD_VENDORS": runtimes.opencl("pocl"), "OCL_ICD_FILENAMES": "", "LD_LIBRARY_PATH": cuda.folder}
    for name, more in (("cpu", []), ("gpu", ["--backend=cuda"])):
        options = ("--backend=opencl", *more, "--depth=device", f"--baseline=baselines/{name}.json")
        assert cli("record", *options, env=env).code == 0
    assert cli_json("check", env=env).json["baseline"] == "baselines/gpu.json"
    for code, verdict in ((803, 1), (100, 2)):
        cuda.fault("cuInit", code)
        assert cli("check", "--save=nights/", env=env).code == verdict
    assert len(list(Path("nights").iterdir())) == 2


def test_a_candidate_is_not_safe_where_the_installed_driver_does_not_start(nvidia, tmp_path):
    machine, candidate = nvidia(), FakeNvidia(tmp_path / "candidate", 1)
    machine.cuda.fault("cuInit", 999)
    drivers = (f"--driver=cuda={candidate.cuda.library}", f"--driver=opencl={candidate.opencl.library}")
    run = machine.run("validate", "--depth=device", *drivers)
    assert (run.code, "doesn't start" in run.err) == (2, True)


def test_a_snapshot_without_the_objects_that_it_claims_is_no_pass():
    env = {"OCL_ICD_VENDORS": runtimes.opencl("pocl"), "OCL_ICD_FILENAMES": ""}
    Path("old.json").write_text(cli("snapshot", "--backend=opencl", env=env).out)
    new = xcheck.load("old.json")
    device = new.drivers[0].platforms[0].devices[0]
    device.answers = {key: answer for key, answer in device.answers.items() if ":" not in key}
    assert xcheck.diff("old.json", new).exit_code == 2
    assert xcheck.diff("old.json", new, depth="device").exit_code == 0


@pytest.mark.parametrize(("confinement", "code"), [({}, 1), ({"ulimit -d": 120 << 20}, 2)])
def test_a_crash_at_the_start_may_be_the_jobs_memory_limit(nvidia, confinement, code):
    machine = nvidia().record()
    machine.opencl.fault_at_start("crash")
    Path("new.json").write_text(cli("snapshot", "--depth=device", *machine.backends, env=machine.env).out)
    new = xcheck.load("new.json")
    new.environment.confinement |= confinement
    assert xcheck.diff(OWN, new).exit_code == code


def test_snapshots_and_files_are_judged_together():
    cuda = Edited(1, ["cuda"]).set("cuda", "cuDeviceGetName", "Another")
    for source in (cuda.snapshot, cuda.saved("cuda.json")):
        assert "cross.mismatch" in {one.rule for one in xcheck.lint(Edited(1, ["opencl"]).snapshot, source).failures}
    with pytest.raises(xcheck.XcheckError, match="both describe cuda"):
        xcheck.lint(cuda.snapshot, "cuda.json")
