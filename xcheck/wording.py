"""Values and counts as people read them."""

import json
from collections import Counter
from collections.abc import Iterable

from xcheck.snapshot.model import Value

_BYTE_UNITS = ("KiB", "MiB", "GiB", "TiB", "PiB", "EiB")


def human(value: Value, unit: str | None = "") -> str:
    match value:
        case None:
            return "nothing"
        case bool():
            return "yes" if value else "no"
        case int() if unit == "hex":
            return hex(value)
        case int() | float() if unit == "bytes" and 1024 <= value < 1024**7:
            power = (int(value).bit_length() - 1) // 10
            return f"{value / 1024**power:.4g} {_BYTE_UNITS[power - 1]}"
        case int() | float():
            return f"{value} {unit}" if unit else str(value)
        case list():
            return ", ".join(human(member, unit) for member in value) or "none"
        case dict():
            return json.dumps(value, ensure_ascii=False)
    return str(value) or '""'


def human_pair(first: Value, second: Value, unit: str | None = "") -> tuple[str, str]:
    """Two values that differ, with as many digits as it takes to see that."""
    texts = human(first, unit), human(second, unit)
    return texts if texts[0] != texts[1] else (f"{first!r} {unit}".strip(), f"{second!r} {unit}".strip())


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listing(items: Iterable[str], most: int = 8) -> str:
    """'a, b and 3 more'."""
    names = list(items)
    return ", ".join(names) if len(names) <= most + 1 else f"{', '.join(names[:most])} and {len(names) - most} more"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 3]}..."


def install_extra(extra: str) -> str:
    """How to get an extra. The distribution isn't published, so it installs by path."""
    return f"run `pip install '.[{extra}]'` in xcheck's checkout"


def tally(names: Iterable[str]) -> str:
    """'2 x a, b'."""
    return listing(name if times == 1 else f"{times} x {name}" for name, times in Counter(names).items())
