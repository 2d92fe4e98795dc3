"""The facts that scripts/generate_offload_tables.py takes from liboffload's header."""

from pathlib import Path

from msgspec import Struct, json


class Tables(Struct, frozen=True):
    queries: dict[str, str]  # name -> declared type
    enums: dict[str, dict[str, int]]  # the types of answers, as LLVM 22 numbers them
    fp_flags: dict[str, int]
    errors: list[str]  # in the order of their codes, in the newest release
    later_errors: list[str]  # those that LLVM 22 lacks


TABLES = json.decode(Path(__file__).with_name("tables.json").read_bytes(), type=Tables)

# Each kind of object that answers queries -> its query function, and the parameter that takes the object.
SCOPES = {
    "platform": ("olGetPlatformInfo", "Platform"),
    "device": ("olGetDeviceInfo", "Device"),
    "context": ("olGetContextInfo", "Context"),
    "queue": ("olGetQueueInfo", "Queue"),
    "event": ("olGetEventInfo", "Event"),
    "mem": ("olGetMemInfo", "Ptr"),
    "symbol": ("olGetSymbolInfo", "Symbol"),
}
# The calls that make an object -> the call that releases it, and the parameter that takes it.
MAKERS = {
    "olCreateContext": ("olDestroyContext", "Context"),
    "olCreateQueue": ("olDestroyQueue", "Queue"),
    "olCreateEvent": ("olDestroyEvent", "Event"),
    "olMemAlloc": ("olMemFree", "Address"),
    "olMemAllocHost": ("olMemFree", "Address"),
    "olCreateProgram": ("olDestroyProgram", "Program"),
    "olGetSymbol": None,
}


def scope_of(query: str) -> str:
    return query.split("_")[1].lower()
