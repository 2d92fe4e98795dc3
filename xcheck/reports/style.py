"""How a report for people is laid out, and how foreign text is made safe in it."""

import re

from msgspec import Struct

# Controls, line and paragraph separators, marks that reorder text, surrogates, and what XML forbids.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# As xcheck's own messages quote one. It holds nothing that any format treats specially inside code.
QUOTED_COMMAND = r"(?<![^\s(])`((?:xcheck|pip) [\w .=-]{0,80}\w)`(?![^\s.,:)])"
_COLORS = {"red": "1;31", "yellow": "1;33", "green": "1;32", "blue": "34", "bold": "1", "dim": "2"}
VERDICT_COLORS = {"pass": "green", "fail": "red", "incomplete": "yellow"}


class Style(Struct, frozen=True):
    verbose: bool = False
    color: bool = False
    width: int = 0  # 0: lines aren't wrapped, so that grep finds whole findings

    def paint(self, text: str, color: str) -> str:
        return f"\x1b[{_COLORS[color]}m{text}\x1b[0m" if self.color else text

    def hanging(self, lead: str, text: str, color: str | None = None) -> str:
        """Foreign text after a lead, wrapped under itself."""
        text = printable(text)
        if self.width and len(lead) + len(text) > self.width:
            from textwrap import wrap

            lines = wrap(text, max(self.width - len(lead), 40), break_long_words=False, break_on_hyphens=False)
            text = ("\n" + " " * len(lead)).join(lines)
        return (self.paint(lead, color) if color else lead) + text


def printable(text: str) -> str:
    """Text from a driver, file or user as one line that can't steer a terminal or break a document."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(lambda found: found.group().encode("unicode_escape").decode(), text)
