"""Put this beside your GPU tests: when they fail, it says whether the driver changed under them."""

import xcheck


def test_drivers_match_the_baseline():
    result = xcheck.check("baselines/", visible_only=True)
    # Not `not result.failures`: a run that could not check has none either.
    assert result.verdict == "pass", xcheck.render(result)


def test_every_device_has_what_our_kernels_need():
    devices = xcheck.devices(xcheck.probe(backends=["opencl"], depth="device"))
    assert devices
    for device in devices:
        assert device.properties["max_work_group_size"] >= 256, device.properties["name"]
