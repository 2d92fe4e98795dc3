from pathlib import Path

import pytest

import runtimes
from fake_cuda import H100, FakeNvidia
from xcheck.plugin import find_libraries

DRIVERS = Path(__file__).parent.parent / "drivers"


def compile_library(library, *arguments):
    return runtimes.compile_library(library, *arguments, f"-Wl,-soname,{library.name}")


@pytest.fixture(scope="session")
def llvm22():
    found = [path for path in find_libraries("libLLVMOffload.so") if ".so.22." in path]
    return runtimes.require(found, "liboffload 22")[0]


@pytest.fixture(scope="session")
def fakes(tmp_path_factory):
    """The library of offload.c, for each ABI."""
    gpu = (f'-DGPU_UUID="{H100["uuid"]}"', f"-DGPU_BYTES={H100['total']}")
    return {
        abi: compile_library(tmp_path_factory.mktemp(abi) / "libLLVMOffload.so", DRIVERS / "offload.c", *gpu, *flags)
        for abi, flags in (("22", ()), ("newer", ("-DNEWER",)))
    }


@pytest.fixture(scope="session")
def cuda_for_offload(tmp_path_factory):
    library = tmp_path_factory.mktemp("cuda") / "libcuda.so.1"
    return compile_library(library, "-Wl,-z,muldefs", DRIVERS / "offload_cuda.c", DRIVERS / "cuda.c").read_bytes()


@pytest.fixture
def nvidia(tmp_path, cuda_for_offload):
    """Two fake H100s, installed so that the real liboffload finds them too."""
    driver = FakeNvidia(tmp_path / "nvidia", devices=2)
    driver.cuda.library.write_bytes(cuda_for_offload)
    (driver.cuda.folder / "libcuda.so").symlink_to(driver.cuda.library)
    driver.cuda.put(global_size=64)
    return driver
