"""Dumps as people save them: decorated, cut off, doubled, or hostile."""

import html
import json
import re
import textwrap
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import xcheck
from dump_samples import H100, changes, h100, imported, saved
from running import cli

TEXTS = {name: h100(name).read_text() for name in H100}
LINE_BASED = [name for name in H100 if name.endswith(".txt")]


def each_line(change):
    return lambda text: "".join(f"{change(line)}\n" for line in text.splitlines())


SAVINGS = {
    "fence": lambda text: f"Here is mine:\n```console\nme@box:~$ the-tool\n{text}```\nAny idea?\n",
    "bbcode": lambda text: f"[code]{text.strip()}[/code]",
    "windows": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "indented": each_line("    {}".format),
    "quoted": each_line("> > {}".format),
    "ci log": each_line("2026-03-01T10:20:30.1234567Z {}".format),
    "colours": each_line("\x1b[32m{}\x1b[0m".format),
    "double spaced": each_line("{}\n".format),
    "stripped": each_line(str.strip),
    "chatter": lambda text: f"libEGL warning: DRI2: failed to authenticate\n{text}\nMESA: error: out of [luck]\n",
}
LINE_SAVINGS = {
    "collapsed": each_line(lambda line: " ".join(line.split())),
    "tabs": each_line(lambda line: re.sub(" {8}", "\t", line)),
    "html": lambda text: f"<pre>{html.escape(text)}</pre>",
    "no-break spaces": each_line(lambda line: line.replace("  ", "\xa0 ")),
    "word wrap": each_line(lambda line: textwrap.fill(line, 200, break_long_words=False, break_on_hyphens=False)),
    "terminal wrap": each_line(lambda line: "\n".join(re.findall(".{1,170}", line))),
}


@pytest.mark.parametrize(
    ("name", "saving"),
    [(name, how) for name in H100 for how in SAVINGS] + [(name, how) for name in LINE_BASED for how in LINE_SAVINGS],
)
def test_the_way_of_saving_changes_nothing(name, saving):
    path = saved((SAVINGS | LINE_SAVINGS)[saving](TEXTS[name]))
    result = xcheck.diff(h100(name), path)
    assert (result.verdict, changes(result)) == ("pass", [])
    assert result.compared == xcheck.diff(h100(name), h100(name)).compared


@pytest.mark.parametrize(
    "save",
    [
        lambda text: json.dumps(json.loads(text), indent=2, sort_keys=True),
        lambda text: json.dumps(json.loads(text), separators=(",", ":")),
        lambda text: "\n".join(re.findall(".{1,80}", text)),
        lambda text: text.replace(', "CL_DEVICE_TYPE"', '=== LOG ===\nerror: "x" {[\n, "CL_DEVICE_TYPE"'),
        lambda text: text.replace('"CL_DEVICE_TYPE" :', '"CL_DEVICE_P2P_DEVICES_AMD" : [ 0x55d0 ], "CL_DEVICE_TYPE" :'),
    ],
    ids=["sorted", "compact", "wrapped", "build log", "addresses"],
)
def test_json_that_was_rewritten_or_never_valid(save):
    path = saved(save(TEXTS["clinfo.json"]))
    for old, new in ((h100("clinfo.txt"), path), (path, h100("clinfo.txt"))):
        result = xcheck.diff(old, new)
        assert (result.verdict, changes(result), result.compared) == ("pass", [], 237)


def cuts(text, step):
    """Every `step` characters, and around each device's start and the data's end, where a cut hides best."""
    marks = [found.start() for found in re.finditer(r"NULL plat|Device Extensions|DEVICE_EXT|Compute Mode", text)]
    near = (mark + shift for mark in (*marks, len(text)) for shift in (-70, -40, -9, -3, -2, -1, 0, 1, 30, 60))
    return sorted({cut for cut in (*range(1, len(text), step), *near) if 0 < cut < len(text)})


