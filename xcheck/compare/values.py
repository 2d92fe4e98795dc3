"""How one answer differs from the baseline's, and whether that is the bad direction."""

import re
from collections.abc import Iterator, Mapping

from msgspec import Struct

from xcheck.catalog.schema import PROPERTIES, Property, Worse
from xcheck.catalog.table import Catalog, Row, Standing, scaled, unit_of
from xcheck.catalog.types import Enum, Words
from xcheck.compare import rules
from xcheck.machine import Subject
from xcheck.rules.finding import Fault, Rule
from xcheck.snapshot.model import Answer, Value
from xcheck.wording import human, human_pair

_NOT_COMPARED = (Worse.IDENTITY, Worse.DRIFTS, Worse.VOLATILE)
_REFUSED = ("unsupported", "failed")
_NUMBER = re.compile(r"\d{1,18}")
_API_VERSION = re.compile(r"\d{1,9}(\.\d{1,9})?")


class Change(Struct, frozen=True):
    rule: Rule
    fault: Fault
    member: str | None = None  # of a set of names, such as an extension
    came_or_went: bool = False  # the query itself, not just its value


def changes(
    old: Subject, new: Subject, key: str, before: Answer, after: Answer, tolerances: Mapping[str, float]
) -> Iterator[Change]:
    row = new.row(key)
    worse = new.catalog.worse(new, row)
    if row.kind == "trial":
        return  # trials are judged against their own claims
    if before.status == "answered" and after.status in _REFUSED:
        if row.kind == "query" or after.status == "unsupported":  # a failure to make an object has its own rule
            yield _query_lost(old, new, key, row, before, after)
    elif before.status in _REFUSED and after.status == "answered":
        now = "" if after.value is None else f": {human(scaled(row, after.value), unit_of(row))}"
        fault = Fault(key, f"{row.name} now answers{now}.", before.code, scaled(row, after.value))
        yield Change(rules.GAINED, fault, came_or_went=True)
    elif before.value is not None and after.status == "answered" and after.value is None:
        explained = _newly_garbled(old, new, row, before, after) or (
            before.size_set > after.size_set and not old.driver.is_dump
        )
        if not (explained or new.driver.is_dump or worse is Worse.VOLATILE):
            yield _query_lost(old, new, key, row, before, after)
    elif None not in (before.value, after.value) and before.value != after.value and worse not in _NOT_COMPARED:
        if after.expected is not None:
            return  # an object's echo is judged against what it was made with
        if _newly_garbled(old, new, row, before, after):
            return
        owed = old.standing(key) is not Standing.FOREIGN
        tolerance = tolerance_of(new.catalog, row, tolerances)
        for change in _Values(key, row, worse, before, after, tolerance).changes():
            yield change if owed or change.rule.severity == "info" else Change(rules.EXPECTED, change.fault)


def leading_properties(catalog: Catalog, row: Row) -> list[Property]:
    """The row's own property, then those of the queries that it follows."""
    rows = (row, *(catalog.rows[name] for name in row.follows if name in catalog.rows))
    return [PROPERTIES[one.property] for one in rows if one.property]


def tolerance_of(catalog: Catalog, row: Row, configured: Mapping[str, float]) -> float:
    leaders = leading_properties(catalog, row)
    names = (row.name, *(leader.name for leader in leaders))
    default = max((leader.tolerance for leader in leaders), default=0)
    return next((configured[name] for name in names if name in configured), default) / 100


def _newly_garbled(old: Subject, new: Subject, row: Row, before: Answer, after: Answer) -> bool:
    """Then the size fault is the cause, and has its own finding."""
    return _garbled(new, row, after) and not _garbled(old, row, before) and not old.driver.is_dump


def _garbled(subject: Subject, row: Row, answer: Answer) -> bool:
    declared = subject.catalog.declared_type(subject, row).size
    wrong_size = None not in (answer.size, declared) and answer.size != declared
    return wrong_size or answer.written is not None


