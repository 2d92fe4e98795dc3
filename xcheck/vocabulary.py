"""Every rule, property and query that this installation knows by name."""

from xcheck import registry
from xcheck.catalog.schema import PROPERTIES
from xcheck.catalog.table import Row
from xcheck.compare.rules import RULES as BASELINE_RULES
from xcheck.errors import XcheckError, suggestion
from xcheck.rules.finding import Rule
from xcheck.rules.lint import COMMON_RULES


def rules() -> list[tuple[str | None, Rule]]:
    """Each rule with the backend that owns it, or None if it holds for all."""
    common: list[tuple[str | None, Rule]] = [(None, rule) for rule in (*COMMON_RULES, *BASELINE_RULES)]
    return common + [(name, rule) for name in registry.all_working() for rule in registry.rules(name)]


def rule_of(backend: str | None, name: str) -> Rule | None:
    """The rule behind a finding."""
    candidates = (*COMMON_RULES, *BASELINE_RULES, *registry.rules(backend or ""))
    return next((rule for rule in candidates if rule.name == name), None)


def rule_names() -> list[str]:
    return sorted({rule.name for _, rule in rules()})


def rows_named(name: str) -> list[tuple[str, Row]]:
    """The queries with this name or alias, each with its backend."""
    return [(backend, row) for backend in registry.all_working() if (row := registry.catalog(backend).find(name))]


def query_names() -> list[str]:
    return [name for backend in registry.all_working() for name in registry.catalog(backend).names()]


def property_or_query(name: str) -> str:
    """The name as findings spell it."""
    if name in PROPERTIES:
        return name
    if rows := rows_named(name):
        return rows[0][1].name
    raise XcheckError(f"there is no property or query {name!r}.{suggestion(name, [*PROPERTIES, *query_names()])}")
