"""One fault of many queries is one line for people."""

import pytest

import xcheck
from reports.samples import H100, finding
from xcheck.result import Result

TOGETHER = "queries of the device and its platform"


def faults(prefix, number, code="INVALID_VALUE", **place):
    fields = {"rule": "protocol.short_buffer", "severity": "warning", "platform": "One", **place}
    return [finding(query=f"{prefix}_{n}", message=f"{prefix}_{n} gives {code}.", **fields) for n in range(number)]


def of_device(number, position=0):
    return faults("DEVICE", number, device=H100, position=position)


def lines(findings):
    text = xcheck.render(Result(command="lint", findings=findings))
    return [line.split(maxsplit=1)[1].partition(" gives")[0] for line in text.splitlines() if " gives " in line]


@pytest.mark.parametrize(
    ("findings", "expected"),
    [
        (faults("PLATFORM", 5) + of_device(59), [f"Each of 64 {TOGETHER}"]),
        (faults("PLATFORM", 1) + of_device(2) + of_device(2, position=1), [f"Each of 3 {TOGETHER}"]),
        (faults("PLATFORM", 1) + of_device(1), ["PLATFORM_0", "DEVICE_0"]),
        (faults("PLATFORM", 5), ["Each of 5 queries"]),
        (faults("PLATFORM", 5, "OTHER") + of_device(9), ["Each of 5 queries", "Each of 9 queries"]),
        (faults("PLATFORM", 5, platform="Another") + of_device(9), ["Each of 5 queries", "Each of 9 queries"]),
        (faults("PLATFORM", 5, severity="error") + of_device(9), ["Each of 5 queries", "Each of 9 queries"]),
    ],
)
def test_a_platform_shares_the_line_of_a_device_with_the_same_fault(findings, expected):
    assert lines(findings) == expected


@pytest.mark.parametrize("form", ["text", "markdown", "html", "junit"])
def test_the_shared_line_loses_no_query(form):
    findings = faults("PLATFORM", 5) + of_device(9)
    report = xcheck.render(Result(command="lint", findings=findings), form, verbose=True)
    assert f"Each of 14 {TOGETHER}" in report
    assert [one.query for one in findings if one.query not in report] == []
