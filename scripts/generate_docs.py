"""Writes the pages of docs/ that come from the code. With --check, only says whether they are current."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from xcheck import registry, vocabulary
from xcheck.catalog.schema import PROPERTIES
from xcheck.catalog.table import Catalog
from xcheck.rules.finding import Rule
from xcheck.snapshot.codec import json_schema

DOCS = Path(__file__).parent.parent / "docs"
NOTICE = "<!-- Written by scripts/generate_docs.py -->"
FAMILIES = {
    "driver": "A driver that won't start, crashes or hangs.",
    "size": "The size that a driver reports, and the bytes that it writes. For a query that neither the device's "
    "version nor its extensions define, these are only info.",
    "protocol": "Calls that a driver must refuse. Only what the API's spec defines is tried.",
    "spec": "Minimums, allowed values, formats and required queries.",
    "consistency": "One device's answers against each other, and their plausibility.",
    "cross": "Backend against backend, for one device.",
    "baseline": "This run against the baseline.",
    "trial": "What the driver claims against what it does, at depth `trials`.",
}


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "".join("| " + " | ".join(cell.replace("|", r"\|") for cell in line) + " |\n" for line in lines)


def rule_row(backend: str | None, rule: Rule) -> list[str]:
    source = f" Source: {rule.source.rstrip('.')}." if rule.source else ""
    return [f"`{rule.name}`", backend or "all", rule.severity, rule.meaning + source, rule.remedy]


def rules_page() -> Iterator[str]:
    yield "# Rules\n\n`xcheck explain NAME` prints the same for one rule or family. A finding can be milder than its"
    yield "rule, where its message says why.\n"
    for family, meaning in FAMILIES.items():
        rows = sorted(rule_row(*pair) for pair in vocabulary.rules() if pair[1].name.startswith(f"{family}."))
        yield f"## {family}\n\n{meaning}\n\n" + table(["Rule", "Backend", "Severity", "Meaning", "What to do"], rows)


def sources(name: str) -> str:
    def gives(catalog: Catalog) -> bool:
        return name in [row.property for row in catalog.property_rows] + [one.property for one in catalog.derived]

    return ", ".join(backend for backend in registry.all_working() if gives(registry.catalog(backend)))


def properties_page() -> Iterator[str]:
    yield "# Properties\n\nEvery backend puts its answers under these names. A query without one is still recorded,"
    yield "size-checked and compared. `xcheck explain NAME` gives a property's native queries.\n"
    rows = ([f"`{name}`", one.meaning, one.worse.value, sources(name)] for name, one in PROPERTIES.items())
    yield table(["Property", "Meaning", "Compared as", "Backends"], rows)
    yield "## Where backends legitimately differ\n\n`cross` reports none of these, and `show` prints the reason.\n"
    yield table(
        ["Backends", "Properties", "Reason"],
        (
            [f"{backend}, {one.other}", ", ".join(f"`{name}`" for name in one.properties), one.reason]
            for backend in registry.all_working()
            for one in registry.differences(backend)
        ),
    )


def main() -> None:
    pages = {
        "rules.md": "\n".join([NOTICE, *rules_page()]),
        "properties.md": "\n".join([NOTICE, *properties_page()]),
        "snapshot.schema.json": json.dumps(json_schema(), indent=1) + "\n",
    }
    stale = [name for name, text in pages.items() if not (DOCS / name).exists() or (DOCS / name).read_text() != text]
    if stale and "--check" in sys.argv:
        sys.exit(f"Out of date: {', '.join(stale)}. Run `nox -s docs`.")
    for name in stale:
        (DOCS / name).write_text(pages[name])


if __name__ == "__main__":
    main()
