"""Writes backends/xcheck_offload/tables.json from liboffload's header.

    python scripts/generate_offload_tables.py /usr/lib/llvm-22/include/offload/OffloadAPI.h

Only names and types are kept for the queries: their ids move between releases, and each library tells its own.
"""

import json
import re
import sys
from pathlib import Path

TARGET = Path(__file__).parent.parent / "backends/xcheck_offload/tables.json"

# What offload/liboffload/API/*.td of llvm-project has gained since LLVM 22. A header's own entry wins.
LATER_QUERIES = {
    "OL_DEVICE_INFO_NUM_LANES": "uint32_t",
    "OL_DEVICE_INFO_SINGLE_FP_SUPPORT": "bool",
    "OL_DEVICE_INFO_DOUBLE_FP_SUPPORT": "bool",
    "OL_DEVICE_INFO_HALF_FP_SUPPORT": "bool",
    "OL_DEVICE_INFO_COOPERATIVE_LAUNCH_SUPPORT": "bool",
    "OL_DEVICE_INFO_DRIVER_ID": "uint32_t",
    "OL_CONTEXT_INFO_NUM_DEVICES": "size_t",
    "OL_CONTEXT_INFO_DEVICES": "ol_device_handle_t *",
    "OL_CONTEXT_INFO_PLATFORM": "ol_platform_handle_t",
    "OL_QUEUE_INFO_CONTEXT": "ol_context_handle_t",
    "OL_SYMBOL_INFO_NAME": "char[]",
}
LATER_ERRORS = {"OL_ERRC_INVALID_CONTEXT": "OL_ERRC_SYMBOL_KIND"}  # each with the one that it was put before

_ENUM = re.compile(r"^typedef enum (\w+) \{\n([^}]*)\}", re.MULTILINE)
_MEMBER = re.compile(r"^  (\w+) = (\d+),", re.MULTILINE)
_TYPED_MEMBER = re.compile(r"^  /// \[(.+?)\] .*\n(?:  ///.*\n)*  (\w+) = ", re.MULTILINE)


def tables(header: str) -> dict[str, object]:
    bodies = dict(_ENUM.findall(header))
    enums = {
        name: {member: int(number) for member, number in _MEMBER.findall(body) if not member.endswith("_LAST")}
        for name, body in bodies.items()
    }
    queries = {query: kind for body in bodies.values() for kind, query in _TYPED_MEMBER.findall(body)}
    queries |= {query: kind for query, kind in LATER_QUERIES.items() if query not in queries}
    errors = list(enums["ol_errc_t"])
    for error, successor in LATER_ERRORS.items():
        if error not in errors:
            errors.insert(errors.index(successor), error)
    return {
        "queries": queries,
        "enums": {name: members for name, members in enums.items() if name in queries.values()},
        "fp_flags": enums["ol_device_fp_capability_flag_t"],
        "errors": errors,
        "later_errors": list(LATER_ERRORS),
    }


if __name__ == "__main__":
    TARGET.write_text(json.dumps(tables(Path(sys.argv[1]).read_text()), indent=1) + "\n")
