"""`explain`, and what the light commands may import."""

import subprocess
import sys

import pytest

import xcheck
from running import cli
from xcheck.plugin import PROPERTIES
from xcheck.vocabulary import query_names, rule_names


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("size.mismatch", ["error", "What to do"]),
        ("size", ["size.overrun", "size.unset"]),
        ("max_alloc_bytes", ["CL_DEVICE_MAX_MEM_ALLOC_SIZE", "a quarter"]),
        ("CL_DEVICE_QUEUE_PROPERTIES", ["CL_DEVICE_QUEUE_ON_HOST_PROPERTIES", "Source"]),
        ("cl_device_max_compute_units", ["compute_units", "cl_uint"]),
        ("CU_DEVICE_ATTRIBUTE_SHARED_MEMORY_PER_BLOCK", ["CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK"]),
        ("CU_DEVICE_ATTRIBUTE_200", ["newer than this xcheck"]),
    ],
)
def test_explain(name, words):
    run = cli("explain", name)
    assert (run.code, [word for word in words if word not in run.out]) == (0, [])


def test_an_unknown_name_gets_a_suggestion():
    run = cli("explain", "CL_DEVICE_MAX_COMPUTE_UNIT")
    assert (run.code, "Did you mean CL_DEVICE_MAX_COMPUTE_UNITS" in run.err) == (2, True)


def test_every_name_that_a_finding_can_hold_is_explained():
    assert all(xcheck.explain(name)[0].facts for name in (*rule_names(), *PROPERTIES, *query_names()[::20]))


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["check", "--help"], ["explain", "name"]])
def test_light_commands_load_no_driver_and_no_heavy_library(arguments):
    command = [sys.executable, "-X", "importtime", "-m", "xcheck", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "deepdiff", "pyopencl", "pycuda", "pynvml", "dpctl", "xcheck.probing.worker"}


@pytest.mark.parametrize(("words", "offered"), [("xcheck che", "check"), ("xcheck check --backend ope", "opencl")])
def test_shell_completion(words, offered):
    env = {"_XCHECK_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": len(words.split()) - 1}
    assert cli(env=env).out.split() == [offered]
