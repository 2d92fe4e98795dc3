"""Whatever a driver, a file or a user says stays text: each report is parsed back, and keeps its structure."""

import json
import os
import re
import unicodedata
from collections import Counter
from xml.etree import ElementTree

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

import xcheck
from fake_opencl import FakeOpenCL
from reports.samples import FORMATS, finding, fleet, group, page, promtool, rendered, series, snapshot, words
from running import cli
from xcheck.result import History, Result, Step, Unread
from xcheck.snapshot.model import Absence, Answer, Device, Driver, Environment, Platform, Snapshot

PIECES = (
    *"<>&\"'`\\|*_~[]()!#$@:{}%-+=/. \t\r\n\0\x07\x7f\x85\x9b\u2028\u202e\ufffe\ud800é中1",
    *("<script>alert(1)</script>", "<img src=x onerror=alert(1)>", "</pre></title>", "<!--", "]]>", "&amp;", "&#60;"),
    *("\x1b[31m", "\x1b]0;title\x07", "```", "~~~", "\n# ", "\n- ", "[a](http://example.org)", "www.example.org"),
    *("http://example.org", "a@example.org", "**", "\\n", '"} 1\nxcheck_exit_code{a="', "\nPASS", ":tada:", "#1"),
)
WORST = "".join(PIECES)
foreign = st.lists(st.sampled_from(PIECES) | st.characters(), min_size=1, max_size=12).map("".join)
_HIDDEN = {*map(chr, (*range(0x202A, 0x202F), *range(0x2066, 0x206A))), "\ufffe", "\uffff"}


def is_unsafe(character):
    return unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp") or character in _HIDDEN


def as_shown(text):
    return "".join(ascii(one)[1:-1] if is_unsafe(one) else one for one in text)


def machine(text):
    answers = {"CL_DEVICE_NAME": Answer(value=text), "CL_DRIVER_VERSION": Answer(value=text), text: Answer(value=text)}
    platform = Platform(answers={"CL_PLATFORM_NAME": Answer(value=text)}, devices=[Device(answers=answers)])
    environment = Environment(kernel=text, tuning={text: text}, absent={text: Absence(text)})
    drivers = [Driver(backend="opencl", library=text, platforms=[platform]), Driver(backend=text, library=text)]
    return Snapshot(drivers=drivers, environment=environment, host=f"host {text}", time=text)


def findings(text):
    fields = {"device": text, "platform": text, "message": text, "related": (text,), "log": text, "property": text}
    return [finding(**fields), finding(**fields, state="waived", waiver=text)]


def checked(text):
    return Result(
        command="check", snapshot=machine(text), findings=findings(text), gaps=[text], notes=[text], source=text
    )


def shown(text):
    return Result(command="show", snapshot=machine(text), fail_on=None)


def of_a_fleet(text):
    about = dict.fromkeys(("node_set", "hardware", "driver_versions", "against", "sample"), text)
    groups = [group([text, f"{text}2"], findings(text), [text], notes=[text], **about)]
    return replace(fleet(groups, [Unread(nodes=[f"{text}3"], node_set=text, cause=text)]), source=text)


def of_a_history(text):
    times = dict.fromkeys(("time", "source", "driver_versions", "kernel"), text)
    step = Step(**times, **{f"previous_{name}": text for name in times}, findings=findings(text), notes=[text])
    history = History(host=text, snapshots=2, first_time=text, last_time=text, steps=[step])
    return Result(command="history", history=history, findings=step.findings, gaps=[text], fail_on=None)


def read_tree(root):
    """The structure, and all the text. Code is left out of the first, as it is one way to keep text."""
    for element in root.iter():
        assert not any(name.startswith("on") for name in element.attrib)
    texts = [words(root), *(value for element in root.iter() for value in element.attrib.values())]
    return Counter((one.tag, *one.attrib) for one in root.iter() if one.tag != "code"), "\n".join(texts)


def read_text(report):
    # A log's lines and a long value's are set off, so only the lines at the margin are the report's own.
    return sum(line[:1].strip() != "" for line in report.split("\n")), report


def read_metrics(report):
    found = series(report)
    return [key[0] for key in found], "\n".join(label for key in found for label in key)


READERS = {
    "text": read_text,
    "junit": lambda report: read_tree(ElementTree.fromstring(report)),
    "markdown": lambda report: read_tree(rendered(report)),
    "html": lambda report: read_tree(page(report)),
    "prometheus": read_metrics,
}


