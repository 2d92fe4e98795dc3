"""Writes the Unified Runtime backend's table from a clone of oneapi-src/unified-runtime.

The specification's data, scripts/core/*.yml, gives each query's name and type. Its history gives what differs
between releases: when a query came, was renamed, changed its type, became optional, or went.
Ids move too, so they are left out: the probe learns them from the loader.
"""

import argparse
import json
import re
import subprocess
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml
from msgspec import Struct, field, structs

OUTPUT = Path(__file__).parent.parent / "backends/xcheck_ur/data/queries.jsonl"
SPEC = "scripts/core"
OLDEST = "v0.9.0"  # the history starts where this release left the main line
OBJECTS = ("adapter", "platform", "device", "context", "queue", "mem", "usm_alloc")
_INFO_ENUM = re.compile(rf"^name: *\"?\$x_({'|'.join(OBJECTS)})_info_t\"? *$", re.MULTILINE)
_TAGS = re.compile(r"\[((?:[^\[\]]|\[\d*\])+)\]((?:\[[a-z-]+\])*)")


class Declaration(NamedTuple):
    object: str
    id: int
    type: str
    optional: bool
    file: str

    @property
    def slot(self) -> tuple[str, int, str]:
        """What a rename leaves alone."""
        return self.object, self.id, self.type


class Query(Struct):
    """One line of the table. Dates are months, as YYYY.MM."""

    object: str
    name: str
    type: str
    added: str
    required_from: str | None  # None: optional
    withdrawn: bool
    file: str
    earlier_types: dict[str, str] = field(default_factory=dict)  # the month of a change -> the type until then
    aliases: list[str] = field(default_factory=list)


def git(clone: Path, *arguments: str) -> str:
    return subprocess.run(["git", "-C", clone, *arguments], check=True, capture_output=True, text=True).stdout


@cache
def info_enums(clone: Path, blob: str) -> list[dict[str, Any]]:
    documents = re.split(r"^---.*$", git(clone, "cat-file", "blob", blob), flags=re.MULTILINE)
    return [yaml.load(text, yaml.CSafeLoader) for text in documents if _INFO_ENUM.search(text)]


def declarations(clone: Path, commit: str) -> Iterator[tuple[str, Declaration]]:
    for entry in git(clone, "ls-tree", f"{commit}:{SPEC}").splitlines():
        _, _, blob, file = entry.split()
        for enum in info_enums(clone, blob) if file.endswith(".yml") else ():
            owner, number = enum["name"].removeprefix("$x_").removesuffix("_info_t"), -1
            for member in enum["etors"]:
                number = int(str(member["value"]), 0) if "value" in member else number + 1
                tags = _TAGS.match(member["desc"])
                if tags and "deprecated-value" not in tags[2]:
                    kind = tags[1].replace("$x_", "ur_").replace("void *", "void*")
                    name = f"UR_{owner.upper()}_INFO_{member['name']}"
                    yield name, Declaration(owner, number, kind, "optional-query" in tags[2], file)


def history(clone: Path, revision: str) -> Iterator[tuple[str, dict[str, Declaration]]]:
    start = git(clone, "merge-base", OLDEST, revision).strip()
    dated = ("log", "--first-parent", "--format=%H %cd", "--date=format:%Y.%m")
    log = git(clone, *dated, "-1", start) + git(clone, *dated, "--reverse", f"{start}..{revision}", "--", SPEC)
    for commit, month in map(str.split, log.splitlines()):
        yield month, dict(declarations(clone, commit))


def queries(clone: Path, revision: str) -> list[Query]:
    table: dict[str, Query] = {}
    before: dict[str, Declaration] = {}
    marks_from = None  # until the spec marked optional queries, an adapter could refuse any
    for month, now in history(clone, revision):
        marks_from = marks_from or (month if any(one.optional for one in now.values()) else None)
        gone = {one.slot: name for name, one in before.items() if name not in now}
        for name, one in now.items():
            if name not in table and (old_name := gone.get(one.slot)):
                table[name] = table.pop(old_name)
                table[name].name, table[name].aliases = name, [*table[name].aliases, old_name]
            query = table.setdefault(name, Query(one.object, name, one.type, month, None, False, one.file))
            if one.type != query.type:
                query.earlier_types.setdefault(month, query.type)
            query.type, query.file = one.type, one.file
            is_required = marks_from and not one.optional
            query.required_from = (query.required_from or month) if is_required else None
        before = now
    for query in table.values():
        query.withdrawn = query.name not in before
    order = {name: one.id for name, one in before.items()}
    return sorted(table.values(), key=lambda one: (OBJECTS.index(one.object), one.withdrawn, order.get(one.name, 0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="a clone with its history and tags")
    parser.add_argument("--revision", default="main")
    arguments = parser.parse_args()
    rows = map(structs.astuple, queries(arguments.clone, arguments.revision))
    OUTPUT.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


if __name__ == "__main__":
    main()
