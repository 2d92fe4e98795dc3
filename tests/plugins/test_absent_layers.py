import subprocess
import sys

import pytest

# The library's name is changed because the runtime may be installed here.
LOOK = """
import sys, time, xcheck.plugin as plugin, xcheck_opencl
sys.modules["dpctl"] = None
before, start = set(sys.modules), time.process_time()
import {0} as layer
layer.LIBRARY = "libnowhere.so"
try:
    layer.backend.installed(plugin.Search(lambda name: []))
except plugin.Absent:
    print(time.process_time() - start, *set(sys.modules) - before)
"""


@pytest.mark.parametrize("package", ["xcheck_offload", "xcheck_sycl"])
def test_an_absent_runtime_costs_under_two_milliseconds(package, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPYCACHEPREFIX", str(tmp_path))
    monkeypatch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
    runs = [subprocess.check_output([sys.executable, "-c", LOOK.format(package)], text=True).split() for _ in range(4)]
    assert min(float(seconds) for seconds, *_ in runs) < 0.002
    assert [name for name in runs[0] if name.startswith("xcheck")] == [package]
