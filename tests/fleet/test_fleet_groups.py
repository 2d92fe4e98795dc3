"""Which nodes fold together, and what the odd ones are told."""

import shutil
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import runtimes
import xcheck
from fleet import twins as t
from fleet.twins import failures, groups, write
from running import cli, cli_json

UUID = "CL_DEVICE_UUID"
HIDDEN = t.environment(confinement={"CUDA_VISIBLE_DEVICES": "0,1"})
XEON, EPYC = "pthread-haswell-Intel(R) Xeon(R) Gold", "pthread-znver2-AMD EPYC 7742"


def duplicate_uuid(document):
    records = document["identity"]["records"]
    for backend in ("opencl", "cuda", "nvml"):
        records[f"{backend}/0/1"] = records[f"{backend}/0/0"]


def other_addresses(document):
    for answers in document["identity"]["records"].values():
        for key, answer in answers.items():
            if isinstance(answer.get("value"), str):
                answer["value"] = answer["value"].replace("0000:0", "0000:1")
            elif key.endswith(("PCI_BUS_ID", "PCI_BUS_ID_NV")):
                answer["value"] += 16


def drift_apart(document):
    """Each backend's memory is within tolerance, and they no longer agree with each other."""
    t.memory(1.004)(document)
    t.answer("nvmlDeviceGetMemoryInfo(total)", value=int(t.MEMORY * 0.992) + 503_316_480)(document)


def other_libraries(document):
    for driver in document["drivers"]:
        driver["library"] = f"/elsewhere{driver['library']}"


@pytest.mark.parametrize(
    "edit",
    [
        other_addresses,
        other_libraries,
        t.memory(less=8192),
        t.memory(0.995),
        t.memory(less=4096, gpu=1),
        t.keep_gpus(2, 0, 1),
        t.environment(kernel="6.1.0-other"),
        t.environment(confinement={"CPU affinity": 1}, tuning={"POCL_DEBUG": "1"}),
    ],
)
@pytest.mark.parametrize("baseline", [None, "nodes/gpu1.json"])
def test_twins_are_one_group(edit, baseline):
    write("nodes", "gpu1 gpu2 gpu3")
    result = xcheck.fleet(write("nodes", "gpu4 gpu5", edit), baseline=baseline)
    assert groups(result) == {"gpu[1-5]": "pass"}
    assert result.exit_code == 0


LOSSES = [
    (t.units(66), "baseline.shrunk"),
    (t.units(66, gpu=2), "baseline.shrunk"),
    (t.memory(0.98), "baseline.shrunk"),
    (t.without_extension("cl_khr_gl_event"), "baseline.lost"),
    (t.keep_gpus(0, 2), "baseline.device_lost"),
    (t.keep_gpus(), "baseline.device_lost"),
    (t.only_host, "baseline.platform_lost"),
    (t.no_start, "driver.start"),
    (t.answer(t.UNITS, size=2), "size.mismatch"),
    (t.answer("cuDeviceTotalMem", value=t.MEMORY - 4096), "cross.mismatch"),
    (drift_apart, "cross.mismatch"),
    (t.answer(UUID, 1, whole={"status": "crashed", "code": "SIGSEGV"}), "driver.crash"),
    (t.answer(UUID, 1, whole={"status": "unsupported", "code": "CL_INVALID_VALUE"}), "baseline.query_lost"),
    (t.answer(UUID, 1, size=8), "size.mismatch"),
    (t.answer(UUID, 1, value="99999999-0000-0000-0000-000000000001"), "cross.mismatch"),
]


@pytest.mark.parametrize(("edit", "rule"), LOSSES)
@pytest.mark.parametrize("baseline", [None, "nodes/gpu1.json"])
def test_a_loss_is_an_outlier_that_fails(edit, rule, baseline):
    write("nodes", "gpu1 gpu2 gpu3 gpu5")
    result = xcheck.fleet(write("nodes", "gpu4", edit), baseline=baseline)
    assert groups(result) == {"gpu[1-3,5]": "pass", "gpu4": "fail"}
    assert rule in failures(result)
    assert result.groups[1].against == (baseline or "gpu[1-3,5]")


