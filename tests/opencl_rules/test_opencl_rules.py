"""Each rule on the smallest edit that fires it, and on the ones that mustn't."""

import pytest

import xcheck
from opencl_rules.cases import FAULTS, NO_FAULTS
from opencl_rules.devices import (
    GIB,
    KIB,
    KINDS,
    MIB,
    OURS,
    full,
    listing,
    machine,
    minus,
    no_macros,
    not_listing,
    ours,
    verdicts,
)
from xcheck_opencl.rules import RULES

CASES = [
    pytest.param(
        rule, severity, kind, edit, blamed or [list(edit)[-1]], id=f"{rule}-{severity}-{kind}-{list(edit)[-1]}"
    )
    for (rule, severity), rows in FAULTS.items()
    for kind, edit, *blamed in rows
]


@pytest.mark.parametrize("kind", KINDS)
def test_a_sound_device_fires_no_rule(kind):
    assert verdicts(machine(kind)) == []


@pytest.mark.parametrize(("rule", "severity", "kind", "edit", "blamed"), CASES)
def test_one_wrong_answer_is_one_finding(rule, severity, kind, edit, blamed):
    findings = ours(xcheck.lint(machine(kind, edit).snapshot))
    queries = [query if query.startswith("clGet") else full(query) for query in blamed]
    assert sorted((one.rule, one.severity, one.query) for one in findings) == [(rule, severity, one) for one in queries]
    assert all("specification" in one.message for one in findings if rule.startswith("spec."))


@pytest.mark.parametrize("case", NO_FAULTS)
def test_an_odd_but_legal_answer_is_no_finding(case):
    assert verdicts(machine(*NO_FAULTS[case])) == []


def test_each_rule_has_a_case_and_an_explanation():
    assert {rule for rule, _ in FAULTS} == OURS
    for rule in RULES:
        facts = next(one.facts for one in xcheck.explain(rule.name) if one.facts.get("Backend") == "opencl")
        assert {"Meaning", "Source", "What to do"} <= facts.keys()


# From section 4.2 and the embedded profile of each version's specification.
MINIMUMS = {
    "MAX_COMPUTE_UNITS": {"3.0": 1},
    "MAX_WORK_GROUP_SIZE": {"1.2": 1},
    "MAX_PARAMETER_SIZE": {"1.0": 256, "1.1": 1024, "3.1": 1024, "embedded 3.0": 256},
    "LOCAL_MEM_SIZE": {"1.0": 16 * KIB, "1.1": 32 * KIB, "3.0": 32 * KIB, "embedded 1.2": KIB},
    "MAX_CONSTANT_BUFFER_SIZE": {"1.0": 64 * KIB, "embedded 2.0": KIB},
    "MAX_CONSTANT_ARGS": {"3.0": 8, "embedded 3.0": 4},
    "MEM_BASE_ADDR_ALIGN": {"1.1": 1024, "embedded 3.0": 1024},
    "MIN_DATA_TYPE_ALIGN_SIZE": {"1.1": 128},
    "PRINTF_BUFFER_SIZE": {"1.2": MIB, "embedded 1.2": KIB},
    "MAX_READ_IMAGE_ARGS": {"1.0": 128, "embedded 1.2": 8},
    "MAX_WRITE_IMAGE_ARGS": {"1.2": 8, "2.0": 64, "3.0": 64, "embedded 1.2": 1, "embedded 2.0": 8},
    "MAX_READ_WRITE_IMAGE_ARGS": {"2.0": 64, "3.0 with all": 64, "embedded 2.0": 8},
    "IMAGE2D_MAX_WIDTH": {"1.2": 8192, "2.0": 16384, "embedded 3.0": 2048},
    "IMAGE2D_MAX_HEIGHT": {"1.0": 8192, "3.1": 16384},
    "IMAGE3D_MAX_WIDTH": {"1.0": 2048, "embedded 2.0": 2048},
    "IMAGE3D_MAX_HEIGHT": {"3.0": 2048},
    "IMAGE3D_MAX_DEPTH": {"3.0": 2048},
    "IMAGE_MAX_BUFFER_SIZE": {"1.2": 65536, "embedded 1.2": 2048},
    "IMAGE_MAX_ARRAY_SIZE": {"1.2": 2048, "embedded 1.2": 256},
    "MAX_SAMPLERS": {"1.0": 16, "embedded 3.0": 8},
    "IMAGE_PITCH_ALIGNMENT": {"2.0": 1},
    "IMAGE_BASE_ADDRESS_ALIGNMENT": {"3.0 with all": 1},
    "MAX_PIPE_ARGS": {"2.0": 16, "3.0 with all": 16},
    "PIPE_MAX_ACTIVE_RESERVATIONS": {"2.0": 1},
    "PIPE_MAX_PACKET_SIZE": {"2.0": 1024},
    "MAX_GLOBAL_VARIABLE_SIZE": {"2.0": 64 * KIB, "3.0 with all": 64 * KIB},
    "QUEUE_ON_DEVICE_PREFERRED_SIZE": {"2.0": 16 * KIB},
    "QUEUE_ON_DEVICE_MAX_SIZE": {"2.0": 256 * KIB, "embedded 2.0": 64 * KIB},
    "MAX_ON_DEVICE_QUEUES": {"2.0": 1},
    "MAX_ON_DEVICE_EVENTS": {"3.0 with all": 1024},
    "MAX_NAMED_BARRIER_COUNT_KHR": {"2.2": 8},
}


