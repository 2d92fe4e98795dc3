"""The rules on answers that are missing, or garbage of the right type."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import xcheck
from opencl_rules.devices import KINDS, machine, ours
from xcheck.plugin import Answer, Array, Flags, Words, catalog_of

ROWS = [row for scope in ("platform", "device") for row in catalog_of("opencl").in_scope(scope)]
SCALARS = [
    *(0, 1, 2, 32, 1000, 2**32, 2**64 - 1, -1, 0.5, 2.0**64, True, False),
    *("", " ", "0x", "OpenCL ", "OpenCL 2.1 X", "OpenCL 1.0 ", "OpenCL C 3.0 ", "OpenCL \u0663.\u0660 ", "9" * 5000),
    *("EMBEDDED_PROFILE", "cl_khr_fp16", "cl_khr_fp16 1.0.0", "SPIR-V_", "SPIR-V 1", "__opencl_c_pipes x", "1.2.0"),
]
WORDS = [scalar for scalar in SCALARS if isinstance(scalar, str)]


def garbage(kind, random):
    if isinstance(kind, Array):
        return [member for _ in range(random.randrange(6)) if (member := garbage(kind.element, random)) is not None]
    if isinstance(kind, Flags | Words):
        members = [*kind.names.values(), "0x100000"] if isinstance(kind, Flags) else WORDS
        return random.choices(members, k=random.randrange(6))
    return random.choice([*filter(kind.accepts, SCALARS)] or [None])


def records(edited):
    return list(edited.driver("opencl").records())


@pytest.mark.parametrize("share", [0.03, 0.2, 0.9])
@given(kind=st.sampled_from(list(KINDS)), random=st.randoms(use_true_random=True))
def test_garbage_gives_findings_and_never_an_exception(share, kind, random):
    edits = {
        row.name: Answer(
            value=garbage(row.type, random),
            precision=random.choice([0, 0, 0, 0.5, 1e308]),
            shown=random.choice([None, None, None, []]),
        )
        for row in ROWS
        if random.random() < share
    }
    result = xcheck.lint(machine(kind, edits).snapshot)
    findings = ours(result)
    assert len(json.loads(xcheck.render(result, "json"))["findings"]) >= len(findings)
    assert all(one.query and one.actual is not None and one.message.endswith(".") for one in findings)
    faults = [(one.rule, one.subject, one.query, repr(one.actual)) for one in findings]
    assert len(set(faults)) == len(faults)


@given(
    kind=st.sampled_from(list(KINDS)), share=st.sampled_from([0.1, 0.5, 0.9]), random=st.randoms(use_true_random=True)
)
def test_any_subset_of_a_sound_device_is_sound(kind, share, random):
    edited = machine(kind)
    for record in records(edited):
        record.answers = {key: answer for key, answer in record.answers.items() if random.random() < share}
    assert ours(xcheck.lint(edited.snapshot)) == []


@pytest.mark.parametrize("kind", ["1.1", "embedded 1.2", "2.1", "3.0 without images", "3.1"])
def test_no_single_missing_answer_fires_a_rule(kind):
    edited = machine(kind)
    for record in records(edited):
        for key, answer in list(record.answers.items()):
            if answer.value is not None:
                record.answers[key] = Answer("crashed", code="SIGSEGV")
                assert ours(xcheck.lint(edited.snapshot)) == [], key
                record.answers[key] = answer
