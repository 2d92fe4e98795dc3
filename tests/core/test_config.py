"""xcheck.toml."""

from pathlib import Path

import pytest

import xcheck
from editing import Edited
from running import cli, cli_json

WAIVER = '[[waiver]]\nreason = "reported as 4711"\n'


def regressed():
    new = Edited(1, ["opencl"]).set("opencl", "CL_DEVICE_MAX_WORK_ITEM_SIZES", [1024, 1024, 62])
    return xcheck.diff(Edited(1, ["opencl"]).snapshot, new.snapshot)


@pytest.mark.parametrize(
    ("config", "verdict", "note"),
    [
        ("", "fail", ""),
        (WAIVER + 'rule = "baseline.shrunk"', "pass", ""),
        (WAIVER + 'rule = "baseline.*"\ndevice = "*H100*"\ndriver_version = "580.*"', "pass", ""),
        (WAIVER + 'query = "CL_DEVICE_MAX_WORK_ITEM_SIZES"', "pass", ""),
        (WAIVER + 'query = "max_work_item_sizes"\nexpires = 2999-01-01', "pass", ""),
        (WAIVER + 'query = "max_work_item_sizes"\nexpires = 2020-01-01', "fail", "expired on 2020-01-01"),
        (WAIVER + 'rule = "baseline.shrunk"\ndriver_version = "595.*"', "fail", "matches nothing"),
        (WAIVER + 'rule = "baseline.shrunk"\ndevice = "*A100*"', "fail", "matches nothing"),
        ('[severity]\n"baseline.shrunk" = "warning"', "pass", ""),
        ('[severity]\n"baseline.*" = "info"\n"baseline.shrunk" = "error"', "fail", ""),
        ('[severity]\n"baseline.shrunk" = "warning"\n[defaults]\nfail_on = "warning"', "fail", ""),
        ("[tolerance]\nmax_work_item_sizes = 5", "pass", ""),
        ("[tolerance]\nCL_DEVICE_MAX_WORK_ITEM_SIZES = 2", "fail", ""),
    ],
)
def test_policy(config, verdict, note):
    Path("xcheck.toml").write_text(config)
    result = regressed()
    assert result.verdict == verdict
    assert note in " ".join(result.notes) if note else not result.notes


def test_a_waived_finding_keeps_its_reason():
    Path("xcheck.toml").write_text(WAIVER + 'rule = "baseline.shrunk"')
    assert [finding.waiver for finding in regressed().in_state("waived")] == ["reported as 4711"]


def test_a_waiver_can_name_one_extension():
    Path("xcheck.toml").write_text(WAIVER + 'value = "cl_khr_gl_event"')
    new = Edited(1, ["opencl"]).drop_extension("cl_khr_gl_event").drop_extension("cl_nv_copy_opts")
    assert [one.expected for one in xcheck.diff(Edited(1, ["opencl"]).snapshot, new.snapshot).failures] == [
        "cl_nv_copy_opts"
    ]


def test_waiving_a_failed_start_does_not_make_its_devices_checked(nvidia):
    machine = nvidia().record()
    machine.cuda.fault("cuInit", 999)
    Path("xcheck.toml").write_text(WAIVER + 'rule = "driver.start"')
    assert machine.run("check").code == 2


@pytest.mark.parametrize(
    ("config", "cause"),
    [
        ("fail_on = 'info'", r"under \[defaults\]"),
        ("[waiver]\nreason = 'x'", "double brackets"),
        (WAIVER + "backend = 'opncl'", "Did you mean opencl"),
        ("[default]", "Did you mean defaults"),
        ("[defaults]\ntimout = 3", "Did you mean timeout"),
        ("[defaults]\ndriver = 'opencl=evil.so'", "no key 'driver'"),
        ("[defaults]\ndepth = 'deep'", "defaults.depth"),
        (WAIVER + "rul = 'size.mismatch'", "Did you mean rule"),
        (WAIVER + "rule = 'size.mismach'", "Did you mean size.mismatch"),
        (WAIVER, "would match every finding"),
        ("[[waiver]]\nrule = 'size.mismatch'", "reason"),
        ("[[waiver]]\nrule = 'size.mismatch'\nreason = ' '", "reason"),
        ("[severity]\n'size.mismatch' = 'fatal'", "fatal.*Choose from info"),
        ("[tolerance]\nglobal_mem_byte = 2", "Did you mean global_mem_bytes"),
        ("[tolerance]\nglobal_mem_bytes = -1", ">= 0"),
        ("timeout = ", "line 1|end of document"),
        ("a = " + "[" * 50_000, "nests too deeply"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_is_an_error_with_its_cause(config, cause):
    Path("xcheck.toml").write_text(config)
    with pytest.raises(xcheck.XcheckError, match=f"xcheck.toml.*({cause})"):
        xcheck.load_config()


def test_a_rules_name_needs_no_quotes():
    Path("xcheck.toml").write_text("[severity]\nbaseline.shrunk = 'info'")
    assert regressed().verdict == "pass"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_defaults_hold_until_an_option_says_otherwise(encoding):
    Path("etc").mkdir()
    settings = (
        "[defaults]\r\nbaseline = 'kept'\r\nbackend = ['host']\r\nformat = 'json'\r\noutput.text = 'last.txt'\r\n"
    )
    Path("etc/x.toml").write_bytes(settings.encode(encoding))
    assert cli("record", "--config=etc/x.toml").json["verdict"] == "pass"
    assert cli("check", "--config=etc/x.toml", "--format=text").out.startswith("PASS")
    assert Path("etc/last.txt").read_text().startswith("PASS")
    assert cli_json("check", "--config=etc/x.toml", "--baseline=elsewhere").code == 2
