import os
import sys

import pytest

import runtimes
import xcheck
from fake_opencl import FakeOpenCL
from xcheck.plugin import Absent, Search, XcheckError, find_library
from xcheck_opencl import backend

SEARCH = Search(lambda _: [])


@pytest.fixture(autouse=True)
def vendors(tmp_path, monkeypatch):
    """An empty vendors folder, and a pyopencl that bundles nothing and must not be imported."""
    (tmp_path / "vendors").mkdir()
    (tmp_path / "site/pyopencl/.libs").mkdir(parents=True)
    (tmp_path / "site/pyopencl/__init__.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(tmp_path / "site")
    monkeypatch.delitem(sys.modules, "pyopencl", raising=False)
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / "vendors"))
    monkeypatch.delenv("OCL_ICD_FILENAMES", raising=False)
    return tmp_path / "vendors"


def installed():
    return [(runtime.library, runtime.registrations) for runtime in backend.installed(SEARCH)]


def chosen(path):
    return [runtime.library for runtime in backend.chosen(path, SEARCH)]


@pytest.mark.parametrize("text", ["{}", "{}\n", "{}\r\n", "\ufeff{}\r\n", "\n\n  {} \n\n", "{}\nmore\n", "{}\0"])
def test_icd_files_as_editors_leave_them(fake, vendors, text):
    (vendors / "a.icd").write_text(text.format(fake.library))
    (vendors / "a.icd.dpkg-old").write_text("libgone.so")
    assert installed() == [(str(fake.library), 1)]


@pytest.mark.parametrize("form", ["folder", "icd", "library"])
def test_the_forms_of_ocl_icd_vendors(fake, monkeypatch, form):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(getattr(fake, form)))
    assert installed() == [(str(fake.library), 1)]


@pytest.mark.parametrize("folder", ["vendors", "nowhere"])
def test_no_driver(tmp_path, monkeypatch, folder):
    monkeypatch.setenv("OCL_ICD_VENDORS", str(tmp_path / folder))
    with pytest.raises(Absent, match=folder):
        installed()


def test_each_real_file_is_found_once(fake, vendors, tmp_path, monkeypatch):
    other = FakeOpenCL(tmp_path / "other")
    (tmp_path / "link.so").symlink_to(fake.library)
    (vendors / "a.icd").write_text(str(tmp_path / "link.so"))
    (vendors / "b.icd").write_text(fake.library.name)
    monkeypatch.setenv("LD_LIBRARY_PATH", str(fake.folder))
    monkeypatch.setenv("OCL_ICD_FILENAMES", f"{other.library}::{fake.library}")
    assert installed() == [(str(fake.library), 3), (str(other.library), 1)]


def test_a_driver_bundled_with_pyopencl(tmp_path):
    bundled = FakeOpenCL(tmp_path / "site/pyopencl/.libs")
    bundled.icd.write_text(bundled.library.name)
    assert installed() == [(str(bundled.library), 1)]


def test_a_32_bit_driver_is_passed_over(fake, vendors):
    (vendors / "lib32.so").write_bytes(b"\x7fELF\x01\x01".ljust(18, b"\0") + b"\x03\0")
    (vendors / "32.icd").write_text(str(vendors / "lib32.so"))
    (vendors / "64.icd").write_text(str(fake.library))
    assert installed() == [(str(fake.library), 1)]


@pytest.mark.parametrize(
    ("make", "reason"),
    [
        (lambda icd: icd.write_text("libgone.so.1"), "libgone.so.1: cannot open"),
        (lambda icd: icd.write_text("libm.so.6"), "no OpenCL driver"),
        (lambda icd: icd.write_text("\n"), "names no library"),
        (lambda icd: icd.write_bytes(b"\x7fELF\0\1\xff"), "names no library"),
        (lambda icd: icd.symlink_to("gone"), "can't be read"),
        (os.mkfifo, "names no library"),
    ],
)
def test_a_stale_registration_fails_alone(fake, vendors, make, reason):
    make(vendors / "a.icd")
    (vendors / "b.icd").write_text(str(fake.library))
    stale, sound = xcheck.probe(backends=["opencl"], depth="device").drivers
    assert reason in stale.start_failure.detail
    assert len(sound.platforms[0].devices) == 1


def test_a_chosen_library_or_icd(fake):
    assert chosen(fake.library) == chosen(fake.icd) == [str(fake.library)]
    fake.icd.write_text(fake.library.name)
    assert chosen(fake.icd) == [str(fake.library)]
    fake.icd.write_text("")
    with pytest.raises(XcheckError, match="names no library"):
        chosen(fake.icd)


@pytest.mark.parametrize(
    ("file", "named"),
    [
        ("libx.so", "{installed}/libx.so"),
        ("libx.so", "/opt/placeholder/lib/libx.so"),
        ("libx.so.595.45", "libx.so.1"),
        ("libnvidia-opencl.so.595.45", None),
    ],
)
def test_a_package_gives_its_own_library(tmp_path, file, named):
    other = FakeOpenCL(tmp_path / "installed", name="libx.so")
    own = FakeOpenCL(tmp_path / "package/usr/lib", name=file)
    own.icd.write_text(named.format(installed=other.folder)) if named else own.icd.unlink()
    (runtime,) = backend.chosen(tmp_path / "package", SEARCH)
    assert (runtime.library, runtime.package) == (str(own.library), str(tmp_path / "package"))


def test_a_package_that_only_links_to_the_installed_driver(fake, vendors):
    (vendors / "a.icd").write_text(str(fake.library))
    (vendors / fake.library.name).symlink_to(fake.library)
    with pytest.raises(XcheckError, match="holds no OpenCL driver"):
        chosen(vendors)


@pytest.mark.matrix
@pytest.mark.parametrize("part", ["", "etc/OpenCL/vendors/intel-cpu.icd"])
def test_intels_placeholder(part):
    prefix = runtimes.prefix("intel-2026.2.1")
    assert chosen(prefix / part) == [find_library(str(prefix / "lib/libintelocl.so"))]
