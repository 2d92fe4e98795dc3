import time

import pytest
from msgspec.structs import replace

import xcheck
from reports.samples import H100, RESULTS, all_different, diff, promtool, series, small_fleet
from running import cli


def metrics(result):
    return series(xcheck.render(result, "prometheus"))


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_is_valid_and_tells_its_verdict(name):
    result, start = RESULTS[name](), int(time.time())
    promtool("check", "metrics", input=xcheck.render(result, "prometheus"))
    found = metrics(result)
    assert found["xcheck_exit_code",] == result.exit_code
    assert found["xcheck_complete",] == (not result.gaps)
    assert [one for one in ("pass", "fail", "incomplete") if found["xcheck_verdict", one]] == [result.verdict]
    assert sum(value for key, value in found.items() if key[0] == "xcheck_failures") == len(result.failures)
    assert sum(value for key, value in found.items() if key[0] == "xcheck_findings") == len(result.findings)
    assert start <= found["xcheck_last_run_timestamp_seconds",] <= time.time()


def test_series_do_not_come_and_go_with_findings():
    clean, regressed = metrics(diff("healthy")), metrics(diff("regressed"))
    assert clean.keys() == regressed.keys()
    assert (clean["xcheck_failures", "cross"], regressed["xcheck_failures", "cross"]) == (0, 1)
    assert clean["xcheck_device_info", "opencl", H100, "580.178.04"] == 1


def test_a_lost_backend_has_no_devices_and_keeps_its_series():
    found = metrics(diff("broken"))
    assert (found["xcheck_devices", "opencl"], found["xcheck_baseline_devices", "opencl"]) == (0, 2)


def test_the_files_of_two_commands_share_no_series():
    def names(result):
        return {line.rpartition(" ")[0] for line in xcheck.render(result, "prometheus").splitlines() if line[0] != "#"}

    assert not names(diff("healthy")) & names(replace(diff("healthy"), command="check"))


def test_a_fleet_has_as_many_series_whatever_its_size():
    found = metrics(small_fleet())
    assert [found["xcheck_fleet_nodes", one] for one in ("pass", "fail", "incomplete", "unread")] == [21, 2, 1, 1]
    assert metrics(all_different(2000)).keys() == found.keys()


def test_a_simulation_says_so():
    assert series(cli("lint", "--backend=host", "--format=prometheus").out)["xcheck_simulated",] == 1
    assert metrics(diff("healthy"))["xcheck_simulated",] == 0