@pytest.mark.parametrize("make", [checked, shown, of_a_fleet])
@pytest.mark.parametrize("format", READERS)
@settings(max_examples=40)
@given(text=foreign, verbose=st.booleans())
@example(text=WORST[:60], verbose=True)
@example(text=WORST[60:], verbose=True)
@example(text=WORST[60:], verbose=False)
def test_the_structure_stays_and_the_text_is_there(format, make, text, verbose):
    text = f"A{text}Z"
    report = xcheck.render(make(text), format, verbose=verbose)
    assert not [one for one in report if is_unsafe(one) and one != "\n"]
    structure, content = READERS[format](report)
    if len(text) < 50:  # a long one can be wrapped, cut, or set apart
        assert structure == READERS[format](xcheck.render(make("plain"), format, verbose=verbose))[0]
    has_no_place = (format, make) == ("prometheus", of_a_fleet)
    assert has_no_place or re.sub(r"\s", "", as_shown(text)[:100]) in re.sub(r"\s", "", content)


@pytest.mark.parametrize("make", [checked, shown, of_a_fleet, of_a_history])
@given(text=foreign, verbose=st.booleans())
@example(text=WORST, verbose=True)
def test_a_terminal_gets_no_control_but_our_colours(make, text, verbose):
    report = xcheck.render(make(text), verbose=verbose, color=True, width=60)
    painted = re.sub("\x1b\\[(?:1;3[123]|34|1|2)m([^\x1b]*)\x1b\\[0m", r"\1", report)
    assert painted != report
    assert not [one for one in painted if is_unsafe(one) and one != "\n"]


@given(foreign)
@example("1. one")
@example("- - -")
@example("/close")
@example("    code")
@example("<div>")
@example(WORST)
def test_markdown_gives_back_a_text_that_opens_a_block(text):
    found = rendered(xcheck.render(Result(command="check", gaps=[text]), "markdown"))
    assert [one.tag for one in found.iter() if one.tag != "code"][1:] == ["h1", "p", "h2", "ul", "li"]
    assert words(found.find("ul/li")) == as_shown(text).strip()


@given(foreign)
@example(WORST)
def test_json_gives_back_the_very_text(text):
    text = json.loads(json.dumps(f"A{text}Z"))  # two surrogates may make a pair
    report = xcheck.render(replace(checked(text), command="show"), "json")
    assert report.isascii()
    assert not [one for one in report if is_unsafe(one) and one != "\n"]
    found = json.loads(report)
    assert found["devices"][0]["properties"]["name"] == found["gaps"][0] == text
    assert {found["findings"][1][key] for key in ("device", "log", "waiver")} == {text}


def test_names_that_come_out_alike_make_one_series():
    taken = machine("a\nb")
    taken.drivers += machine("a\\nb").drivers[:1] + machine("x" * 200).drivers[:1] + machine("x" * 201).drivers[:1]
    report = xcheck.render(Result(command="lint", snapshot=taken), "prometheus")
    assert len([key for key in series(report) if key[0] == "xcheck_device_info"]) == 2


def test_from_a_node_s_file_name_to_every_file(tmp_path):
    name = os.fsdecode(b'<i>"n"\x1b[2J\n# `|` \\ \xff')
    for node, state in (("a1", "healthy"), ("a2", "healthy"), (name, "regressed")):
        xcheck.save(replace(snapshot(state), host=None), tmp_path / "nodes" / f"{node}.json")
    assert cli("fleet", "nodes", *(f"--output={format}={format}.out" for format in FORMATS)).code == 1
    reports = {format: (tmp_path / f"{format}.out").read_text() for format in FORMATS}
    assert series(reports["prometheus"])["xcheck_fleet_nodes", "fail"] == 1
    for format in ("text", "junit", "markdown", "html"):
        assert as_shown(name[:-1]) in READERS[format](reports[format])[1], format


def test_from_a_real_driver_to_every_file(tmp_path):
    name = 'A<b>"x"</b>\x1b[2J\n# `|` \\Z'
    driver = f"--driver=opencl={FakeOpenCL(tmp_path / 'driver').set('CL_DEVICE_NAME', name).library}"
    outputs = [f"--output={format}={format}.out" for format in FORMATS]
    assert cli("lint", "--backend=opencl", driver, "--depth=device", *outputs).code == 1
    reports = {format: (tmp_path / f"{format}.out").read_text() for format in FORMATS}
    assert name in {one["device"] for one in json.loads(reports["json"])["findings"]}
    promtool("check", "metrics", input=reports["prometheus"])
    for format, read in READERS.items():
        assert as_shown(name) in read(reports[format])[1], format
