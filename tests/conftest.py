import os
from functools import partial

import pytest
from hypothesis import HealthCheck, settings

from fake_cuda import FakeNvidia

settings.register_profile(
    "quick",
    derandomize=True,
    max_examples=60,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test runs in an empty folder, without the user's settings for xcheck and its drivers."""
    monkeypatch.chdir(tmp_path)
    for name in os.environ:
        if name.startswith(("XCHECK_BASELINE", "POCL_", "RUSTICL_", "CUDA_VISIBLE")):
            monkeypatch.delenv(name)


@pytest.fixture
def nvidia(tmp_path):
    """Makes a fake NVIDIA machine: `nvidia(devices=2)`."""
    return partial(FakeNvidia, tmp_path / "nvidia")
