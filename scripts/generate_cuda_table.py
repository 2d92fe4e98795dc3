"""Writes the CUDA backend's table of names and numbers from a toolkit's cuda.h.

    python scripts/generate_cuda_table.py PATH/TO/cuda.h

The header is proprietary, so nothing but the names and numbers is taken.
"""

import json
import re
import sys
from pathlib import Path

TABLE = Path(__file__).parent.parent / "backends/xcheck_cuda/enums.json"
ENUMS = (
    "CUdevice_attribute",
    "CUresult",
    "CUcomputemode",
    "CUflushGPUDirectRDMAWritesOptions",
    "CUGPUDirectRDMAWritesOrdering",
    "CUmemAllocationHandleType",
    "CUdeviceNumaConfig",
    "CUmemDecompressAlgorithm",
    "CUlimit",
    "CUfunction_attribute",
    "CUpointer_attribute",
    "CUmemorytype",
)
_MEMBER = re.compile(r"^[\s,]*(CU\w+)\s*(?:=\s*(1\s*<<\s*\d+|0x[0-9a-fA-F]+|\d+))?(.*)$", re.MULTILINE)


def members(header: str, enum: str) -> dict[int, list[str]]:
    """Each number's names, the one that isn't deprecated first."""
    end = re.search(rf"}}\s*{enum}\s*;", header)
    if end is None:
        sys.exit(f"The header has no {enum}.")
    body = header[header.rindex("typedef enum", 0, end.start()) : end.start()]
    found, number = [], -1
    for name, value, comment in _MEMBER.findall(body):
        base, shift, bits = value.partition("<<")
        if shift:
            number = 1 << int(bits)
        elif base:
            number = int(base, 0)
        else:
            number += 1
        if not name.endswith("_MAX"):
            found.append((number, "deprecated" in comment.lower(), name))
    names: dict[int, list[str]] = {}
    for number, _, name in sorted(found):
        names.setdefault(number, []).append(name)
    return names


def main(header_path: str) -> None:
    header = Path(header_path).read_text()
    blocks = []
    for enum in ENUMS:
        lines = (f'  "{number}": {json.dumps(names)}' for number, names in members(header, enum).items())
        blocks.append(f' "{enum}": {{\n' + ",\n".join(lines) + "\n }")
    TABLE.write_text("{\n" + ",\n".join(blocks) + "\n}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