def _query_lost(old: Subject, new: Subject, key: str, row: Row, before: Answer, after: Answer) -> Change:
    value = scaled(row, before.value)
    gave = "answered" if value is None else f"gave {human(value, unit_of(row))}"
    without_code = "gives no value" if after.status == "answered" else "is not supported"
    now = f"fails with {after.code}" if after.code else without_code
    rule = rules.EXPECTED if old.standing(key) is Standing.FOREIGN else rules.QUERY_LOST
    if new.catalog.withdrawn(new, key, row):
        rule, now = rules.EXPECTED, "is withdrawn from the API"
    return Change(rule, Fault(key, f"{row.name} {gave}, and now {now}.", value, after.code), came_or_went=True)


class _Values:
    """Two values of one query that are not equal as stored."""

    def __init__(self, key: str, row: Row, worse: Worse, before: Answer, after: Answer, tolerance: float) -> None:
        self.key, self.row, self.worse, self.tolerance = key, row, worse, tolerance
        self.old, self.new = (_plain(row.type.current(answer.value)) for answer in (before, after))
        self.precision = before.precision + after.precision
        for shown in (before.shown, after.shown):
            if shown is not None and isinstance(self.old, list) and isinstance(self.new, list):
                self.old, self.new = ([one for one in side if one in shown] for side in (self.old, self.new))

    def changes(self) -> Iterator[Change]:
        old, new = self.old, self.new
        if self._same(old, new):
            return
        if self.worse is Worse.MISSING and isinstance(old, list) and isinstance(new, list):
            by_member = isinstance(self.row.type, Words) or self.row.type.versioned
            yield from self._members() if by_member else self._flags()
        elif isinstance(old, dict) and isinstance(new, dict):
            yield from self._fields()
        else:
            rule, verb = self._judge(old, new)
            old, new = scaled(self.row, old), scaled(self.row, new)
            texts = human_pair(old, new, unit_of(self.row))
            yield self._change(rule, f"{verb} from {texts[0]} to {texts[1]}", old, new)

    def _change(self, rule: Rule, what: str, old: Value, new: Value, member: str | None = None) -> Change:
        return Change(rule, Fault(self.key, f"{self.row.name} {what}.", old, new), member)

    def _same(self, old: Value, new: Value) -> bool:
        if isinstance(old, int | float) and isinstance(new, int | float):
            # As floats, because jq rounds an integer above 2**53 when it saves a file.
            return float(old) == float(new) or abs(old - new) < self.precision
        if isinstance(old, list) and isinstance(new, list):
            return len(old) == len(new) and all(map(self._same, old, new))
        return bool(old == new)

    def _judge(self, old: Value, new: Value) -> tuple[Rule, str]:
        match self.worse:
            case Worse.LOWER | Worse.HIGHER:
                return self._judge_limit(old, new)
            case Worse.OLDER_API | Worse.OLDER_RELEASE:
                before, after = (_version(str(value), self.worse) for value in (old, new))
                if after and before > after:
                    return rules.SHRUNK if self.worse is Worse.OLDER_API else rules.DOWNGRADED, "went back"
                return rules.UPGRADED if after > before else rules.EXPECTED, "went"
            case Worse.RENAMED:
                return rules.RENAMED, "changed"
            case Worse.NEVER:
                return rules.EXPECTED, "changed"
        return rules.CHANGED, "changed"

    def _judge_limit(self, old: Value, new: Value) -> tuple[Rule, str]:
        if isinstance(old, list) and isinstance(new, list):
            verdicts = [self._judge_limit(*pair) for pair in zip(old, new, strict=False) if not self._same(*pair)]
            if len(old) != len(new):
                verdicts.append(self._judge_limit(len(old), len(new)))
            return min(verdicts, key=lambda verdict: verdict[0].severity != "error")
        if isinstance(self.row.type, Enum) and isinstance(old, str) and isinstance(new, str):
            old, new = self.row.type.number(old), self.row.type.number(new)
        if not (isinstance(old, int | float) and isinstance(new, int | float)):
            return rules.CHANGED, "changed"
        is_switch = isinstance(old, bool)
        verb = "changed" if is_switch else "grew" if new > old else "shrank"
        if abs(new - old) <= abs(old) * self.tolerance:
            return rules.EXPECTED, f"{verb}, within {self.tolerance * 100:g}%,"
        # A requirement of 0 belongs to a feature that the device didn't have.
        if (new > old) == (self.worse is Worse.LOWER) or (old == 0 and not is_switch):
            return rules.GAINED, verb
        return rules.LOST if is_switch else rules.SHRUNK, verb

    def _flags(self) -> Iterator[Change]:
        lost, gained = _only_in(self.old, self.new), _only_in(self.new, self.old)
        withdrawn = [member for member in lost if member in self.row.type.withdrawn]
        for rule, members, what in (
            (rules.LOST, _only_in(lost, withdrawn), "lost {}"),
            (rules.EXPECTED, withdrawn, "dropped {}, which the spec has withdrawn"),
            (rules.GAINED, gained, "gained {}"),
        ):
            if members:
                yield self._change(rule, what.format(human(members)), self.old, self.new)

    def _members(self) -> Iterator[Change]:
        old, new = (dict(map(self._name_and_version, side)) for side in (self.old, self.new))
        for name in old | new:
            if name not in new:
                rule = rules.EXPECTED if name in self.row.type.withdrawn else rules.LOST
                yield self._change(rule, f"lost {name}", name, None, name)
            elif name not in old:
                yield self._change(rules.GAINED, f"gained {name}", None, name, name)
            elif old[name] != new[name]:
                older = _version(new[name], Worse.OLDER_RELEASE) < _version(old[name], Worse.OLDER_RELEASE)
                what = f"has {name} at {new[name]}; it was at {old[name]}"
                rule = rules.DOWNGRADED if older else rules.UPGRADED
                yield self._change(rule, what, f"{name} {old[name]}", f"{name} {new[name]}", name)

    def _name_and_version(self, member: str) -> tuple[str, str]:
        name, space, version = member.rpartition(" ")
        return (name, version) if space and self.row.type.versioned else (member, "")

    def _fields(self) -> Iterator[Change]:
        from deepdiff import DeepDiff  # slow to import, and only records with fields need it

        levels = DeepDiff(self.old, self.new, view="tree", threshold_to_diff_deeper=0)
        for kind, found in levels.items():
            for level in found:
                where = ".".join(map(str, level.path(output_format="list")))
                if kind.endswith("_removed"):
                    yield self._change(rules.LOST, f"lost {where}: {human(level.t1)}", level.t1, None)
                elif kind.endswith("_added"):
                    yield self._change(rules.GAINED, f"gained {where}: {human(level.t2)}", None, level.t2)
                elif not self._same(level.t1, level.t2):
                    rule, verb = self._judge(level.t1, level.t2)
                    texts = human_pair(level.t1, level.t2)
                    yield self._change(rule, f"{where} {verb} from {texts[0]} to {texts[1]}", level.t1, level.t2)


def _plain(value: Value) -> Value:
    # Tools and editors trim the spaces that drivers leave around a string.
    return " ".join(value.split()) if isinstance(value, str) else value


def _only_in(members: list[Value], others: list[Value]) -> list[Value]:
    known = set(map(repr, others))
    return [member for member in members if repr(member) not in known]


def _version(text: str, worse: Worse) -> tuple[int, ...]:
    """An API's major and minor, or all the numbers of a release."""
    if worse is Worse.OLDER_API:
        text = found.group() if (found := _API_VERSION.search(text)) else ""
    return tuple(map(int, _NUMBER.findall(text)))
