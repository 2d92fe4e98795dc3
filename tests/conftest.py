import os

import pytest
from hypothesis import HealthCheck, settings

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
