"""NVML, the kernel driver's own view of each GPU, through NVIDIA's Python package."""

from collections.abc import Sequence

from xcheck.plugin import Backend, Catalog, Difference, Driver, Importer, Session

_DUMP_SIGNS = ("<nvidia_smi_log>", "initialize NVML", "NVIDIA-SMI has failed", "device handle for", "No devices were")


class NvmlBackend(Backend):
    libraries = ("libnvidia-ml.so.1",)
    visibility = {"NVIDIA_VISIBLE_DEVICES": ""}
    device_files = {"/dev/nvidia[0-9]*": "", "/dev/nvidiactl": ""}
    ignores_visibility = True

    def catalog(self) -> Catalog:
        from xcheck_nvml.catalog import CATALOG

        return CATALOG

    def probe(self, session: Session) -> None:
        from xcheck_nvml.probe import probe

        probe(session)

    def differences(self) -> Sequence[Difference]:
        from xcheck_nvml.differences import DIFFERENCES

        return DIFFERENCES

    def importers(self) -> Sequence[Importer]:
        return [Importer("nvidia-smi -q -x", lambda text: any(sign in text for sign in _DUMP_SIGNS), _read_dump)]


def _read_dump(text: str) -> list[Driver]:
    from xcheck_nvml.dumps import read

    return read(text)


backend = NvmlBackend()
