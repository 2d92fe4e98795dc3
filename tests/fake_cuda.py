"""A fake CUDA driver and a fake NVML that start as the same real H100 as fake_opencl's.

    cuda = FakeCuda(tmp_path / "nvidia", devices=2).set("MULTIPROCESSOR_COUNT", 66, device=1)
    # Use cuda.library with --driver, or put cuda.folder on LD_LIBRARY_PATH to "install" it.

Each change is written at once. Without `device`, it is made to all devices.
"""

import json
import os
import tempfile
from functools import cache
from pathlib import Path

from elftools.elf.elffile import ELFFile

import runtimes
from fake_opencl import FakeOpenCL
from running import cli_json
from xcheck_cuda.catalog import CATALOG

HERE = Path(__file__).parent
H100 = json.loads((HERE / "fixtures/h100-cuda.json").read_text())
ALL = -1


class _Fake:
    def __init__(self, folder, soname, source, stubs=()):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.library = self.folder / soname
        self.library.write_bytes(_compiled(source, soname, stubs))
        self._table = {}

    def put(self, device=None, **values):
        """Sets keys of the table that the C source reads. None takes one away."""
        self._put(device, values)
        lines = (f"{key} {number} {value}\n" for (key, number), value in self._table.items())
        Path(f"{self.library}.table").write_text("".join(lines))
        return self

    def fault(self, key, fault, *, device=None):
        """The fault is "crash", "hang" or an error code."""
        self._table[f"fault_{key}", ALL if device is None else device] = fault
        return self.put()

    def _put(self, device, values):
        for key, value in values.items():
            if device is None:
                self._table = {place: old for place, old in self._table.items() if place[0] != key}
            value = value.encode() if isinstance(value, str) else value
            stored = "none" if value is None else value.hex() + "-" if isinstance(value, bytes) else int(value)
            self._table[key, ALL if device is None else device] = stored


class FakeCuda(_Fake):
    def __init__(self, folder, devices=1, *, pycuda=False):
        """With `pycuda`, the library has every function that pycuda links to."""
        super().__init__(folder, "libcuda.so.1", "cuda.c", _imports_of_pycuda() if pycuda else ())
        values = {f"attribute{key.partition(':')[0]}": value for key, value in H100["attrs"].items()}
        values |= {f"limit{key}": value for key, value in H100["limits"].items() if isinstance(value, int)}
        self._put(None, values | {"name": H100["name"], "memory": H100["total"], "version": H100["drv"]})
        for n in range(devices):
            self._put(n, {"uuid": _uuid(n), "pci": f"0000:{n:02x}:06.0", "attribute33": n})
        self.put(devices=devices)

    def set(self, attribute, value, *, device=None):
        """The attribute is a number, or a name without its prefix."""
        return self.put(device, **{attribute_key(attribute): value})


class FakeNvml(_Fake):
    def __init__(self, folder, devices=1):
        super().__init__(folder, "libnvidia-ml.so.1", "nvml.c")
        self._put(None, {"driver": "580.178.04", "name": H100["name"], "vbios": "96.00.DA.00.0C", "cores": 16896})
        self._put(None, {"total": 85520809984, "reserved": 503316480, "bus_width": 5120, "ecc": 1, "mig": 0})
        self._put(None, {"clock0": 1980, "clock1": 1980, "clock2": 2619, "major": 9, "minor": 0, "compute_mode": 0})
        self._put(None, {"pci_device": 590352606, "pci_subsystem": 381751518, "pcie_generation": 5, "pcie_width": 16})
        for n in range(devices):
            self.place(n, n)
        self.put(devices=devices)

    def place(self, index, gpu):
        """Lists GPU number `gpu` at `index`."""
        digits = _uuid(gpu).hex()
        uuid = "-".join((digits[:8], digits[8:12], digits[12:16], digits[16:20], digits[20:]))
        return self.put(index, uuid=f"GPU-{uuid}", pci=f"00000000:{gpu:02X}:06.0")


class FakeNvidia:
    """A machine's whole NVIDIA driver. With `env`, xcheck finds it as the installed one."""

    def __init__(self, folder, devices=1, *, pycuda=False):
        self.opencl = FakeOpenCL(folder, devices)
        self.cuda, self.nvml = FakeCuda(folder, devices, pycuda=pycuda), FakeNvml(folder, devices)
        self.env = {"LD_LIBRARY_PATH": str(folder), "OCL_ICD_VENDORS": str(folder), "OCL_ICD_FILENAMES": ""}
        self.env |= pycuda_env() if pycuda else {}
        self.backends = ["--backend=opencl", "--backend=cuda", "--backend=nvml"]

    def record(self, *arguments, **options):
        """Records all three backends at depth device."""
        done = self.run("record", "--depth=device", *self.backends, *arguments, **options)
        assert done.code == 0, done
        return self

    def run(self, *arguments, env=None, **options):
        return cli_json(*arguments, env=self.env | (env or {}), **options)


def attribute_key(attribute):
    return (
        f"attribute{attribute if isinstance(attribute, int) else CATALOG.find(f'CU_DEVICE_ATTRIBUTE_{attribute}').id}"
    )


def pycuda_env():
    return {"PYTHONPATH": os.pathsep.join(filter(None, (str(runtimes.pycuda()), os.environ.get("PYTHONPATH"))))}


def _uuid(number):
    return (int(H100["uuid"], 16) + number).to_bytes(16)


@cache
def _imports_of_pycuda():
    with next(runtimes.pycuda().glob("pycuda/_driver*.so")).open("rb") as file:
        symbols = ELFFile(file).get_section_by_name(".dynsym").iter_symbols()
        return tuple(one.name for one in symbols if one.name.startswith("cu") and one["st_shndx"] == "SHN_UNDEF")


@cache
def _compiled(source, soname, stubs):
    with tempfile.TemporaryDirectory() as folder:
        library, rest = Path(folder, soname), Path(folder, "rest.c")
        rest.write_text("".join(f"__attribute__((weak)) int {name}(void) {{ return 0; }}\n" for name in stubs))
        runtimes.compile_library(library, HERE / "drivers" / source, rest, f"-Wl,-soname,{soname}")
        return library.read_bytes()