@pytest.mark.parametrize(("edit", "rule"), LOSSES)
def test_the_majority_may_be_the_broken_side(edit, rule):
    write("nodes", "gpu1 gpu2 gpu3", edit)
    result = xcheck.fleet(write("nodes", "gpu4"))
    assert [group.node_set for group in result.groups] == ["gpu[1-3]", "gpu4"]
    assert rule in failures(result)
    assert rule == "driver.start" or all(one.message.startswith("gpu[1-3] ") for one in result.failures)


def test_both_sides_of_an_exchange_are_named_once():
    write("nodes", "a1 a2", t.without_extension("cl_nv_pragma_unroll"))
    result = xcheck.fleet(write("nodes", "b1", t.without_extension("cl_nv_copy_opts")))
    said = {(one.rule, one.expected or one.actual, one.message.startswith("a[1-2]")) for one in result.findings}
    assert said == {("baseline.lost", "cl_nv_pragma_unroll", True), ("baseline.lost", "cl_nv_copy_opts", False)}


@pytest.mark.parametrize(
    "edit", [duplicate_uuid, t.answer("CL_DEVICE_UUID", value="00000000-0000-0000-0000-000000000000")]
)
def test_faulty_identities_are_not_folded_away(edit):
    write("nodes", "gpu1 gpu2 gpu3")
    result = xcheck.fleet(write("nodes", "gpu4", edit), fail_on="warning")
    assert groups(result) == {"gpu[1-3]": "pass", "gpu4": "fail"}
    assert "consistency.identity" in failures(result)


def test_shared_faults_pass_and_are_pointed_to():
    result = xcheck.fleet(write("nodes", "gpu1 gpu2", t.answer(t.UNITS, size=2)))
    assert (result.exit_code, result.findings) == (0, [])
    assert "xcheck lint" in xcheck.render(result)


def test_a_driver_that_starts_nowhere_fails():
    result = xcheck.fleet(write("nodes", "gpu1 gpu2", t.no_start))
    assert (groups(result), failures(result)) == ({"gpu[1-2]": "fail"}, {"driver.start"})


def test_another_driver_version_is_its_own_group():
    write("nodes", "gpu1 gpu2")
    result = xcheck.fleet(write("nodes", "gpu3", t.driver_version("595.45.04")))
    assert groups(result) == {"gpu[1-2]": "pass", "gpu3": "pass"}
    assert "595.45.04" in result.groups[1].driver_versions


def test_a_mixed_cluster_passes_and_says_what_was_not_compared():
    write("nodes", "h1 h2 h3")
    write("nodes", "a1 a2", t.model("NVIDIA A100"), t.units(108))
    run = cli("fleet", write("nodes", "t1", t.model("Tesla T4"), t.units(40)))
    assert run.code == 0
    assert "They are alike, and were compared with nothing else." in run.out
    assert "It was compared with nothing." in run.out


def test_each_outlier_of_a_mixed_cluster_finds_its_own_hardware():
    a100 = (t.model("NVIDIA A100"), t.units(108))
    write("nodes", "h100-1 h100-2 h100-3")
    write("nodes", "a100-1 a100-2", *a100)
    write("nodes", "a100-3", *a100, t.keep_gpus(0))
    write("nodes", "a100-4", t.no_start)
    result = xcheck.fleet(write("nodes", "h100-4", t.no_start))
    assert {group.node_set: group.against for group in result.groups if group.verdict == "fail"} == {
        "a100-3": "a100-[1-2]",
        "a100-4": "a100-[1-2]",
        "h100-4": "h100-[1-3]",
    }


