"""A fault of the baseline's stays known until it worsens, and hides no other."""

import copy

import pytest
from msgspec.structs import replace

import xcheck
from editing import Edited, new_findings
from xcheck.plugin import Answer

QUERY = "CL_DEVICE_MAX_SAMPLERS"


def opencl(devices=1):
    return Edited(devices, ["opencl"])


def news(old, new, **options):
    return new_findings(xcheck.diff(old.snapshot, new.snapshot, **options))


def test_a_value_that_vanishes_behind_a_known_size_fault_is_lost():
    old, new = (opencl().facts("opencl", QUERY, size=None, size_set=False, paths={}) for _ in range(2))
    assert news(old, new.facts("opencl", QUERY, value=None)) == [("baseline.query_lost", "error")]


def test_a_value_that_a_dump_had_is_lost_when_nothing_is_written():
    old = opencl()
    old.driver("opencl").origin = "clinfo"
    assert news(old, opencl().facts("opencl", QUERY, value=None, written=0)) == [("baseline.query_lost", "error")]


def test_a_value_that_a_new_size_fault_takes_is_one_finding():
    assert news(opencl(), opencl().facts("opencl", QUERY, value=None, written=0)) == [("size.unwritten", "error")]


@pytest.mark.parametrize(("overrun", "found"), [(3, []), (65536, [("size.overrun", "error")])])
def test_an_overrun_past_the_answers_own_size_is_worse(overrun, found):
    old, new = (opencl().facts("opencl", QUERY, overrun=n, paths={"short_buffer": "accepted"}) for n in (1, overrun))
    assert news(old, new) == found


def test_a_shared_uuid_is_known_on_fewer_gpus():
    old = opencl(4)
    old.set("opencl", "CL_DEVICE_UUID", old.devices("opencl")[0].identity["CL_DEVICE_UUID"].value)
    new = copy.deepcopy(old)
    del new.devices("opencl")[2:]
    assert news(old, new, visible_only=True) == []


@pytest.mark.parametrize(("sizes", "code"), [((4, 0), 0), ((4, 1), 1)])
def test_a_trial_with_fewer_wrong_parts_is_known(sizes, code):
    def tried(*sizes):
        answer = Answer(value=dict(zip(("int", "long"), sizes, strict=True)), expected={"int": 4, "long": 8})
        machine = opencl()
        machine.devices("opencl")[0].answers["trial:type_layout"] = answer
        return machine.snapshot

    assert xcheck.diff(tried(0, 0), tried(*sizes)).exit_code == code


def test_a_known_conflict_stays_known_among_fewer_backends(nvidia):
    machine = nvidia()
    machine.cuda.put(name="NVIDIA H100 odd")
    run = machine.record().run("check", "--backend=cuda", "--backend=opencl")
    assert (run.code, {one["state"] for one in run.findings(rule="cross.mismatch")}) == (0, {"known"})


def test_a_crash_in_a_platform_that_a_chosen_driver_gains_is_new():
    new = opencl()
    driver = new.driver("opencl")
    gained = copy.deepcopy(driver.platforms[0])
    gained.answers["CL_PLATFORM_NAME"] = replace(gained.answers["CL_PLATFORM_NAME"], value="Another")
    gained.devices[0].answers[QUERY] = Answer("crashed", code="SIGSEGV")
    driver.chosen, driver.platforms = True, [*driver.platforms, gained]
    assert ("driver.crash", "error") in news(opencl(), new)
