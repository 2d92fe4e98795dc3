"""SYCL's CUDA adapter makes a context on each GPU when it starts, and a GPU in exclusive mode takes only one."""

import os
from pathlib import Path

import runtimes

EXCLUSIVE = 3
# The fake GPU's context is a lock on its table.
DPCTL = """
import fcntl, os, time

def get_platforms():
    if os.environ["ONEAPI_DEVICE_SELECTOR"] == "cuda:*":
        with open({table!r}) as context:
            fcntl.flock(context, fcntl.LOCK_EX)
            open("adapter started", "w").close()
            time.sleep(3)
    return []
"""


def test_sycl_does_not_make_the_gpu_busy_for_the_cuda_backend(nvidia):
    machine, layer = nvidia(pycuda=True), Path("layer").resolve()
    machine.cuda.set("COMPUTE_MODE", EXCLUSIVE)
    layer.mkdir()
    (layer / "dpctl.py").write_text(DPCTL.format(table=f"{machine.cuda.library}.table"))
    runtimes.compile_library(layer / "libur_adapter_cuda.so.0", "-xc", os.devnull, "-xnone")
    env = {name: f"{layer}:{machine.env[name]}" for name in ("PYTHONPATH", "LD_LIBRARY_PATH")}
    run = machine.run("show", "--backend=cuda", "--backend=sycl", env=env)
    assert Path("adapter started").exists(), run
    assert [device["queries"].get("context:cuCtxGetDevice") for device in run.json["devices"]] == ["device"], run