@pytest.mark.parametrize(
    ("many", "odd", "verdict", "compared"),
    [
        ([t.model("Tesla T4", 2)], [t.keep_gpus(0, 1)], "fail", True),
        ([], [t.model("H100 80GB HBM3")], "pass", True),
        ([], [t.model(f"{t.NAME} MIG 1g.10gb")], "fail", True),
        ([t.with_cpu(XEON)], [t.without_gpu_drivers, t.with_cpu(XEON)], "fail", True),
        ([t.with_cpu(XEON)], [t.without_gpu_drivers, t.with_cpu(EPYC)], "pass", False),
        ([t.with_cpu(XEON)], [t.with_cpu(EPYC, 4)], "pass", True),
        ([t.with_cpu(XEON)], [t.units(66), t.with_cpu(EPYC, 4)], "fail", True),
        ([t.with_cpu(XEON)], [t.with_cpu(XEON.replace("pthread", "cpu"), 4)], "fail", True),
    ],
)
def test_what_counts_as_the_same_hardware(many, odd, verdict, compared):
    write("nodes", "n1 n2", *many)
    result = xcheck.fleet(write("nodes", "n3", *odd))
    assert groups(result) == {"n[1-2]": "pass", "n3": verdict}
    assert (result.groups[1].against == "n[1-2]") == compared


def test_real_drivers_as_a_fleet(monkeypatch):
    def probe(name, driver):
        xcheck.save(
            xcheck.probe(backends=["opencl"], drivers={"opencl": runtimes.opencl(driver)}), f"nodes/{name}.json"
        )

    for name, driver in {"n1": "pocl", "n2": "pocl", "other": "oclgrind"}.items():
        probe(name, driver)
    monkeypatch.setenv("POCL_MAX_WORK_GROUP_SIZE", "256")
    probe("n3", "pocl")
    assert groups(xcheck.fleet("nodes")) == {"n[1-2]": "pass", "n3": "fail", "other": "pass"}


def test_one_node_with_two_models_makes_no_outliers():
    write("nodes", "h1 h2")
    write("nodes", "a1 a2", t.model("NVIDIA A100"))
    assert xcheck.fleet(write("nodes", "both", t.model("NVIDIA A100", 0))).verdict == "pass"


def test_a_loss_that_confinement_explains_is_not_blamed_on_the_driver():
    write("nodes", "gpu1 gpu2 gpu3")
    write("nodes", "gpu4", t.keep_gpus(0, 1))
    result = xcheck.fleet(write("nodes", "gpu5", t.keep_gpus(0, 1), HIDDEN), backends=["cuda"])
    assert groups(result) == {"gpu[1-3]": "pass", "gpu4": "fail", "gpu5": "incomplete"}


def test_small_steps_do_not_chain():
    for number, share in enumerate((1, 1, 0.993, 0.986, 0.979)):
        write("nodes", f"gpu{number}", t.memory(share))
    assert groups(xcheck.fleet("nodes")) == {"gpu[0-2]": "pass", "gpu[3-4]": "fail"}


def test_nodes_close_to_each_other_on_both_sides_of_the_baselines_tolerance():
    write("baselines", "good")
    write("nodes", "gpu1 gpu2 gpu3", t.memory(0.992))
    result = xcheck.fleet(write("nodes", "gpu4", t.memory(0.988)), baseline="baselines")
    assert groups(result) == {"gpu[1-3]": "pass", "gpu4": "fail"}


@settings(max_examples=8)
@given(st.permutations([1, 1, 0.996, 0.992, 0.985, 0.5, 0.499]))
def test_the_order_of_the_files_does_not_matter(shares):
    shutil.rmtree("nodes", ignore_errors=True)
    for number, share in enumerate(shares):
        write("nodes", str(number), t.memory(share))
    found = [(sorted(shares[int(name)] for name in one.nodes), one.verdict) for one in xcheck.fleet("nodes").groups]
    assert found == [([0.992, 0.996, 1, 1], "pass"), ([0.499, 0.5], "fail"), ([0.985], "fail")]


@pytest.mark.parametrize(
    ("config", "expected"),
    [
        ("", {"gpu[1-2]": "pass", "gpu3": "fail"}),
        ("[tolerance]\ncompute_units = 5", {"gpu[1-3]": "pass"}),
        ('[[waiver]]\nquery = "compute_units"\nreason = "binned"', {"gpu[1-2]": "pass", "gpu3": "pass"}),
        ('[severity]\n"baseline.shrunk" = "warning"', {"gpu[1-2]": "pass", "gpu3": "pass"}),
    ],
)
def test_the_configuration_counts(config, expected):
    Path("xcheck.toml").write_text(config)
    write("nodes", "gpu1 gpu2")
    result = xcheck.fleet(write("nodes", "gpu3", t.units(130)))
    assert groups(result) == expected
    assert "matches nothing" not in xcheck.render(result)


