"""Why NVML doesn't start, by the name of its error."""

EXPLANATIONS = {
    "NVML_ERROR_DRIVER_NOT_LOADED": "the nvidia kernel module isn't loaded. Read the kernel's log, and load it",
    "NVML_ERROR_LIB_RM_VERSION_MISMATCH": "this library and the loaded kernel module come from different "
    "driver releases. After an upgrade, reboot or reload the module",
    "NVML_ERROR_FUNCTION_NOT_FOUND": "it is not an NVML library",
}
