"""`explain`: what a rule, property or native query means."""

from collections.abc import Iterator

from msgspec import Struct

from xcheck import registry, vocabulary
from xcheck.catalog.schema import PROPERTIES, Property, Worse
from xcheck.catalog.table import Row, worse_of
from xcheck.errors import XcheckError, suggestion
from xcheck.rules.finding import Rule

_IF_IT_WORSENS = (
    "If a check reports it, see whether your programs rely on it. Then roll the driver back, "
    "or accept the change with `xcheck record --update`."
)


class Explanation(Struct, frozen=True):
    name: str
    kind: str  # "rule", "property", or what a catalog row is
    facts: dict[str, str]


def explain(name: str) -> list[Explanation]:
    """Everything of that name or alias. A family's name, such as "size", gives all its rules."""
    name = name.strip()
    known = {one.lower(): one for one in (*vocabulary.query_names(), *PROPERTIES)}
    name = known.get(name.lower(), name) if name not in known.values() else name
    found = [
        *(explain_rule(*pair) for pair in vocabulary.rules() if name in (pair[1].name, pair[1].name.split(".")[0])),
        *([_property(PROPERTIES[name])] if name in PROPERTIES else []),
        *(_query(backend, row) for backend, row in vocabulary.rows_named(name)),
    ]
    if not found:
        hint = suggestion(name, [*vocabulary.rule_names(), *known.values()])
        raise XcheckError(f"There is no rule, property or query {name!r}.{hint or ' Findings name all three.'}")
    return found


def explain_rule(backend: str | None, rule: Rule) -> Explanation:
    facts = {
        "Backend": backend,
        "Severity": rule.severity,
        "Meaning": rule.meaning,
        "Source": rule.source,
        "What to do": rule.remedy,
    }
    return _explanation(rule.name, "rule", facts)


def _property(entry: Property) -> Explanation:
    facts = {
        "Meaning": entry.meaning,
        "Unit": entry.unit if entry.unit != "hex" else None,
        "Compared as": entry.worse.value,
        "Tolerance": f"{entry.tolerance:g}%" if entry.tolerance else None,
        **dict(_origins(entry.name)),
        **dict(_legitimate_differences(entry.name)),
        "What to do": _advice(entry.worse),
    }
    return _explanation(entry.name, "property", facts)


def _query(backend: str, row: Row) -> Explanation:
    entry = PROPERTIES.get(row.property or "")
    required = [*([f"version {row.since}"] if row.since else []), *row.extensions]
    is_query = row.kind == "query"
    facts = {
        "Backend": f"{backend}, asked of the {row.scope.replace('_', ' ')}",
        "Meaning": row.meaning or (entry.meaning if entry else None),
        "Id": None if row.id is None else f"{row.id:#x} ({row.id})",
        "Type": row.type.name + (f", {row.type.size} bytes" if row.type.size else ""),
        "Also named": ", ".join(row.aliases),
        "Defined by": " or ".join(required),
        "Property": row.property,
        "Compared as": worse_of(row).value if is_query else None,
        "Changes with": ", ".join(row.follows),
        "Source": row.source,
        **dict(_legitimate_differences(row.property, backend)),
        "What to do": _advice(worse_of(row)) if is_query else None,
    }
    return _explanation(row.name, "call that makes an object" if row.kind == "make" else row.kind, facts)


def _origins(name: str) -> Iterator[tuple[str, str]]:
    for backend in registry.all_working():
        catalog = registry.catalog(backend)
        queries = [row.name for row in catalog.property_rows if row.property == name]
        queries += [" + ".join(derived.queries) for derived in catalog.derived if derived.property == name]
        yield f"In {backend}", " or ".join(queries)


def _legitimate_differences(name: str | None, backend: str | None = None) -> Iterator[tuple[str, str]]:
    reasons: dict[str, list[str]] = {}
    for owner in registry.all_working():
        for difference in registry.differences(owner):
            if name in difference.properties and backend in (None, owner, difference.other):
                reasons.setdefault(f"{owner} against {difference.other}", []).append(difference.reason)
    return ((pair, "May differ. " + " ".join(texts)) for pair, texts in reasons.items())


def _advice(worse: Worse) -> str | None:
    return None if worse in (Worse.IDENTITY, Worse.DRIFTS, Worse.VOLATILE, Worse.NEVER) else _IF_IT_WORSENS


def _explanation(name: str, kind: str, facts: dict[str, str | None]) -> Explanation:
    return Explanation(name, kind, {label: text for label, text in facts.items() if text})
