"""From a wheel and from a git URL, outside the checkout, for a user who isn't root."""

import os
import shutil
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import pytest

import runtimes

PIP = (sys.executable, "-m", "pip", "--quiet")
OFFLINE = ("--no-deps", "--no-index", "--no-build-isolation")


def wheel():
    subprocess.run([*PIP, "wheel", *OFFLINE, runtimes.ROOT], check=True)
    return next(Path().glob("*.whl"))


def git_url():
    git = runtimes.program("git")
    for name in ("xcheck", "backends", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        Path("clone").mkdir(exist_ok=True)
        (shutil.copytree if (runtimes.ROOT / name).is_dir() else shutil.copy)(runtimes.ROOT / name, f"clone/{name}")
    for step in ("init", "add .", "-c user.name=test -c user.email=test@example.invalid commit -m test"):
        subprocess.run([git, *step.split()], cwd="clone", check=True, capture_output=True)
    return f"git+{Path('clone').resolve().as_uri()}"


def test_the_wheel_holds_the_core_and_each_backend_as_top_level_packages():
    with zipfile.ZipFile(wheel()) as archive:
        names = archive.namelist()
    packages = {name.split("/")[0] for name in names if ".dist-info/" not in name}
    assert packages == {"xcheck", *(path.name for path in (runtimes.ROOT / "backends").glob("xcheck_*"))}
    assert [package for package in packages if f"{package}/py.typed" not in names] == []


@pytest.mark.parametrize("source", [wheel, git_url])
def test_an_installed_xcheck_records_and_checks(source):
    subprocess.run([*PIP, "install", *OFFLINE, "--target=site", source()], check=True)
    # Without `site`, the dependencies are found but the checkout's editable install is not.
    env = {**os.environ, "PYTHONPATH": f"{Path('site').resolve()}:{sysconfig.get_path('purelib')}"}
    without_privileges = ["setpriv", "--bounding-set=-all", "--no-new-privs"] * (os.getuid() == 0)
    Path("home").mkdir()
    for command, verdict in (("record", "RECORDED"), ("check", "PASS")):
        arguments = [*without_privileges, sys.executable, "-S", "-m", "xcheck", command]
        assert subprocess.check_output(arguments, cwd="home", env=env, text=True).startswith(verdict)
