"""`nox` runs the tests and the linters. The other sessions are opt-in: see docs/development.md."""

import os
import shutil
import subprocess
from pathlib import Path

import nox

nox.options.sessions = ["lint", "tests"]
nox.options.reuse_venv = "yes"

PROJECT = nox.project.load_toml("pyproject.toml")
RUNTIMES = Path(os.environ.get("XCHECK_TEST_RUNTIMES", ".runtimes")).resolve()
OLDEST_PYTHON, NEWEST_PYTHON = "3.11", "3.15"
POCL_VERSIONS = ("5.0", "6.0", "7.1")
INTEL_VERSIONS = ("2024.2.1", "2025.0.5", "2025.2.2", "2026.2.1")


def _install(session: nox.Session, *groups: str) -> None:
    session.install("-e", ".[fleet]", *nox.project.dependency_groups(PROJECT, *groups))


def _pytest(session: nox.Session, markers: str) -> None:
    session.run("pytest", "-n", "auto", "-m", markers, *session.posargs, env={"XCHECK_TEST_RUNTIMES": str(RUNTIMES)})


def _provide(session: nox.Session, name: str, *command: str) -> None:
    """Runs the command that installs a runtime, unless an earlier run finished it."""
    folder = RUNTIMES / name
    if not (folder / ".complete").exists():
        shutil.rmtree(folder, ignore_errors=True)
        session.run(*(part.format(folder) for part in command), external=True)
        (folder / ".complete").touch()


@nox.session
def lint(session: nox.Session) -> None:
    """Ruff on all code, and strict mypy on the source."""
    _install(session, "lint", "test")
    session.run("ruff", "check")
    session.run("ruff", "format", "--check")
    session.run("mypy")


@nox.session
def tests(session: nox.Session) -> None:
    """The tests that need no GPU. Outside CI, those whose driver or tool is missing are skipped."""
    _install(session, "test")
    _pytest(session, "not matrix and not gpu")


@nox.session
def pycuda(session: nox.Session) -> None:
    """Builds pycuda, without a GPU or a toolkit, for the tests of CUDA's objects and trials."""
    tag = subprocess.check_output([f"{session.bin}/python", "-c", "import sys; print(sys.implementation.cache_tag)"])
    _provide(session, f"pycuda-{tag.decode().strip()}", "python", "scripts/build_pycuda.py", "{}")


@nox.session
def matrix(session: nox.Session) -> None:
    """Installs several releases of the CPU runtimes (8 GB; needs micromamba), and tests on each."""
    _install(session, "test")
    for version in POCL_VERSIONS:
        create = ("micromamba", "create", "--quiet", "--yes", "--prefix", "{}", "--channel", "conda-forge")
        _provide(session, f"pocl-{version}", *create, f"pocl-cpu={version}")
    for version in INTEL_VERSIONS:
        packages = (f"intel-{name}=={version}" for name in ("opencl-rt", "cmplr-lib-rt", "cmplr-lib-ur"))
        _provide(
            session, f"intel-{version}", "pip", "install", "--quiet", "--ignore-installed", "--prefix", "{}", *packages
        )
    _provide(session, "sycl", "python", "-m", "venv", "{}")
    session.run(str(RUNTIMES / "sycl/bin/pip"), "install", "--quiet", "-e", ".[sycl]", external=True)
    _pytest(session, "matrix")


@nox.session
def gpu(session: nox.Session) -> None:
    """The tests that need a real NVIDIA GPU, and the CUDA toolkit to build pycuda."""
    _install(session, "test")
    session.install("-e", ".[cuda]")
    session.run("pytest", "-m", "gpu", *session.posargs)


@nox.session(python=[OLDEST_PYTHON, NEWEST_PYTHON])
def pythons(session: nox.Session) -> None:
    """The tests, on the oldest and the newest Python that xcheck claims."""
    pycuda(session)
    tests(session)


@nox.session
def docs(session: nox.Session) -> None:
    """Writes the pages that are generated from the code."""
    _install(session)
    session.run("python", "scripts/generate_docs.py")
