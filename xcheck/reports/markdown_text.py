"""Makes foreign text stay text in GitHub's and GitLab's Markdown."""

import re
from collections.abc import Iterable, Sequence

from xcheck.reports.style import QUOTED_COMMAND, printable

_MOST_CHARACTERS = 4000
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;"}
_SPECIAL = re.compile(
    f"(?P<command>(?-x:{QUOTED_COMMAND}))"
    r"""
    # A forge turns mentions, addresses, references and emoji into links after it has rendered the text,
    # so no backslash stops it. It leaves code alone.
    | (?P<reference> (?: @[\w.+-]* | [\#!%~$&]\d+ | :[a-z0-9_+-]{0,30}[a-z][a-z0-9_+-]{0,30}: )+ )
    | [\\`*\[\]<>&|~$\#!{}]
    | (?<![^\W_])_ | _(?![^\W_])  # inside a word it means nothing
    | :(?=//) | (?<=www)\.
    """,
    re.VERBOSE | re.IGNORECASE,
)
# What would begin a list or a rule, or one of GitLab's quick actions.
_OPENER = re.compile(r"^(\d*)((?<=\d)[.)](?=\s|$)|^[-+=/])")
_BACKTICKS = re.compile("`+")


def text(foreign: str) -> str:
    """For a heading, a table's cell or the rest of a line."""
    return _SPECIAL.sub(_escaped, printable(_cut(foreign)).strip())


def paragraph(foreign: str) -> str:
    """For where a block could begin."""
    return _OPENER.sub(r"\1\\\2", text(foreign))


def table(rows: Iterable[Sequence[str]]) -> Iterable[str]:
    """The lines of a table, whose first row is its head."""
    for n, row in enumerate(rows):
        line = f"| {' | '.join(map(text, row))} |"
        yield f"{line}\n{'|---' * len(row)}|" if n == 0 else line


def fenced(lines: Sequence[str], indent: str) -> str:
    body = [printable(_cut(line)) for line in lines]
    fence = "`" * max([3, *(len(run) + 1 for line in body for run in _BACKTICKS.findall(line))])
    return "\n".join(indent + line for line in (f"{fence}text", *body, fence))


def _cut(foreign: str) -> str:
    left_out = len(foreign) - _MOST_CHARACTERS
    return f"{foreign[:_MOST_CHARACTERS]}... ({left_out:,} more characters)" if left_out > 0 else foreign


def _escaped(found: re.Match[str]) -> str:
    if found["command"]:
        return found["command"]
    if found["reference"]:
        return f"`{found['reference']}`"
    return _ENTITIES.get(found[0]) or f"\\{found[0]}"
