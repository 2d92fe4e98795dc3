"""--output: several reports from one probe, none of them ever stale or half written."""

import json
import os
import resource
from pathlib import Path
from xml.etree import ElementTree

import pytest

from reports.samples import FORMATS, page, series, words
from running import cli

HOST = ("--backend=host", "--baseline=base.json")
OUTPUTS = [f"--output={format}=out/{format}" for format in FORMATS]


def verdicts():
    """What each file says."""
    text = {format: Path("out", format).read_text() for format in FORMATS}
    junit = ElementTree.fromstring(text["junit"])
    return {
        text["text"].partition(":")[0].lower(),
        json.loads(text["json"])["verdict"],
        "fail" if junit.get("failures") != "0" else "incomplete" if junit.get("errors") != "0" else "pass",
        text["markdown"].splitlines()[0].split()[-1].lower(),
        words(page(text["html"]).find(".//h1")).split()[0].lower(),
        ("pass", "fail", "incomplete")[int(series(text["prometheus"])["xcheck_exit_code",])],
    }


@pytest.fixture
def green():
    assert cli("record", *HOST).code == 0
    run = cli("check", *HOST, *OUTPUTS)
    assert (run.code, verdicts()) == (0, {"pass"})
    assert run.out == Path("out/text").read_text()


@pytest.mark.usefixtures("green")
@pytest.mark.parametrize(
    ("arguments", "verdict"),
    [
        (["--inject=value:compute_units=0"], "fail"),
        (["--baseline=missing.json"], "incomplete"),
        (["--backend=nonsense"], "incomplete"),
        (["--config=missing.toml"], "incomplete"),
        (["--format=nonsense"], "incomplete"),
        (["--output=nonsense=other"], "incomplete"),
        (["--output=json=base.json"], "incomplete"),
        (["--output=json=base.json/impossible"], "incomplete"),
    ],
)
def test_a_run_that_does_not_pass_leaves_no_green_report(arguments, verdict):
    baseline = Path("base.json").read_bytes()
    run = cli("check", *HOST, *OUTPUTS, *arguments)
    assert (run.code, verdicts()) == ({"fail": 1, "incomplete": 2}[verdict], {verdict}), run
    assert Path("base.json").read_bytes() == baseline


@pytest.mark.usefixtures("green")
def test_a_report_that_is_lost_on_standard_output_makes_the_files_say_so():
    run = cli("check", *HOST, *OUTPUTS, prefix=["sh", "-c", '"$@" >/dev/full', "sh"])
    assert (run.code, verdicts()) == (2, {"incomplete"})


@pytest.mark.usefixtures("green")
def test_a_reader_keeps_the_whole_of_the_file_that_it_opened():
    before = Path("out/html").read_text()
    with open("out/html") as reader:
        cli("check", *HOST, *OUTPUTS, "--inject=value:compute_units=0")
        assert reader.read() == before != Path("out/html").read_text()


@pytest.mark.usefixtures("green")
def test_a_write_that_fails_half_way_leaves_no_part_of_a_file():
    before = Path("out/html").read_bytes()
    run = cli("check", *HOST, OUTPUTS[4], preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)))
    assert (run.code, Path("out/html").read_bytes()) == (2, before)
    assert "Can't write out/html" in run.err
    assert sorted(os.listdir("out")) == sorted(FORMATS)


def test_only_a_command_that_judges_writes_the_configured_reports():
    Path("xcheck.toml").write_text('[defaults]\noutput = { prometheus = "night.prom" }\n')
    assert cli("check", *HOST).code == 2
    assert cli("record", *HOST).code == cli("show", "--backend=host").code == 0
    assert series(Path("night.prom").read_text())["xcheck_exit_code",] == 2


@pytest.mark.parametrize("option", ["--format=html", "--output=junit=history.xml"])
def test_history_refuses_the_formats_that_have_no_place_for_time(option):
    run = cli("history", ".", option)
    assert (run.code, run.out, os.listdir()) == (2, "", [])
    assert "Use text or json" in run.err
