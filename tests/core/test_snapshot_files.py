"""The stored format: what it promises, and what happens to files that were re-saved or damaged."""

import json
import subprocess
from pathlib import Path

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import runtimes
import xcheck
from editing import Edited
from running import cli, cli_json

EXAMPLES = sorted((runtimes.ROOT / "baselines/examples").glob("*.json"))
RELEASED = sorted((runtimes.ROOT / "tests/fixtures/released").glob("*.json"))


@pytest.fixture
def text():
    edited = Edited(2).set("opencl", "CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE", 2**64 - 1)
    edited.facts("opencl", "CL_DEVICE_LOCAL_MEM_SIZE", size=2**63 + 1).set("opencl", "CL_DEVICE_VENDOR", "NVIDIA®")
    return Path(edited.saved("clean.json")).read_text()


@pytest.mark.parametrize("path", EXAMPLES + RELEASED, ids=lambda path: path.name)
def test_stored_snapshots_open_whole_and_fit_the_published_schema(path):
    schema = json.loads((runtimes.ROOT / "docs/snapshot.schema.json").read_text())
    jsonschema.validate(json.loads(path.read_text()), schema)
    xcheck.save(xcheck.load(path), "again.json")
    assert Path("again.json").read_bytes() == path.read_bytes()
    assert xcheck.diff(path, "again.json", fail_on="info").verdict == "pass"


def test_one_query_is_one_line_and_twins_differ_only_above_the_environment(text):
    assert sum('"CL_DEVICE_MAX_COMPUTE_UNITS": {"value": 132, "size": 4' in line for line in text.splitlines()) == 2
    ours, twins = (
        Path(one.saved("a.json")).read_text().partition('"environment"') for one in (Edited(2), Edited(2).as_twin())
    )
    assert (ours[0] == twins[0], ours[2] == twins[2]) == (False, True)
    assert "a1b2c3d4" not in ours[2]


RESAVED = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "utf-16-be": lambda text: text.encode("utf-16-be"),
    "minified": lambda text: json.dumps(json.loads(text), separators=(",", ":")).encode(),
    "prompt": lambda text: f"me@node:~{{main}}$ cat ${{HOME}}/node.json\n{text}me@node:~{{main}}$ ".encode(),
    "fenced": lambda text: f"```json\n{text}```\n".encode(),
    "jq": lambda text: subprocess.check_output([runtimes.program("jq"), "-S", "."], input=text.encode()),
}


@pytest.mark.parametrize("resave", RESAVED.values(), ids=RESAVED)
def test_a_resaved_file_means_the_same(text, resave):
    Path("resaved.json").write_bytes(resave(text))
    for pair in (("clean.json", "resaved.json"), ("resaved.json", "clean.json")):
        result = xcheck.diff(*pair, fail_on="info")
        assert (result.verdict, {finding.state for finding in result.findings}) == ("pass", {"known"})


DAMAGED = {
    "empty": (lambda text: "", "empty"),
    "cut": (lambda text: text[: len(text) // 2], "cut off"),
    "cut early": (lambda text: text[:15], "damaged"),
    "newer": (lambda text: text.replace('"version": 1', '"version": 2, "more": 1'), "Upgrade xcheck"),
    "conflict": (
        lambda text: text.replace('  "time"', '<<<<<<< HEAD\n  "a": 1,\n=======\n>>>>>>> b\n  "time"'),
        "merge-conflict",
    ),
    "whole conflict": (lambda text: f"<<<<<<< HEAD\n{text}=======\n>>>>>>> b\n", "merge-conflict"),
    "twice": (lambda text: text + text, "more than one"),
    "wrong type": (lambda text: text.replace('{"value": 132', '{"value": "many"'), "COMPUTE_UNITS|MULTIPROCESSOR"),
    "misspelt": (lambda text: text.replace('"answers"', '"answer"'), "unknown field `answer`"),
    "deep": (lambda text: text.replace('{"value": 132', '{"value": ' + "[" * 10**5 + "]" * 10**5), "levels deep"),
    "nested": (lambda text: text.replace('{"value": 132', '{"value": ' + "[" * 9 + "]" * 9), "levels deep"),
    "other json": (lambda text: '{"name": "a package"}', "not an xcheck snapshot"),
    "binary": (lambda text: "\x7fELF\0\1\2\3" * 50, "not an xcheck snapshot"),
}


@pytest.mark.parametrize(("damage", "cause"), DAMAGED.values(), ids=DAMAGED)
def test_a_damaged_file_is_refused_with_its_cause(text, damage, cause):
    Path("bad.json").write_text(damage(text))
    with pytest.raises(xcheck.XcheckError, match=f"bad.json.*({cause})"):
        xcheck.load("bad.json")


def test_a_damaged_baseline_is_exit_2_in_one_line(text):
    Path("bad.json").write_text(text[:-100])
    run = cli("check", "--baseline=bad.json")
    assert (run.code, len(run.text.splitlines())) == (2, 1)


@pytest.mark.parametrize("source", ["huge.json", "/dev/zero"])
def test_a_file_past_the_limit_is_refused_under_a_memory_cap(source):
    with open("huge.json", "wb") as file:
        file.truncate(8 << 30)
    run = cli("lint", source, prefix=["prlimit", f"--as={300 << 20}"])
    assert (run.code, "limit of 32 MiB" in run.err) == (2, True)


def test_a_snapshot_with_queries_cut_out_is_not_a_pass():
    new = Edited().forget("cuda", "CU_DEVICE_ATTRIBUTE_WARP_SIZE")
    assert cli_json("diff", Edited().saved("old.json"), new.saved("new.json")).code == 2


JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-(2**70), 2**70)
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=4,
)


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@given(st.randoms(use_true_random=True), st.lists(JSON, min_size=1, max_size=3))
def test_any_edit_is_refused_or_judged_without_an_exception(random, values):
    clean = Edited().saved("clean.json")
    document = json.loads(Path(clean).read_text())
    everywhere = [place for place in places(document) if place[1] not in ("code", "status", "paths", "short_buffer")]
    for value in values:
        node, key = random.choice(everywhere)
        node[key] = value
    Path("edited.json").write_text(json.dumps(document))
    try:
        results = xcheck.diff(clean, "edited.json"), xcheck.diff("edited.json", clean), xcheck.show("edited.json")
    except xcheck.XcheckError as error:
        assert "edited.json" in str(error)  # noqa: PT017
    else:
        assert all(xcheck.render(result, verbose=True) for result in results)
