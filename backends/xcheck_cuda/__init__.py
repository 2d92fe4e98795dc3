"""The CUDA driver API. Depth `device` needs only the driver's library; objects and trials need pycuda."""

from collections.abc import Sequence

from xcheck.plugin import Backend, Catalog, Difference, Rule, Session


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


backend = CudaBackend()
