"""docs/conformance.md names only what exists, and has as many rows as it says."""

import re

import pytest

import xcheck
from opencl_rules.devices import OURS
from runtimes import ROOT
from xcheck.plugin import catalog_of

PAGE = (ROOT / "docs/conformance.md").read_text()
NAMES = set(re.findall(r"`((?:CL_|cl[A-Z]|trial:|[a-z]+\.)[\w.]+)`", PAGE))
COUNTED = re.findall(r"^## \w+: (\d+) (.+)\n((?s:.*?))(?=^## |\Z)", PAGE, re.MULTILINE)


def test_every_rule_query_and_trial_exists():
    assert len(NAMES) > 111
    for name in NAMES:
        assert xcheck.explain(name.removeprefix("trial:")), name


def test_each_of_opencls_rules_is_placed():
    assert {"consistency.element_width"} == OURS - NAMES  # the suite has nothing like it


@pytest.mark.parametrize(("count", "title", "text"), COUNTED, ids=[title for _, title, _ in COUNTED])
def test_a_table_has_as_many_entries_as_its_heading_says(count, title, text):
    cells = re.findall(r"^\| (.+?) \|", text, re.MULTILINE)[1:]
    entries = [entry.strip("`") for cell in cells for entry in cell.split(", ")]
    assert len(set(entries)) == len(entries) == int(count)
    if title == "queries":
        assert {catalog_of("opencl").rows[name].scope for name in entries} == {"platform", "device"}


def test_the_page_has_all_its_tables():
    assert [int(count) for count, _, _ in COUNTED] == [111, 4, 27, 18, 11]
