"""The `protocol` and `trial` rules, each on an answer that fires it and on one that doesn't."""

import pytest

import xcheck
from editing import Edited
from xcheck.plugin import Answer


def lint(key, answer):
    edited = Edited(1, ["opencl"]).change("opencl", key, lambda _: answer)
    findings = xcheck.lint(edited.snapshot).findings
    return [(one.rule, one.severity) for one in findings if one.query == key.removeprefix("trial:")]


@pytest.mark.parametrize(
    ("rule", "path", "right", "wrong", "severity"),
    [
        ("protocol.short_buffer", "short_buffer", "CL_INVALID_VALUE", "accepted", "error"),
        ("protocol.short_buffer", "short_buffer", "CL_INVALID_VALUE", "CL_OUT_OF_RESOURCES", "warning"),
        ("protocol.zero_size", "zero_size", "CL_INVALID_VALUE", "accepted", "error"),
        ("protocol.zero_size", "zero_size", "CL_INVALID_VALUE", "CL_OUT_OF_RESOURCES", "warning"),
        ("protocol.invalid_name", "invalid_name", "CL_INVALID_VALUE", "accepted", "error"),
        ("protocol.invalid_name", "invalid_name", "CL_INVALID_VALUE", "CL_INVALID_DEVICE", "warning"),
        ("protocol.null_pointer", "null_pointers", "accepted", "CL_INVALID_VALUE", "error"),
        ("protocol.null_handle", "null_handle", "CL_INVALID_DEVICE", "CL_INVALID_VALUE", "warning"),
        # A loader answers a null handle itself, so no program meets this one.
        ("protocol.null_handle", "null_handle", "CL_INVALID_DEVICE", "accepted", "warning"),
    ],
)
def test_an_error_path(rule, path, right, wrong, severity):
    assert lint("clGetDeviceInfo", Answer(paths={path: right})) == []
    assert lint("clGetDeviceInfo", Answer(paths={path: wrong})) == [(rule, severity)]


@pytest.mark.parametrize(
    ("rule", "severity", "trial", "claim", "shortfall"),
    [
        ("trial.limit", "warning", "largest_work_group", 1024, 512),
        ("trial.behaviour", "error", "pointer_width", 64, 32),
    ],
)
def test_a_trial(rule, severity, trial, claim, shortfall):
    key = f"trial:{trial}"
    assert lint(key, Answer(value=claim, expected=claim)) == []
    assert lint(key, Answer("not_asked", expected=claim)) == []
    assert lint(key, Answer(value=shortfall, expected=claim)) == [(rule, severity)]
    assert lint(key, Answer("failed", code="CL_OUT_OF_RESOURCES", expected=claim)) == [(rule, severity)]