def test_what_is_left_out_does_not_part_nodes():
    write("nodes", "gpu1 gpu2")
    write("nodes", "gpu3", t.without_extension("cl_khr_gl_event"))
    assert groups(xcheck.fleet("nodes", backends=["cuda"])) == {"gpu[1-3]": "pass"}


def test_a_baseline_shows_what_all_nodes_have_lost(monkeypatch):
    write("baselines", "good")
    write("nodes", "gpu1 gpu2", t.units(66))
    monkeypatch.setenv("XCHECK_BASELINE", "baselines")
    assert xcheck.fleet("nodes").verdict == "pass"
    judged = xcheck.fleet("nodes", baseline="baselines")
    assert judged.verdict == "fail"
    assert judged.findings == xcheck.diff("baselines/good.json", f"nodes/{judged.groups[0].sample}.json").findings


@pytest.mark.parametrize("baseline", ["baselines", "baselines/good.json"])
def test_hardware_without_a_baseline_is_not_checked(baseline):
    write("baselines", "good")
    write("nodes", "h1 h2")
    result = xcheck.fleet(write("nodes", "a1", t.model("NVIDIA A100")), baseline=baseline)
    assert (groups(result), result.exit_code) == ({"h[1-2]": "pass", "a1": "incomplete"}, 2)
    assert result.gaps[0].startswith("a1: There is no baseline")


def test_a_nodes_own_baseline_comes_first_and_several_others_are_no_choice():
    write("baselines", "gpu1 gpu2")
    write("baselines", "gpu3", t.units(66))
    write("nodes", "gpu1 gpu4")
    result = xcheck.fleet(write("nodes", "gpu2 gpu3", t.units(66)), baseline="baselines")
    assert groups(result) == {"gpu1": "pass", "gpu2": "fail", "gpu3": "pass", "gpu4": "incomplete"}


def test_the_json_report():
    write("nodes", "gpu9 gpu10 gpu11")
    run = cli_json("fleet", write("nodes", "gpu2", t.units(66)))
    assert (run.code, run.json["verdict"]) == (1, "fail")
    assert [group["nodes"] for group in run.json["groups"]] == [["gpu9", "gpu10", "gpu11"], ["gpu2"]]
    assert run.json["findings"] == run.json["groups"][1]["findings"]
    assert {(one["expected"], one["actual"]) for one in run.findings(query=t.UNITS)} == {(132, 66)}


def test_groups_point_to_a_scattered_reference_without_repeating_it():
    write("nodes", [f"gpu{number}" for number in range(100, 500, 2)])
    for number in range(3):
        write("nodes", f"gpu{number}", t.units(66 + number))
    run = cli_json("fleet", "nodes")
    reference, *others = run.json["groups"]
    assert run.out.count(reference["node_set"]) == 1
    assert [group["against_group"] for group in run.json["groups"]] == [None, 0, 0, 0]
    assert {group["against"] for group in others} == {reference["node_set"][:197] + "..."}


def test_many_groups_fit_one_screen():
    for number in range(14):
        write("nodes", f"gpu{number}", t.units(132 - number))
    write("nodes", [f"gpu{number}" for number in range(100, 500, 2)])
    result = xcheck.fleet("nodes", expect="gpu[0-9999]")
    text = xcheck.render(result)
    assert len(text.splitlines()) <= 60
    assert max(map(len, text.splitlines())) < 300
    assert "7 more groups (7 failing)" in text
    assert xcheck.render(result, verbose=True).count("\nFAIL gpu") == 13


def test_hostile_names_stay_text():
    write("nodes", ["a\x1b[2J\nPASS", "-rf", "b,c[1]"])
    run = cli("fleet", write("nodes", ["$(x)\x07"], t.model('<b>"\x1b[31m\n', 0)))
    assert not {"\x1b", "\x07"} & set(run.text)
    assert "a\\x1b[2J\\nPASS" in run.out
