"""Real PoCL, made to lie. It needs the PoCL that the system's packages install.

    liar = LyingOpenCL(tmp_path / "vendors")
    liar.run("lint", CL_DEVICE_ADDRESS_BITS=32, most_group=128)

A lie is a query's name with its false answer, or one of:

    context_error, queue_error, launch_error   that call fails with this code
    exclusive                  a lock file: one context at a time, among all processes
    log                        a file that gets a line for each context that is made, freed or refused
    most_buffer, most_constant, most_memory   larger buffers, or more of them in all, are refused
    most_local, most_group, most_depth        the real limits of local memory, work-groups and their third axis
    wrap_at                    a write to a buffer lands at its offset modulo this
    lost_format                this cl_image_format, as one number, is in no list
    source, source_with        text to put before each program, or only before those that contain `source_with`
    options                    build options, for each program that has none
    null_slot                  this entry of the dispatch table is null
"""

from pathlib import Path

import runtimes
from fake_opencl import encode
from running import cli_json
from xcheck_opencl.catalog import CATALOG

# A plain device, whose trials take few builds. The first answer mends a crash, which would slow each run.
_USUAL = {
    "CL_CONTEXT_PROPERTIES": b"",
    "CL_DEVICE_EXTENSIONS": ["cl_khr_fp64"],
    "CL_DEVICE_OPENCL_C_FEATURES": b"",
    "CL_DEVICE_OPENCL_C_ALL_VERSIONS": ["OpenCL C 3.0.0"],
    "CL_DEVICE_MAX_MEM_ALLOC_SIZE": 128 << 20,
    "CL_DEVICE_MAX_WORK_GROUP_SIZE": 256,
}


class LyingOpenCL:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.library = self.folder / "liar.so"
        runtimes.compile_library(self.library, Path(__file__).parent / "drivers/opencl_liar.c")

    def env(self, **lies):
        env = {"LIAR_DRIVER": runtimes.opencl("pocl").read_text().strip()}
        for name, value in (_USUAL | lies).items():
            if row := CATALOG.find(name):
                env[f"LIE_ANSWER_{row.id}"] = encode(row.type, value).hex()
            else:
                env[f"LIE_{name.upper()}"] = value
        return env

    def run(self, *arguments, prefix=(), env=None, **lies):
        """Runs the command on this driver alone, with a JSON report."""
        chosen = ("--backend", "opencl", "--driver", f"opencl={self.library}")
        return cli_json(*arguments, *chosen, env=self.env(**lies) | (env or {}), prefix=prefix)
