"""`history`: since when?"""

from pathlib import Path

import pytest

import xcheck
from fake_opencl import FakeOpenCL
from fleet import twins as t
from running import cli, cli_json
from xcheck import loading

UPGRADE = (t.driver_version("595.45.04"), t.environment(kernel="6.9"))


def nights(*edits_of_each):
    """The files' names run against their times."""
    for day, edits in enumerate(edits_of_each, 1):
        t.write("nights", f"z{99 - day}", *edits, time=f"2027-01-{day:02}T03:00:00Z", host="gpu1")
    return "nights"


def days(result):
    return [int(step.time[8:10]) for step in result.history.steps]


def test_a_change_comes_with_its_night_its_driver_and_its_kernel():
    folder = nights((), (), (*UPGRADE, t.units(66)), (*UPGRADE, t.units(66)))
    run = cli_json("history", folder, "--only=compute_units")
    (step,) = run.json["history"]["steps"]
    assert (run.code, step["previous_time"], step["time"]) == (0, "2027-01-02T03:00:00Z", "2027-01-03T03:00:00Z")
    assert {(one["expected"], one["actual"]) for one in step["findings"]} == {(132, 66)}
    assert "580.178.04" in step["previous_driver_versions"]
    text = cli("history", folder).out
    assert all(said in text for said in ("Since 2027-01-03", "595.45.04", "Kernel: 6.9", "from 132 to 66"))


@pytest.mark.parametrize(
    ("only", "expected"),
    [
        ([], [2, 3, 4]),
        (["compute_units"], [2]),
        (["CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT"], [2]),
        (["max_alloc_bytes"], [3]),
        (["cl_khr_gl_event"], [4]),
        (["baseline.shrunk"], [2, 3]),
        (["extensions", "compute_units"], [2, 4]),
        (["warp_size"], []),
        (["cl_khr_fp64"], []),
    ],
)
def test_the_filter(only, expected):
    edits = (t.units(66), t.memory(0.5), t.without_extension("cl_khr_gl_event"))
    assert days(xcheck.history(nights(*(edits[:number] for number in range(4))), only=only)) == expected


def test_a_slow_drift_shows_once_it_passes_the_tolerance():
    assert days(xcheck.history(nights(*([t.memory(1 - 0.004 * night)] for night in range(5))))) == [4]


def test_equal_nights_are_not_decoded(monkeypatch):
    folder = nights(*([t.memory(less=4096 * (night % 3))] for night in range(30)))
    decoded, parse = [], loading.parse
    monkeypatch.setattr(loading, "parse", lambda text, name: decoded.append(name) or parse(text, name))
    assert "nothing changed" in xcheck.render(xcheck.history(folder))
    assert len(decoded) <= 4


def test_what_changed_during_an_outage_is_not_lost():
    result = xcheck.history(nights((), [t.no_start], [t.no_start], [t.units(66)]))
    down, back = ({(one.rule, one.state) for one in step.findings} for step in result.history.steps)
    assert days(result) == [2, 4]
    assert ("driver.start", "new") in down
    assert {("driver.start", "fixed"), ("baseline.shrunk", "new")} <= back
    assert not any(rule.startswith("size.") for rule, _ in back)


@pytest.mark.parametrize(
    ("edit", "said"),
    [
        (t.keep_gpus(0, 1), "is gone"),
        (t.answer(t.UNITS, size=2), "size.mismatch"),
        (t.answer("nvmlDeviceGetUUID", 1, value="GPU-00000000-0000-0000-0000-000000000009"), "GetUUID changed from"),
        (t.environment(kernel="6.9"), "Kernel: 6.9"),
        (t.environment(confinement={"CPU affinity": 1}), "CPU affinity went from unset to 1"),
    ],
)
def test_other_kinds_of_change(edit, said):
    result = xcheck.history(nights((), (), (), [edit]))
    assert days(result) == [4]
    assert said in xcheck.render(result)


def test_an_unreadable_night_is_named_and_the_rest_is_shown():
    Path(nights((), [t.units(66)]), "bad.json").write_text("")
    run = cli("history", "nights")
    assert (run.code, "from 132 to 66" in run.out, "bad.json" in run.err) == (2, True, True)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["nights"], "several hosts (gpu1, gpu2)"),
        (["nights", "--host=gpu3"], "Choose from gpu1, gpu2"),
        (["nights", "--host=gpu2"], "only one snapshot"),
        (["nights", "--host=gpu1", "--only=compute_unit"], "Did you mean compute_units?"),
        (["."], "holds no snapshot"),
    ],
)
def test_what_cannot_be_answered_is_one_line(arguments, said):
    t.write(nights((), ()), "gpu2")
    run = cli("history", *arguments)
    assert (run.code, len(run.err.splitlines())) == (2, 1)
    assert said in run.err


def test_it_reads_what_check_saves():
    fake = FakeOpenCL("driver")
    options = {"backends": ["opencl"], "drivers": {"opencl": fake.library}, "depth": "device"}
    xcheck.record(**options)
    for units in (132, 132, 66):
        fake.set(t.UNITS, units)
        xcheck.check(save="nights/", **options)
    assert [(one.expected, one.actual) for one in xcheck.history("nights").findings] == [(132, 66)]
