"""How NVIDIA's driver spells a slice and a version. The other APIs pass both on."""

import re

_MIG_NAME = re.compile(r"\bMIG (\S+)")


def slice_profile(device_name: str) -> str | None:
    """A MIG slice's profile, such as 1g.10gb. None for a whole GPU."""
    found = _MIG_NAME.search(device_name)
    return found[1] if found else None


def version_text(number: int) -> str:
    """12080 is 12.8."""
    return f"{number // 1000}.{number % 1000 // 10}"
