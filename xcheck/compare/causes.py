"""Folds changes that have one cause into one finding."""

from collections.abc import Iterator, Sequence

from msgspec import Struct, field
from msgspec.structs import replace

from xcheck.catalog.schema import Worse
from xcheck.catalog.table import worse_of
from xcheck.compare.rules import SHRUNK
from xcheck.compare.values import Change
from xcheck.machine import Subject
from xcheck.rules.finding import Finding, at_least

_ROUNDING = 4  # drivers round a limit that follows another down to a power of two, some of them twice


class Cause(Struct, eq=False):
    """A change, and the changes that only follow from it."""

    subject: Subject
    key: str
    change: Change
    effects: list["Cause"] = field(default_factory=list)

    def finding(self) -> Finding:
        related = tuple(effect.change.fault.message for effect in self.all_effects())
        return replace(self.change.rule.on(self.subject, self.change.fault), related=related)

    def all_effects(self) -> Iterator["Cause"]:
        for effect in self.effects:
            yield effect
            yield from effect.all_effects()


def fold(changes: Sequence[Cause], elsewhere: Sequence[Cause] = ()) -> list[Cause]:
    """The changes that no other one explains. Changes `elsewhere` may explain them too."""
    by_name: dict[str, list[Cause]] = {}
    for cause in sorted((*elsewhere, *changes), key=lambda one: bool(one.subject.row(one.key).follows)):
        by_name.setdefault(cause.change.member or cause.key, []).append(cause)

    explained: dict[Cause, Cause] = {}
    for effect in changes:
        candidates = (cause for name in _possible_causes(effect) for cause in by_name.get(name, ()))
        for cause in candidates:
            if _can_explain(cause, effect) and _root(cause, explained) is not effect:
                explained[effect] = cause
                cause.effects.append(effect)
                break
    return [change for change in changes if change not in explained]


def _can_explain(cause: Cause, effect: Cause) -> bool:
    """A loss is never hidden under something milder, nor under a limit that fell far less."""
    if not at_least(cause.change.rule.severity, effect.change.rule.severity):
        return False
    ours, theirs = _share_left(cause.change), _share_left(effect.change)
    return ours is None or theirs is None or theirs >= ours / _ROUNDING


def _share_left(change: Change) -> float | None:
    """Of a limit that shrank; of several, the least."""
    old, new = (value if isinstance(value, list) else [value] for value in (change.fault.expected, change.fault.actual))
    if change.rule is not SHRUNK or not all(isinstance(value, int | float) for value in old + new):
        return None
    return min((after / before for before, after in zip(old, new, strict=False) if before), default=None)


def _possible_causes(effect: Cause) -> tuple[str, ...]:
    subject, member = effect.subject, effect.change.member
    row = subject.row(effect.key)
    causes = subject.catalog.causes(subject, effect.key, row)
    if effect.change.came_or_went:
        return causes + subject.catalog.enablers(subject, row)
    if member is None:
        return causes
    repeated_elsewhere = (member,) if row.follows and worse_of(row) is Worse.MISSING else ()
    return (*repeated_elsewhere, *subject.catalog.member_causes.get(member, ()), *causes)


def _root(cause: Cause, explained: dict[Cause, Cause]) -> Cause:
    while cause in explained:
        cause = explained[cause]
    return cause
