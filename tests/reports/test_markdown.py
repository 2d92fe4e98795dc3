import pytest
from msgspec.structs import replace

import xcheck
from reports.samples import H100, RESULTS, all_different, diff, finding, rendered, small_fleet, snapshot, words


def document(result, **style):
    return rendered(xcheck.render(result, "markdown", **style))


def rows(result):
    return [[words(cell) for cell in row] for row in document(result).iter("tr")]


@pytest.mark.parametrize("name", RESULTS)
def test_every_result_opens_with_its_verdict_and_tells_its_gaps(name):
    result = RESULTS[name]()
    found = document(result)
    assert words(found[0]).startswith(f"xcheck {result.command}")
    assert words(found[0]).endswith(("FAIL", "NOT SAFE")) == (result.verdict == "fail")
    assert all(gap in words(found) for gap in result.gaps)
    assert all(one.rule in words(found) for one in result.failures)


def test_a_vendor_gets_the_fault_the_versions_and_the_libraries():
    result = diff("upgraded")
    assert "CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES is 4 bytes" in words(document(result))
    drivers = {row[0]: row[3:] for row in rows(result) if row[1] == "opencl"}
    assert drivers == {
        "Now": ["2 x Renamed GPU", "595.45.04", "/usr/lib/libfake-opencl.so"],
        "Baseline": [f"2 x {H100}", "580.178.04", "/usr/lib/libfake-opencl.so"],
    }
    assert ["Kernel", *[result.snapshot.environment.kernel] * 2] in rows(result)


@pytest.mark.parametrize("name", ["fail", "show", "record"])
def test_it_leaves_out_what_identifies_the_machine(name):
    result, device = RESULTS[name](), xcheck.devices(snapshot("healthy"))[0].properties
    confinement = {"CUDA_VISIBLE_DEVICES": f"GPU-{device['uuid']}"}
    taken = replace(
        result.snapshot,
        host="secret-7",
        environment=replace(result.snapshot.environment, confinement=confinement),
        drivers=[replace(one, library="/home/secret/libdriver.so") for one in result.snapshot.drivers],
    )
    notes = ["The snapshot is kept in kept/secret-7-20270102T030000Z.json."]
    text = words(document(replace(result, snapshot=taken, baseline_source="baselines/secret-7.json", notes=notes)))
    assert "~/libdriver.so" in text
    assert "CUDA_VISIBLE_DEVICES" in text
    assert not [private for private in ("secret", device["uuid"], device["pci_address"]) if private in text]


def test_a_host_named_like_a_word_spoils_no_message():
    result = diff("regressed")
    assert "132 in cuda" in words(document(replace(result, snapshot=replace(result.snapshot, host="cuda"))))


def test_show_sets_the_backends_side_by_side():
    table = rows(RESULTS["show"]())
    assert ["compute_units", "132", "", "66", "CONFLICT"] in table
    assert "quarter" in next(row[-1] for row in table if row[0] == "max_alloc_bytes")


def test_a_fleet_lists_its_worst_groups_first():
    assert [row[:3] for row in rows(small_fleet())[1:3]] == [["FAIL", "gpu[21-22]", "2"], ["INCOMPLETE", "gpu24", "1"]]


@pytest.mark.parametrize("reference", ["@everyone", "a@example.org", "#12", "!7", ":tada:"])
def test_a_forge_finds_nothing_to_link(reference):
    found = document(replace(diff("healthy"), notes=[f"See {reference} now."]))
    assert f"See {reference} now." in words(found)
    assert any(words(code) in reference for code in found.iter("code"))


def test_it_fits_a_job_summary_and_keeps_its_end():
    noise = "\u202e&" * 3000
    findings = [finding(state=state, message=f"{n}{noise}", log=noise) for n in range(50) for state in ("new", "known")]
    flooded = replace(diff("healthy"), findings=findings, gaps=[noise] * 50, notes=[noise] * 50)
    for result, end in ((flooded, "## Environment"), (all_different(10_000), "## What to do")):
        report = xcheck.render(result, "markdown", verbose=True)
        assert len(report.encode()) < 2**20
        assert "Cut here" in report
        assert end in report
