"""The CUDA driver API. Depth `device` needs only the driver's library; objects and trials need pycuda."""

from collections.abc import Sequence

from xcheck.plugin import Backend, Catalog, Difference, Driver, Importer, Rule, Session

_DUMP_SIGNS = ("CUDA Device Query", "CUDA Driver Version", "CUDA Capability", "cudaGetDeviceCount", "Driver API error")


class CudaBackend(Backend):
    libraries = ("libcuda.so.1",)
    visibility = {"CUDA_VISIBLE_DEVICES": "", "NVIDIA_VISIBLE_DEVICES": ""}
    device_files = {"/dev/nvidia[0-9]*": "", "/dev/nvidiactl": "", "/dev/nvidia-uvm": ""}
    tuning = "CUDA_(DEVICE|MPS|MODULE|FORCE|DISABLE|MANAGED|CACHE|LAUNCH|AUTO)_"

    def catalog(self) -> Catalog:
        from xcheck_cuda.catalog import CATALOG

        return CATALOG

    def probe(self, session: Session) -> None:
        from xcheck_cuda.probe import probe

        probe(session)

    def rules(self) -> Sequence[Rule]:
        from xcheck_cuda.rules import RULES

        return RULES

    def differences(self) -> Sequence[Difference]:
        from xcheck_cuda.differences import DIFFERENCES

        return DIFFERENCES

    def importers(self) -> Sequence[Importer]:
        return [Importer("deviceQuery", lambda text: any(sign in text for sign in _DUMP_SIGNS), _read_dump)]


def _read_dump(text: str) -> list[Driver]:
    from xcheck_cuda.dumps import read

    return read(text)


backend = CudaBackend()
