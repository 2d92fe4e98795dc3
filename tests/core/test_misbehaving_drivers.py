"""A driver that crashes, hangs or scribbles is pinned on its query, and everything else is still read."""

from pathlib import Path

import pytest

import runtimes
from fake_opencl import ALL, FakeOpenCL
from running import cli, cli_json

UNITS, VENDOR = "CL_DEVICE_MAX_COMPUTE_UNITS", "CL_DEVICE_VENDOR"
OPTIONS = ("--backend=opencl", "--depth=device", "--timeout=0.5")


@pytest.fixture
def fake(tmp_path):
    sound = FakeOpenCL(tmp_path / "fake", devices=2).mend().extensions(drop=["cl_khr_gl_event"])
    return sound.set("CL_DEVICE_MAX_WRITE_IMAGE_ARGS", 64)


def run(fake, command, *more):
    env = {"OCL_ICD_VENDORS": fake.folder, "OCL_ICD_FILENAMES": ""}
    return cli_json(command, *OPTIONS, *more, env=env, prefix=["prlimit", "--core=unlimited"])


def test_a_sound_driver_has_no_finding(fake):
    done = run(fake, "lint", "--fail-on=warning")
    assert (done.code, done.findings()) == (0, [])


@pytest.mark.parametrize(
    ("query", "fault", "argument", "rule", "actual"),
    [
        (UNITS, "crash", 0, "driver.crash", "crashed"),
        (UNITS, "exit", 3, "driver.crash", "crashed"),
        (UNITS, "hang", 0, "driver.hang", "hung"),
        (UNITS, "crash_short", 0, "driver.crash", "crashed, given a buffer that is too small"),
        (UNITS, "crash_null_size", 0, "driver.crash", "crashed, given a null size pointer"),
        (UNITS, "overrun", 8, "size.overrun", 8),
        (UNITS, "overrun", 16384, "size.overrun", 16384),
        (UNITS, "write_little", 1, "size.unwritten", 1),
        (UNITS, "size", 8, "size.mismatch", 8),
        (UNITS, "size", 2**63, "size.mismatch", 2**63),
        (VENDOR, "size", 2**63, "size.mismatch", 2**63),
        ("CL_DEVICE_MAX_WORK_ITEM_SIZES", "size", 12, "size.mismatch", 12),
        (UNITS, "no_size", 0, "size.unset", "unset"),
        (VENDOR, "no_terminator", 0, "size.unterminated", "unterminated"),
        (UNITS, "short_code", -5, "protocol.short_buffer", "CL_OUT_OF_RESOURCES"),
        (UNITS, "accept_short", 0, "protocol.short_buffer", "accepted"),
    ],
)
def test_each_fault_is_new_once_and_then_known(fake, query, fault, argument, rule, actual):
    compared = (run(fake, "record"), run(fake, "check"))[1].json["compared"]
    fake.fault(query, fault, argument, device=0)
    done = run(fake, "check")
    [finding] = done.findings(rule=rule)
    assert (done.code, finding["severity"], finding["actual"], finding["position"]) == (1, "error", actual, 0)
    assert {one["query"] for one in done.findings()} == {finding["query"]}
    assert finding["query"].replace("GROUP_SIZES", "ITEM_SIZES") == query
    assert done.json["compared"] == compared
    assert run(fake, "record", "--update").code == 0
    assert run(fake, "check").code == 0
    assert not list(Path().glob("core*"))


def test_a_string_shorter_than_its_size_is_a_warning(fake):
    [finding] = run(fake.set(VENDOR, b"NVIDIA\0\0\0", device=0), "lint").findings()
    assert (finding["rule"], finding["severity"]) == ("size.padded", "warning")


def test_a_wrong_error_code_alone_is_a_warning(fake):
    done = run(fake.fault(UNITS, "short_code", -5), "lint")
    assert (done.code, {one["severity"] for one in done.findings()}) == (0, {"warning"})


def test_what_a_driver_prints_reaches_no_report(fake):
    done = run(fake.fault(ALL, "print").fault_at_start("print"), "lint")
    assert (done.code, done.findings(), done.err) == (0, [], "")


@pytest.mark.parametrize("fault", ["fail", "crash", "exit", "hang"])
def test_a_driver_that_does_not_start_is_one_finding_and_hides_no_other(fake, fault):
    (fake.folder / "pocl.icd").write_text(runtimes.opencl("pocl").read_text())
    run(fake, "record")
    before = next(Path("baselines").iterdir()).read_bytes()
    fake.fault_at_start(fault, -5 if fault == "fail" else 0)
    done = run(fake, "check", "--timeout=3")
    assert (done.code, [one["rule"] for one in done.findings(state="new")]) == (1, ["driver.start"])
    assert done.findings(state="known", query="CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES")
    assert run(fake, "record", "--update", "--force").code == 2
    assert next(Path("baselines").iterdir()).read_bytes() == before


def test_a_failed_start_is_never_known(fake):
    fake.fault_at_start("crash")
    Path("broken.json").write_text(cli("snapshot", *OPTIONS, f"--driver=opencl={fake.library}").out)
    assert cli_json("diff", "broken.json", "broken.json").findings(rule="driver.start", state="new")


def test_after_three_hangs_in_a_row_the_rest_is_not_asked(fake):
    run(fake, "record")
    done = run(fake.fault(ALL, "hang"), "check")
    assert (done.code, [one["rule"] for one in done.findings(severity="error")]) == (1, ["driver.hang"] * 3)
    assert "hung 3 times in a row" in " ".join(done.json["gaps"])


def test_hangs_with_answers_between_them_do_not_end_the_probe(fake):
    for query in (UNITS, VENDOR, "CL_DEVICE_LOCAL_MEM_SIZE", "CL_DEVICE_PROFILE"):
        fake.fault(query, "hang", device=0)
    done = run(fake, "lint")
    assert (len(done.findings(rule="driver.hang")), done.json["gaps"]) == (4, [])


def test_a_driver_that_crashes_on_every_query_fails_in_a_few_lines(fake):
    run(fake, "record")
    fake.fault(ALL, "crash")
    done = cli("check", env={"OCL_ICD_VENDORS": fake.folder, "OCL_ICD_FILENAMES": ""})
    assert (done.code, "lost" in done.out) == (1, False)
    assert len(done.out.splitlines()) < 25


def test_a_driver_registered_twice_is_a_warning_and_counted_once(fake):
    (fake.folder / "again.icd").write_text(str(fake.library))
    assert [(one["rule"], one["severity"]) for one in run(fake, "lint").findings()] == [("driver.duplicate", "warning")]
    assert len(run(fake, "show").json["devices"]) == 2


def test_a_known_unset_size_does_not_hide_a_loss(fake):
    run(fake.fault(UNITS, "no_size"), "record")
    assert run(fake.set(UNITS, 66), "check").findings(rule="baseline.shrunk", actual=66)


def test_hard_links_are_one_driver(fake):
    (fake.folder / "same.so").hardlink_to(fake.library)
    (fake.folder / "same.icd").write_text(str(fake.folder / "same.so"))
    assert [one["rule"] for one in run(fake, "lint").findings()] == ["driver.duplicate"]
