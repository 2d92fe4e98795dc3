"""Where the real runtimes are. `nox -s matrix` installs the optional ones and sets XCHECK_TEST_RUNTIMES."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
VENDORS = Path("/etc/OpenCL/vendors")
POCL_VERSIONS = ("5.0", "6.0", "7.1")
INTEL_VERSIONS = ("2024.2.1", "2025.0.5", "2025.2.2", "2026.2.1")

# Without these, Mesa's platforms have no device.
MESA_ENV = {"RUSTICL_ENABLE": "llvmpipe", "LP_CL": "1"}


def require(found, what):
    """Something that CI installs: its absence there is a failure, and elsewhere a skip."""
    if found:
        return found
    if os.environ.get("CI"):
        pytest.fail(f"{what} is missing")
    pytest.skip(f"{what} is not installed")


def existing(path, what):
    return require(path if path.exists() else None, what)


def program(name):
    return require(shutil.which(name), name)


def compile_library(library, *arguments):
    """A shared library, from these sources and further flags."""
    flags = ["-shared", "-fPIC", "-Wall", "-Werror", "-Wno-unused-function"]
    subprocess.run([program("cc"), *flags, "-o", library, *arguments, "-ldl", "-lm"], check=True)
    return library


def prefix(name):
    """A runtime of the matrix, such as "pocl-7.1" or "intel-2026.2.1"."""
    return existing(Path(os.environ.get("XCHECK_TEST_RUNTIMES", ROOT / ".runtimes"), name), name)


def opencl(name):
    """A value for `--driver opencl=`: "pocl", "rusticl", "clover", "oclgrind", or a runtime of the matrix."""
    if name.startswith("pocl-"):
        return prefix(name) / "etc/OpenCL/vendors/pocl.icd"
    if name.startswith("intel-"):
        return prefix(name) / "lib/libintelocl.so"
    if name == "oclgrind":
        return require(next(Path("/usr/lib").glob("**/liboclgrind-rt-icd.so"), None), "Oclgrind")
    return existing(VENDORS / {"pocl": "pocl.icd", "rusticl": "rusticl.icd", "clover": "mesa.icd"}[name], name)


def outside_data(relative):
    """Other people's files, which aren't part of the project."""
    path = ROOT.parent / "shared" / relative
    if not path.exists():
        pytest.skip(f"../shared/{relative} is not beside this checkout")
    return path


def pycuda():
    """A folder with pycuda for this Python, built without a GPU."""
    return prefix(f"pycuda-{sys.implementation.cache_tag}")