@pytest.mark.parametrize("name", H100)
def test_a_cut_anywhere_is_said_and_loses_nothing(name):
    text, whole = TEXTS[name], xcheck.load(h100(name))
    for cut in cuts(text, len(text) // 40):
        try:
            part = imported(text[:cut])
        except xcheck.XcheckError as error:
            assert "cut off" in str(error), cut  # noqa: PT017
            continue
        if part.drivers == whole.drivers:
            continue
        as_new, as_baseline = xcheck.diff(whole, part), xcheck.diff(part, whole)
        assert as_new.verdict == "incomplete", cut
        for result in (as_new, as_baseline):
            assert (changes(result), [one for one in result.findings if one.state == "new"]) == ([], []), cut
            assert "cut off" in " ".join(result.gaps + result.notes), cut


@pytest.mark.parametrize("name", LINE_BASED)
def test_a_missing_beginning_loses_nothing(name):
    lines, whole = TEXTS[name].splitlines(keepends=True), xcheck.load(h100(name))
    starts = [n for n, line in enumerate(lines) if re.search(r"Device Name|DEVICE_NAME|Device 0:|Platform Name", line)]
    for start in starts[:4]:
        part = imported("".join(lines[start:]))
        assert changes(xcheck.diff(whole, part)) == changes(xcheck.diff(part, whole)) == []
        assert xcheck.diff(whole, part).compared > 40


def test_a_number_that_was_cut_before_a_fence_is_left_out():
    part = saved(TEXTS["devicequery.txt"].partition("152 bytes")[0] + "\n```\n")
    result = xcheck.diff(h100("devicequery.txt"), part)
    assert (result.verdict, changes(result)) == ("incomplete", [])


def test_a_cut_dump_is_still_shown():
    run = cli("show", "-", input=TEXTS["clinfo.txt"].partition("Warp size (NV)")[0])
    assert run.code == 2
    assert "NVIDIA H100" in run.out
    assert "clinfo is cut off: it lacks the end of NVIDIA H100" in run.text


@pytest.mark.parametrize("ending", [" ...", "\n[...]"])
def test_a_list_that_somebody_shortened_is_left_out(ending):
    text = re.sub(r"(Device Extensions  +cl_\w+ cl_\w+).*", rf"\1{ending}", TEXTS["clinfo.txt"])
    assert changes(xcheck.diff(h100("clinfo.txt"), saved(text))) == []


@pytest.mark.parametrize(
    "names",
    [*((name, name) for name in H100), ("clinfo.txt", "clinfo.json"), ("devicequery.txt", "devicequerydrv.txt")],
)
def test_two_runs_are_shown_but_not_compared(names):
    twice = saved("\nme@box:~$ again\n".join(TEXTS[name] for name in names))
    shown = xcheck.show(twice)
    assert len(xcheck.devices(shown.snapshot)) == 2 * len(xcheck.devices(xcheck.load(h100(names[0]))))
    assert "two runs" in " ".join(shown.notes)
    for old, new in ((twice, h100(names[0])), (h100(names[0]), twice)):
        with pytest.raises(xcheck.XcheckError, match="two runs"):
            xcheck.diff(old, new)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('<!DOCTYPE x [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><nvidia_smi_log>&b;</nvidia_smi_log>', "entities"),
        ("<nvidia_smi_log>" + "<a>" * 100_000, "nested"),
        ("<nvidia_smi_log><gpu></uuid></nvidia_smi_log>", "damaged"),
        ('{ "platforms" : [ { "CL_PLATFORM_NAME" : ' + "[" * 100_000, "nested"),
        ("Number of platforms  1\n" + "\n" * 1_000_000, "lines"),
        ("Device Vendor ID  1\n" + "Device Name  x\n" * 2000, "1024 devices"),
    ],
    ids=lambda value: value[:16],
)
def test_what_no_tool_writes_is_refused(text, words):
    with pytest.raises(xcheck.XcheckError, match=words):
        imported(text)


def survives(text):
    try:
        snapshot = imported(text)
    except xcheck.XcheckError:
        return
    xcheck.save(snapshot, "again.json")
    assert xcheck.load("again.json").drivers == snapshot.drivers
    assert xcheck.lint(snapshot).verdict in ("pass", "fail", "incomplete")


@pytest.mark.parametrize("filler", [" ", "1", "> ", "x", "(", '"', "<a", "cl_a ", "1x"])
def test_a_huge_line_takes_little_time(filler):
    started = time.process_time()
    labels = ("Device Extensions ", "Max work item sizes ", '"CL_DEVICE_NAME" : ', "Warp size: ", "<nvidia_smi_log>")
    for label in labels:
        survives(
            f"CUDA Device Query\nDevice Name  x\nDevice Vendor ID  1\n{label}{filler * (200_000 // len(filler))}!\n"
        )
    assert time.process_time() - started < 10


JUNK = st.sampled_from(
    ["", "\n", "-1", "0", "9" * 30, "0x", "1e999", "NaN", "(n/a)", "N/A", "[", "{", "]", "}", '"', "null", "\\ud800"]
) | st.text(max_size=8)


@pytest.mark.parametrize("name", H100)
@given(edits=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 3), JUNK), min_size=1, max_size=30))
def test_no_edit_gives_a_traceback(name, edits):
    tokens = re.findall(r"\w+|\s+|.", TEXTS[name])
    for place, length, junk in edits:
        start = int(place * len(tokens))
        tokens[start : start + length] = [junk]
    survives("".join(tokens))
