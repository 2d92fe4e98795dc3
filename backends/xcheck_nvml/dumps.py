"""Reads the output of `nvidia-smi -q -x`."""

import re
from collections.abc import Callable
from typing import TypeAlias
from xml.parsers import expat

from xcheck.plugin import Answer, Device, Driver, Failure, Platform, Record, XcheckError, require_few, store
from xcheck_nvml.catalog import CATALOG, COMPUTE_MODE, DRIVER, MIG_LAYOUT, MIG_MODE, NAME, RESERVED, TOTAL
from xcheck_nvml.failures import EXPLANATIONS

_Texts: TypeAlias = dict[str, str]
"""An element's path -> its text."""

_TOOL = "nvidia-smi"
_DEEPEST = 16  # twice what it writes
_OPENING, _CLOSING = "<nvidia_smi_log>", "</nvidia_smi_log>"
_FAILURE = re.compile(
    r"Failed to initialize NVML: ([^\n]{1,200})|NVIDIA-SMI has failed because it couldn't communicate"
    r"|(Unable to determine the device handle for [^\n]{1,200})|(No devices were found)"
)
_CODES = {
    "n/a": "NVML_ERROR_NOT_SUPPORTED",
    "not supported": "NVML_ERROR_NOT_SUPPORTED",
    "function not found": "NVML_ERROR_FUNCTION_NOT_FOUND",
    "unknown error": "NVML_ERROR_UNKNOWN",
    "gpu is lost": "NVML_ERROR_GPU_IS_LOST",
    "gpu requires reset": "NVML_ERROR_RESET_REQUIRED",
    "insufficient permissions": "NVML_ERROR_NO_PERMISSION",
    "driver not loaded": "NVML_ERROR_DRIVER_NOT_LOADED",
    "driver/library version mismatch": "NVML_ERROR_LIB_RM_VERSION_MISMATCH",
    "gpu access blocked by the operating system": "NVML_ERROR_OPERATING_SYSTEM",
}
_UNSUPPORTED = ("NVML_ERROR_NOT_SUPPORTED", "NVML_ERROR_FUNCTION_NOT_FOUND")
_MIB = 1 << 20


def _text(text: str) -> Answer | None:
    return Answer(value=text) if text and "deprecated" not in text.lower() else None


def _amount(unit: str, scale: int = 1, precision: int = 0) -> Callable[[str], Answer | None]:
    def answer(text: str) -> Answer | None:
        found = re.fullmatch(rf"(\d{{1,12}}(?:\.\d{{1,3}})?) ?{unit}", text)
        return Answer(value=round(float(found[1]) * scale), precision=precision) if found else None

    return answer


def _ids(text: str) -> Answer | None:
    return Answer(value=int(text, 16)) if re.fullmatch(r"(0x)?[0-9A-Fa-f]{1,8}", text) else None


def _switch(text: str) -> Answer | None:
    return Answer(value=text == "Enabled") if text in ("Enabled", "Disabled") else None


def _compute_mode(text: str) -> Answer | None:
    name = f"NVML_COMPUTEMODE_{text.upper().replace(' ', '_')}"
    return Answer(value=name) if name in COMPUTE_MODE.names.values() else None


_BYTES = _amount("Mi?B", _MIB, _MIB)
_POWER = "nvmlDeviceGetPowerManagementDefaultLimit", _amount("W", 1000, 10)
_ELEMENTS: dict[str, tuple[str, Callable[[str], Answer | None]]] = {
    "driver_version": (DRIVER, _text),
    "product_name": (NAME, _text),
    "uuid": ("nvmlDeviceGetUUID", _text),
    "vbios_version": ("nvmlDeviceGetVbiosVersion", _text),
    "pci/pci_bus_id": ("nvmlDeviceGetPciInfo(busId)", _text),
    "pci/pci_device_id": ("nvmlDeviceGetPciInfo(pciDeviceId)", _ids),
    "pci/pci_sub_system_id": ("nvmlDeviceGetPciInfo(pciSubSystemId)", _ids),
    "pci/pci_gpu_link_info/pcie_gen/max_link_gen": ("nvmlDeviceGetMaxPcieLinkGeneration", _amount("")),
    "pci/pci_gpu_link_info/link_widths/max_link_width": ("nvmlDeviceGetMaxPcieLinkWidth", _amount("x")),
    "compute_mode": ("nvmlDeviceGetComputeMode", _compute_mode),
    "ecc_mode/current_ecc": ("nvmlDeviceGetEccMode(current)", _switch),
    "ecc_mode/pending_ecc": ("nvmlDeviceGetEccMode(pending)", _switch),
    "mig_mode/current_mig": (MIG_MODE, _switch),
    "mig_mode/pending_mig": ("nvmlDeviceGetMigMode(pending)", _switch),
    "fb_memory_usage/total": (TOTAL, _BYTES),
    "memory_usage/total": (TOTAL, _BYTES),
    "fb_memory_usage/reserved": (RESERVED, _BYTES),
    "bar1_memory_usage/total": ("nvmlDeviceGetBAR1MemoryInfo(total)", _BYTES),
    "power_readings/default_power_limit": _POWER,
    "gpu_power_readings/default_power_limit": _POWER,
    **{
        f"max_clocks/{clock.lower()}_clock": (f"nvmlDeviceGetMaxClockInfo({clock})", _amount("MHz"))
        for clock in ("SM", "MEM", "GRAPHICS", "VIDEO")
    },
}


