"""Builds HTML in which every plain string is text."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from typing import TypeAlias

from xcheck.reports.style import QUOTED_COMMAND, printable


class Html(str):
    """Markup that is already safe."""

    __slots__ = ()


Content: TypeAlias = "str | Iterable[Content] | None"


def tag(name: str, /, *children: Content, **attributes: str | bool | None) -> Html:
    """`name` may carry classes, as in "span.badge.error". An attribute that is None or False is left out."""
    name, opening = _element(name)
    for key, value in attributes.items():
        if value is not None and value is not False:
            opening += f" {key.replace('_', '-')}" + ("" if value is True else f'="{quoted(value)}"')
    return Html(f"<{opening}>" if name in ("input", "meta") else f"<{opening}>{joined(children)}</{name}>")


@cache
def _element(selector: str) -> tuple[str, str]:
    name, *classes = selector.split(".")
    return name, f'{name} class="{quoted(" ".join(classes))}"' if classes else name


def joined(content: Content) -> str:
    if isinstance(content, str):
        return content if isinstance(content, Html) else escape(printable(content), quote=False)
    return "".join([one if type(one) is Html else joined(one) for one in content or () if one])


def quoted(text: str) -> str:
    return escape(printable(text))


def prose(text: str) -> Content:
    """With the commands that it quotes as code."""
    return [tag("code", part) if n % 2 else part for n, part in enumerate(re.split(QUOTED_COMMAND, text))]


def badge(kind: str, label: str | None = None) -> Html:
    """A word as well as a colour."""
    return tag(f"span.badge.{kind}", label or kind)


def bullets(lines: Iterable[Content], kind: str = "plain") -> Html | None:
    items = [tag("li", prose(line) if isinstance(line, str) else line) for line in lines]
    return tag(f"ul.{kind}", items) if items else None


def table(head: Sequence[Content], rows: Iterable[Html]) -> Html:
    heading = tag("thead", tag("tr", (tag("th", cell, scope="col") for cell in head)))
    return tag("div.scroll", tag("table", heading, tag("tbody", rows)))


def plain_table(rows: Sequence[Sequence[str]]) -> Html | None:
    """The first row is the head."""
    # These are most of a large page's cells, so they don't each go through `tag`.
    body = [Html(f"<tr><td>{'</td><td>'.join(map(joined, row))}</td></tr>") for row in rows[1:]]
    return table(rows[0], body) if body else None
