"""The header's names and numbers, from the table that scripts/generate_cuda_table.py writes."""

from pathlib import Path

from msgspec import json

from xcheck.plugin import Api

SPELLINGS = json.decode(Path(__file__).with_name("enums.json").read_bytes(), type=dict[str, dict[int, list[str]]])
"""Enum -> number -> its names, the current one first."""


def names(enum: str) -> dict[int, str]:
    return {number: spellings[0] for number, spellings in SPELLINGS[enum].items()}


RESULTS = names("CUresult")
INVALID_VALUE, UNSUPPORTED_LIMIT, NOT_SUPPORTED = 1, 215, 801


def result_name(code: int) -> str:
    return RESULTS.get(code) or f"CUDA error {code}"


API = Api(result_name, unsupported=(INVALID_VALUE, UNSUPPORTED_LIMIT, NOT_SUPPORTED))
