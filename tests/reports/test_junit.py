from xml.etree import ElementTree

import pytest
from msgspec.structs import replace

import xcheck
from reports.samples import RESULTS, diff, finding, junit_cases, small_fleet, snapshot, words
from xcheck.result import Result


def outcomes(result):
    return {
        (suite.rpartition(".")[2], name): next((one.tag for one in case if one.tag != "system-out"), "passed")
        for (suite, name), case in junit_cases(result).items()
    }


@pytest.mark.parametrize("name", RESULTS)
def test_the_colour_is_the_exit_code(name):
    result = RESULTS[name]()
    seen = set(outcomes(result).values())
    assert (1 if "failure" in seen else 2 if "error" in seen else 0) == result.exit_code
    assert ("error" in seen) == bool(result.gaps)


@pytest.mark.parametrize("name", RESULTS)
def test_the_counts_are_right_and_each_case_has_one_outcome(name):
    root = ElementTree.fromstring(xcheck.render(RESULTS[name](), "junit"))
    for element in (root, *root):
        counted = [str(len(element.findall(f".//{tag}"))) for tag in ("testcase", "failure", "error")]
        assert [element.get(total) for total in ("tests", "failures", "errors")] == counted
    for case in root.iter("testcase"):
        verdicts = [one for one in case if one.tag != "system-out"]
        assert len(verdicts) <= 1
        assert all(one.text for one in verdicts), "GitLab shows the text, and not the message"


@pytest.mark.parametrize("name", ["fail", "warnings fail", "warnings pass", "device lost", "lint"])
def test_exactly_the_failures_fail(name):
    result = RESULTS[name]()
    failing = {place for place, outcome in outcomes(result).items() if outcome == "failure"}
    assert failing == {(one.backend, one.rule) for one in result.failures}


def test_a_failure_says_what_where_and_what_to_do():
    text = junit_cases(diff("regressed"))["xcheck.diff.opencl", "baseline.shrunk"].find("failure").text
    for part in ("device 1", "CL_DEVICE_MAX_COMPUTE_UNITS", "132 to 66", "xcheck record --update"):
        assert part in text


def test_a_known_fault_passes_and_is_still_told():
    case = junit_cases(diff("healthy"))["xcheck.diff.opencl", "size.mismatch"]
    assert [one.tag for one in case] == ["system-out"]
    assert "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES" in words(case)


@pytest.mark.parametrize("state", ["regressed", "upgraded", "one gone", "broken"])
def test_names_stay_whatever_happens_to_the_driver(state):
    assert list(junit_cases(diff(state))) == list(junit_cases(diff("healthy")))


@pytest.mark.parametrize(
    ("make", "place", "outcome"),
    [
        (RESULTS["pass"], ("opencl", "baseline.lost"), "passed"),
        (RESULTS["pass"], ("cuda", "cross.mismatch"), "passed"),
        (RESULTS["pass"], ("opencl", "protocol.zero_size"), "passed"),
        (RESULTS["pass"], ("opencl", "trial.limit"), "skipped"),
        (RESULTS["pass"], ("opencl", "driver.create"), "skipped"),
        (RESULTS["pass"], ("nvml", "size.overrun"), "skipped"),
        (RESULTS["driver broken"], ("opencl", "size.mismatch"), "skipped"),
        (RESULTS["driver broken"], ("cuda", "baseline.shrunk"), "passed"),
        (RESULTS["lint"], ("opencl", "baseline.lost"), None),
        (lambda: xcheck.lint(snapshot("healthy"), backends=["cuda"]), ("cuda", "cross.mismatch"), "skipped"),
        (
            lambda: Result(command="check", snapshot=snapshot("healthy"), gaps=["No baseline fits."]),
            ("opencl", "size.mismatch"),
            "skipped",
        ),
    ],
)
def test_only_a_rule_that_ran_passes(make, place, outcome):
    assert outcomes(make()).get(place) == outcome


def test_a_fleet_has_a_case_for_each_node():
    nodes = {name: outcome for (suite, name), outcome in outcomes(small_fleet()).items() if suite == "nodes"}
    odd = {"gpu21": "failure", "gpu22": "failure", "gpu24": "error", "gpu25": "error"}
    assert nodes == {f"gpu{n}": "passed" for n in range(1, 26)} | odd
    assert "Memory halved." in words(junit_cases(small_fleet())["xcheck.fleet.nodes", "gpu22"])


def test_a_log_cannot_attach_a_file():
    tag = "[[ATTACHMENT|secret.txt]]"
    report = xcheck.render(replace(diff("healthy"), findings=[finding(log=tag)], notes=[tag]), "junit")
    assert report.count("secret.txt") == 2
    assert "[[ATTACHMENT|" not in report