class _Log:
    """The texts of the elements that were closed, so that a cut leaves no half value."""

    def __init__(self, xml: str) -> None:
        self.system: _Texts = {}
        self.gpus: list[_Texts] = []
        self.closed = False
        self._path: list[str] = []
        self._text = ""
        parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler = self._characters
        try:
            # nvidia-smi doesn't escape the names of processes, and web pages drop its declaration.
            parser.Parse(re.sub(r"&(?!(?:amp|lt|gt|quot|apos);)", "&amp;", xml), False)
        except expat.ExpatError as error:
            if xml.endswith(_CLOSING):
                raise XcheckError(f"nvidia-smi's XML is damaged ({error}). Save it again") from error

    def _start(self, name: str, _: object) -> None:
        self._path.append(name[:100])
        self._text = ""
        if len(self._path) > _DEEPEST:
            raise XcheckError("its XML is nested far too deeply to be nvidia-smi's. Is it the right file?")
        if self._path[1:] == ["gpu"]:
            self.gpus.append({})

    def _characters(self, text: str) -> None:
        self._text = (self._text + text).lstrip()[:1000]

    def _end(self, _: str) -> None:
        _root, *path = self._path
        texts, path = (self.gpus[-1], path[1:]) if path[:1] == ["gpu"] else (self.system, path)
        texts["/".join(path)] = " ".join(self._text.split())
        self._path.pop()
        self._text, self.closed = "", not self._path


def read(text: str) -> list[Driver]:
    if _OPENING in text and "<!ENTITY" in text:
        raise XcheckError("its XML declares entities, which nvidia-smi never does. Is it the right file?")
    require_few(text.count("<"), "tags")
    outside, *logs = text.split(_OPENING)
    drivers = []
    for log in logs:
        inside, closing, after = log.partition(_CLOSING)
        drivers.append(_driver(_Log(_OPENING + inside + closing)))
        outside += after
    if (failure := _FAILURE.search(outside)) and not (failure[2] and drivers):
        drivers.append(_failed(failure))
    for number, driver in enumerate(drivers, 1):
        driver.run = number
    return drivers


def _driver(log: _Log) -> Driver:
    platform = Platform(devices=[Device() for texts in log.gpus if texts])
    _fill(platform, log.system, "platform")
    for device, texts in zip(platform.devices, filter(None, log.gpus), strict=True):
        _fill(device, texts, "device")
        _add_layout(device, texts)
    driver = Driver(backend="nvml", origin=_TOOL, platforms=[platform])
    attached = log.system.get("attached_gpus", "")
    if not log.closed:
        driver.cut_short = "its XML is not closed"
    elif not re.fullmatch(r"\d{1,9}", attached):
        driver.excerpt = "its count of GPUs is missing"
    elif len(platform.devices) < int(attached):  # as with --id
        driver.excerpt = f"it has {len(platform.devices)} of its {attached} GPUs"
    return driver


def _fill(record: Record, texts: _Texts, scope: str) -> None:
    for path, (query, convert) in _ELEMENTS.items():
        row = CATALOG.rows[query]
        if row.scope != scope or path not in texts:
            continue
        code = _CODES.get(texts[path].strip("[]").lower())
        refusal = Answer("unsupported" if code in _UNSUPPORTED else "failed", code=code) if code else None
        if code != "NVML_ERROR_NO_PERMISSION" and (answer := refusal or convert(texts[path])):
            store(record, row, answer)


def _add_layout(device: Device, texts: _Texts) -> None:
    """Only where there are no slices: it doesn't name their profiles."""
    mode = device.answers.get(MIG_MODE, Answer()).value
    if mode is False or (mode and texts.get("mig_devices") == "None"):
        store(device, CATALOG.rows[MIG_LAYOUT], Answer(value=["no slices"] if mode else []))


def _failed(found: re.Match[str]) -> Driver:
    if found[3]:
        return Driver(backend="nvml", origin=_TOOL, platforms=[Platform()])
    words = (found[1] or found[2] or "Driver Not Loaded").strip()
    code = _CODES.get(words.rpartition(": ")[2].lower())
    why = EXPLANATIONS.get(code or "")
    failure = Failure(
        "failed",
        code,
        f'nvidia-smi says "{words}"{f": {why}" if why else ""}',
        denied=code == "NVML_ERROR_NO_PERMISSION",
        needs_other_kernel_module=code == "NVML_ERROR_LIB_RM_VERSION_MISMATCH",
    )
    return Driver(backend="nvml", origin=_TOOL, start_failure=failure)
