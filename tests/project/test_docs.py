"""The manual's commands run, its links lead somewhere, and its generated pages are current."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import runtimes
import xcheck
from fake_cuda import FakeCuda
from running import cli

PAGES = [runtimes.ROOT / "README.md", *sorted((runtimes.ROOT / "docs").glob("*.md"))]
# Other tests run these on the runtime, cluster or plug-in that they need. Here they must only be well formed.
NEEDS_MORE = re.compile(r"--nodes|--expect|offload|\bur\b|sycl|numa|NUMA")


def blocks(page, languages):
    return re.findall(rf"^```(?:{languages})\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    lines = (line.removeprefix("$ ") for block in blocks(page, "sh|console") for line in block.splitlines())
    return [line for line in lines if re.match(r"(clinfo \| )?xcheck ", line)]


@pytest.fixture
def workplace(nvidia, monkeypatch):
    """An NVIDIA machine with a baseline, and the files that the pages speak of."""
    machine = nvidia(pycuda=True)
    for name, value in machine.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}:{os.environ['PATH']}")
    assert cli("record").code == 0
    shutil.copytree(runtimes.ROOT / "baselines/examples", "baselines/examples")
    for folder in ("snapshots", "nights", "nights"):
        assert cli("check", "--save", folder).code == 0
    FakeCuda("candidate", pycuda=True)
    dumps = {"before.txt": "clinfo.txt", "after.json": "clinfo.json", "clinfo.txt": "clinfo.txt"}
    dumps |= {"deviceQuery.txt": "devicequery.txt", "smi.xml": "nvidia-smi.xml"}
    for name, fixture in dumps.items():
        shutil.copy(runtimes.ROOT / f"tests/fixtures/h100-{fixture}", name)
    Path("clinfo-last-year.txt").write_bytes(subprocess.check_output([runtimes.program("clinfo")]))
    subprocess.run([runtimes.program("git"), "init", "--quiet"], check=True)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page)], ids=lambda page: page.name)
def test_commands(page, workplace):
    for command in commands(page):
        done = subprocess.run(command, shell=True, capture_output=True, text=True, check=False)
        stated = re.search(r"# exit (\d)", command)
        finds_standing_faults = "lint" in command
        allowed = (
            {0, 1, 2} if NEEDS_MORE.search(command) else {int(stated[1])} if stated else {0, finds_standing_faults}
        )
        assert done.returncode in allowed, (command, done.stdout, done.stderr)
        assert not re.search("Usage:|bug in xcheck", done.stderr), command


@pytest.mark.parametrize("name", ["api.md", "fleet.md", "recipes.md"])
def test_python_examples(name, workplace):
    [example] = blocks(runtimes.ROOT / "docs" / name, "python")
    assert subprocess.run([sys.executable, "-c", f"import xcheck\n{example}"], check=False).returncode == 0


def test_the_example_configuration_loads():
    Path("xcheck.toml").write_text(*blocks(runtimes.ROOT / "docs/configuration.md", "toml"))
    assert xcheck.load_config().waiver


def test_the_api_page_names_all_of_the_api():
    text = (runtimes.ROOT / "docs/api.md").read_text()
    assert [name for name in xcheck.__all__ if not re.search(rf"`{name}\b", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]


def test_generated_pages_are_current():
    done = subprocess.run([sys.executable, runtimes.ROOT / "scripts/generate_docs.py", "--check"], check=False)
    assert done.returncode == 0
