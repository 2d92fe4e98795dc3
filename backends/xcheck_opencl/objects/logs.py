"""Build logs that can be stored."""

import re

_LONGEST_LOG = 2000
_FILE = re.compile(r"(?<![\w/])/[^\s:'\"]*/(?=[^\s/])")
_TEMPORARY_NAME = re.compile(r"(?<![\w-])[\w-]{1,80}\.(?=(?:cl|bc|ll|o|so|i|spv|tmp)\b)")
_ADDRESS = re.compile(r"\b0x[0-9a-f]{8,16}\b")


def scrubbed(log: str) -> str:
    """A build log without the folders, temporary names and addresses that differ with each build."""
    log = _TEMPORARY_NAME.sub("source.", _FILE.sub("", log[: 10 * _LONGEST_LOG]))
    return _ADDRESS.sub("ADDRESS", log).strip()[:_LONGEST_LOG]
