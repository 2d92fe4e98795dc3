"""Dumps that people have published, from many vendors and versions."""

import json

import pytest

import runtimes
import xcheck
from dump_samples import changes
from running import cli, cli_json


@pytest.fixture
def dumps():
    return runtimes.outside_data("dumps")


def test_each_shows_the_expected_devices(dumps):
    expected = json.loads((dumps / "EXPECTED.json").read_text())
    for path in dumps.glob("*/*"):
        result = xcheck.show(path)
        shown = [device.properties for device in xcheck.devices(result.snapshot)]
        assert (result.gaps, bool(shown)) == ([], True), path
        if wanted := expected.pop(str(path.relative_to(dumps)), None):
            assert [{name: one.get(name) for name in wanted[0]} for one in shown] == wanted, path
    assert not expected


def test_each_equals_itself(dumps):
    for path in (path for path in dumps.glob("*/*") if "tworuns" not in path.name):
        result = xcheck.diff(path, path)
        assert (result.verdict, changes(result)) == ("pass", []), path


@pytest.mark.parametrize("name", ["intel-cpu-epyc-2026.20", "pocl-epyc-3.1-rusticl-llvmpipe", "pocl-epyc-7.1"])
def test_the_forms_of_one_machine_agree(dumps, name):
    text, raw, as_json = (next(dumps.glob(f"clinfo-{form}/{name}.*")) for form in ("text", "raw", "json"))
    for old, new in ((text, raw), (raw, as_json), (as_json, text)):
        result = xcheck.diff(old, new)
        assert (result.verdict, changes(result)) == ("pass", [])


def test_an_upgrade_with_a_newer_clinfo_reads_in_a_minute(dumps):
    paths = [next(dumps.glob(f"clinfo-text/multi-*-{driver}-*")) for driver in ("470.74", "470.103.01")]
    assert len(cli("diff", *paths).out.splitlines()) < 40
    errors = cli_json("diff", *paths).findings(severity="error", state="new")
    assert {(one["rule"], one["query"]) for one in errors if one["rule"].startswith("baseline.")} == {
        ("baseline.platform_lost", None),
        ("baseline.shrunk", "CL_PLATFORM_VERSION"),
    }


def test_a_lost_extension_is_one_error(dumps):
    [error] = cli_json("diff", *sorted(dumps.glob("clinfo-json/*a580*"))).findings(severity="error", state="new")
    assert error["expected"] == "cl_intel_va_api_media_sharing"
