import pytest

from lying_opencl import LyingOpenCL


@pytest.fixture(scope="session")
def liar(tmp_path_factory):
    return LyingOpenCL(tmp_path_factory.mktemp("liar"))
