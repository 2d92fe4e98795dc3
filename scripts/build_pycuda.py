"""Installs pycuda into a folder for the tests, on a machine with neither a GPU nor the CUDA toolkit.

    python scripts/build_pycuda.py FOLDER

It is compiled against NVIDIA's header packages and linked to an empty libcuda.so.1, so it runs on a real
driver and on the one that the tests compile. It needs a C++ compiler, and takes a minute or two.
"""

import os
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

PYCUDA = "pycuda==2026.1"
HEADERS = ("nvidia-cuda-runtime==13.0.*", "nvidia-cuda-profiler-api==13.0.*")
PIP = (sys.executable, "-m", "pip", "--quiet")


def build(target: Path, work: Path) -> None:
    tools, toolkit = work / "tools", work / "tools/nvidia/cu13"
    env = {**os.environ, "PYTHONPATH": str(tools), "PYTHONWARNINGS": "ignore"}

    def run(*command: str | Path, cwd: Path = work) -> None:
        subprocess.run(command, cwd=cwd, env=env, check=True)

    run(*PIP, "install", "--target", tools, "numpy", "setuptools", "wheel", *HEADERS)
    run(*PIP, "download", "--no-deps", "--no-build-isolation", PYCUDA)
    with tarfile.open(next(work.glob("pycuda*.tar.gz"))) as archive:
        archive.extractall(work, filter="data")
    source = next(path for path in work.glob("pycuda*") if path.is_dir())

    (work / "empty.c").write_text("void cuInit(void) {}\n")
    run("cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "empty.c", "-o", "libcuda.so")
    options = (
        f"--cuda-root={toolkit}",
        f"--cudadrv-lib-dir={work}",
        "--no-cuda-enable-curand",
        "--cxxflags=-O1,-g0,-w",
    )
    run(sys.executable, "configure.py", *options, cwd=source)
    run(*PIP, "install", "--no-build-isolation", "--no-deps", "--target", target, source)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        build(Path(sys.argv[1]).resolve(), Path(folder))