def assert_minimum(kind, name, least, *edits):
    def fired(value):
        found = verdicts(machine(kind, *edits, {name: value}))
        return [(rule, query) for rule, _, query in found if rule.startswith("spec.")]

    assert fired(least) == []
    assert fired(least - 1) == [("spec.minimum", full(name))]


@pytest.mark.parametrize(
    ("name", "kind", "least"), [(name, *one) for name, figures in MINIMUMS.items() for one in figures.items()]
)
def test_a_minimum_is_met_at_its_figure_and_missed_below(name, kind, least):
    assert_minimum(kind, name, least, listing("cl_khr_subgroup_named_barrier"))


def test_an_embedded_device_without_longs_aligns_to_int16():
    no_doubles = {"DOUBLE_FP_CONFIG": [], "PREFERRED_VECTOR_WIDTH_DOUBLE": 0, "NATIVE_VECTOR_WIDTH_DOUBLE": 0}
    assert_minimum("embedded 1.2", "MEM_BASE_ADDR_ALIGN", 512, not_listing("cl_khr_fp64", "cles_khr_int64"), no_doubles)


@pytest.mark.parametrize(
    ("kind", "memory", "least"),
    [
        ("1.2", 16 * GIB, 4 * GIB),
        ("1.2", 256 * MIB, 128 * MIB),
        ("embedded 1.2", 16 * GIB, 4 * GIB),
        ("embedded 1.2", 2 * MIB, MIB),
        ("2.0", 16 * GIB, GIB),
        ("3.0", 2 * GIB, 512 * MIB),
        ("3.1", 64 * MIB, 32 * MIB),
        ("embedded 3.0", 64 * MIB, 32 * MIB),
    ],
)
def test_the_floor_of_the_largest_allocation_depends_on_the_version(kind, memory, least):
    assert_minimum(kind, "MAX_MEM_ALLOC_SIZE", least, {"GLOBAL_MEM_SIZE": memory})


def test_only_the_faulty_device_is_blamed():
    edited = machine("3.0", devices=2).set("opencl", "CL_DEVICE_LOCAL_MEM_SIZE", 1, device=1)
    assert [one.position for one in ours(xcheck.lint(edited.snapshot))] == [1]


def test_a_platform_may_leave_out_what_one_device_lacks():
    edited = machine("3.0", devices=2)
    for scope, device in (("PLATFORM", None), ("DEVICE", 1)):
        for end in ("", "_WITH_VERSION"):
            edited.set("opencl", f"CL_{scope}_EXTENSIONS{end}", minus("cl_nv_copy_opts"), device=device)
    assert verdicts(edited) == []


def states(old, new):
    return sorted((one.state, one.actual) for one in ours(xcheck.diff(old.snapshot, new.snapshot)))


@pytest.mark.parametrize(("rule", "severity", "kind", "edit", "blamed"), CASES)
def test_a_fault_is_known_on_a_twin_and_new_against_a_sound_baseline(rule, severity, kind, edit, blamed):
    faulty = machine(kind, edit)
    assert {state for state, _ in states(faulty, machine(kind, edit).as_twin())} == {"known"}
    needs_objects = any(":" in key for key in edit)  # which the baseline didn't ask
    assert {state for state, _ in states(machine(kind), faulty)} == {"untracked" if needs_objects else "new"}


def test_a_second_fault_on_one_query_is_new():
    old, new = machine("3.0", no_macros("fp64")), machine("3.0", no_macros("fp64", "images"))
    assert states(old, new) == [("known", "lacks __opencl_c_fp64"), ("new", "lacks __opencl_c_images")]


def test_a_fault_that_worsens_is_new():
    assert states(machine("3.0", {"MAX_SAMPLERS": 8}), machine("3.0", {"MAX_SAMPLERS": 4})) == [("new", 4)]


@pytest.mark.parametrize(
    ("query", "form"), [("CL_PLATFORM_VERSION", "coprthr-1.{}"), ("OPENCL_C_VERSION", "OpenCL C 2.0 build {}")]
)
def test_a_new_build_leaves_a_string_fault_known(query, form):
    old, new = (machine("1.2", {query: form.format(build)}) for build in (6, 17))
    assert [state for state, _ in states(old, new)] == ["known"]
