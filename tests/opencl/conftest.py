import pytest

import xcheck
from fake_opencl import FakeOpenCL
from xcheck.machine import Machine


@pytest.fixture
def fake(tmp_path):
    return FakeOpenCL(tmp_path / "driver")


@pytest.fixture
def snapshot_of():
    def take(path, **options):
        return xcheck.probe(backends=["opencl"], drivers={"opencl": path}, depth="device", **options)

    return take


@pytest.fixture
def device_of(snapshot_of):
    return lambda path, **options: Machine(snapshot_of(path, **options)).devices[0]
