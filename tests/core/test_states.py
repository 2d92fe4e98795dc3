"""Only what is new fails a run."""

import pytest

import xcheck
from editing import Edited
from xcheck.plugin import Answer

UNITS, LOCAL = "CL_DEVICE_MAX_COMPUTE_UNITS", "CL_DEVICE_LOCAL_MEM_SIZE"


def gpus():
    return Edited(2, ["opencl"])


def wrong(query=UNITS, size=8, device=0, on=None):
    return (on or gpus()).facts("opencl", query, size=size, device=device)


def states(old, new):
    result = xcheck.diff(old.snapshot, new.snapshot)
    found = (one for one in result.findings if one.query in (UNITS, LOCAL) and one.rule.startswith("size"))
    return result.verdict, sorted((one.state, one.position, one.query) for one in found)


@pytest.mark.parametrize(
    ("old", "new", "verdict", "expected"),
    [
        (wrong, wrong, "pass", [("known", 0, UNITS)]),
        (wrong, lambda: wrong().as_twin(), "pass", [("known", 0, UNITS)]),
        (gpus, wrong, "fail", [("new", 0, UNITS)]),
        (wrong, gpus, "pass", [("fixed", 0, UNITS)]),
        (wrong, lambda: wrong(size=2), "fail", [("new", 0, UNITS)]),
        (wrong, lambda: wrong(device=None), "fail", [("known", 0, UNITS), ("new", 1, UNITS)]),
        (wrong, lambda: wrong(LOCAL, 4, on=wrong()), "fail", [("known", 0, UNITS), ("new", 0, LOCAL)]),
        (lambda: gpus().forget("opencl", UNITS), wrong, "pass", [("untracked", 0, UNITS)]),
        (lambda: gpus().refuse("opencl", UNITS), wrong, "fail", [("new", 0, UNITS)]),
        (lambda: Edited(1, ["opencl"]), lambda: wrong(device=1), "fail", [("new", 1, UNITS)]),
        (wrong, lambda: gpus().refuse("opencl", UNITS, status="crashed"), "fail", []),
        (lambda: Edited(2, ["cuda"]), lambda: wrong(on=Edited(2)), "pass", [("untracked", 0, UNITS)]),
    ],
    ids=[
        *("same", "twin", "appears", "mended", "worsens", "spreads to a GPU", "spreads to a query", "never asked"),
        *("gained query", "gained device", "hidden by a crash", "other backend"),
    ],
)
def test_state(old, new, verdict, expected):
    assert states(old(), new()) == (verdict, expected)


def test_the_verdict_line_counts_untracked_findings_and_says_to_record_again():
    result = xcheck.diff(gpus().forget("opencl", UNITS).snapshot, wrong().snapshot)
    assert "1 untracked" in xcheck.render(result).splitlines()[0]
    assert "record again" in xcheck.render(result).splitlines()[0]


def test_a_fault_at_a_depth_that_the_baseline_lacks_is_untracked():
    new = gpus().change("opencl", "queue:CL_QUEUE_CONTEXT", lambda _: Answer(value="context", size=4))
    result = xcheck.diff(gpus().snapshot, new.snapshot)
    assert {one.state for one in result.findings if one.object == "queue"} == {"untracked"}


def test_a_wrong_error_code_is_an_error_only_where_the_baseline_had_it_right():
    def code(name):
        return gpus().facts("opencl", UNITS, paths={"short_buffer": name}).snapshot

    def severities(old):
        return {one.severity for one in xcheck.diff(old, code("CL_INVALID_DEVICE")).in_state("new")}

    assert (severities(code("CL_INVALID_VALUE")), severities(code("CL_OUT_OF_RESOURCES"))) == ({"error"}, {"warning"})


@pytest.mark.parametrize(
    ("answer", "rule"),
    [
        (Answer(value=132, size=4, read_size=8), "size.unstable"),
        (Answer("failed", code="CL_INVALID_VALUE", step="read", size=4), "protocol.read_refused"),
        (Answer(value=132, size=4, paths={"null_size_pointer": "CL_INVALID_VALUE"}), "protocol.null_pointer"),
        (Answer("unsupported", code="CL_INVALID_VALUE"), "spec.required_query"),
    ],
)
def test_faults_that_the_fake_driver_cannot_act_out(answer, rule):
    def rules(edited):
        return {one.rule for one in xcheck.lint(edited.snapshot).failures if one.query == UNITS}

    assert (rules(gpus()), rules(gpus().change("opencl", UNITS, lambda _: answer))) == (set(), {rule})


@pytest.mark.parametrize(
    ("path", "severity"), [("invalid_name", "error"), ("zero_size", "error"), ("null_handle", "warning")]
)
def test_a_call_that_must_be_refused_and_is_not(path, severity):
    def found(edited):
        return {
            (one.rule, one.severity) for one in xcheck.lint(edited.snapshot).findings if one.query == "clGetDeviceInfo"
        }

    lax = gpus().facts("opencl", "clGetDeviceInfo", paths={path: "accepted"})
    assert (found(gpus()), found(lax)) == (set(), {(f"protocol.{path}", severity)})


def test_an_objects_query_that_the_driver_gained_is_new():
    def at_depth_objects(edited):
        edited.snapshot.environment.depth = "objects"
        return edited.snapshot

    new = gpus().change("opencl", "queue:CL_QUEUE_CONTEXT", lambda _: Answer(value="context", size=4))
    old, new = at_depth_objects(gpus()), at_depth_objects(new)
    assert {one.state for one in xcheck.diff(old, new).findings if one.object == "queue"} == {"new"}
    assert xcheck.diff(new, old).in_state("fixed") == []
    old.environment.xcheck = "0.0.1"
    assert {one.state for one in xcheck.diff(old, new).findings if one.object == "queue"} == {"untracked"}


@pytest.mark.parametrize(
    ("query", "better", "worse"),
    [(UNITS, {"overrun": 8}, {"overrun": 16384}), ("CL_DEVICE_MAX_SAMPLERS", {"value": 8}, {"value": 4})],
)
def test_a_fault_that_eases_is_known_and_one_that_grows_is_new(query, better, worse):
    better, worse = (gpus().facts("opencl", query, **facts).snapshot for facts in (better, worse))
    assert (xcheck.diff(worse, better).verdict, xcheck.diff(better, worse).verdict) == ("pass", "fail")
