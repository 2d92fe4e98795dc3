from importlib.util import find_spec
from pathlib import Path

import pytest

from running import cli


@pytest.mark.skipif(find_spec("dpctl") is not None, reason="dpctl is installed")
def test_the_extra_is_named():
    shown = cli("show", "--depth=device")
    assert (shown.code, "sycl is absent: it needs dpctl" in shown.out) == (0, True)
    asked = cli("lint", "--backend=sycl")
    assert (asked.code, "[sycl]" in asked.err) == (2, True)


def test_a_broken_dpctl_is_imported_only_by_a_worker():
    Path("site/dpctl").mkdir(parents=True)
    Path("site/dpctl/__init__.py").write_text("raise ImportError('no libsycl')")
    lint = cli("lint", "--backend=sycl", env={"PYTHONPATH": Path("site").absolute()})
    assert (lint.code, "dpctl doesn't import (no libsycl)" in lint.err) == (2, True)
