"""Decides for each finding whether the baseline had it too."""

from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from functools import cache

from msgspec.structs import replace

from xcheck.compare.comparison import Comparison
from xcheck.machine import Machine, Subject
from xcheck.rules.cross import MISMATCH
from xcheck.rules.driver import NEVER_KNOWN
from xcheck.rules.finding import Finding, at_least, driver_id
from xcheck.rules.lint import lint
from xcheck.snapshot.model import (
    DEPTHS,
    TRIAL,
    Answer,
    Depth,
    Device,
    Platform,
    Record,
    answer_key,
    depth_of,
    reaches,
    split_key,
)

_ESCALATED = ("protocol.", "trial.")  # a warning, unless the baseline got it right
_LARGE, _DRIFT = 1 << 20, 0.01  # a faulty amount of memory drifts as the memory does


def with_states(findings: Sequence[Finding], comparison: Comparison) -> list[Finding]:
    """The new machine's findings with their states, and those that only the baseline had."""
    old, new = comparison.old, comparison.new
    if _answers_alike(comparison):
        return [one if one.rule in NEVER_KNOWN else replace(one, state="known") for one in findings]

    old_of = {theirs.id: ours for ours, theirs in comparison.pairs}
    new_of = {ours.id: theirs for ours, theirs in comparison.pairs}
    new_ids = {old_id: subject.id for old_id, subject in new_of.items()}
    new_ids |= {driver_id(ours): driver_id(theirs) for ours, theirs in comparison.driver_pairs}
    earlier = _by_place(_renamed(lint(old), new_ids))

    @cache
    def visible() -> dict[Hashable, list[Finding]]:
        return _by_place(_renamed(lint(_narrowed(old, new_of, new)), new_ids))

    def is_among(finding: Finding, places: Mapping[Hashable, list[Finding]]) -> bool:
        return any(_same_fault(finding, other) for other in places.get(_place(finding), ()))

    # Among fewer backends, the same conflict may be blamed on its other side.
    known = [
        one.rule not in NEVER_KNOWN
        and (is_among(one, earlier) or (one.rule == MISMATCH.name and is_among(one, visible())))
        for one in findings
    ]
    trackable = {} if all(known) else _by_place(lint(_narrowed(new, old_of, old, comparison.unseen)))
    result = []
    for finding, is_known in zip(findings, known, strict=True):
        place = _place(finding)
        if is_known:
            finding = replace(finding, state="known")
        elif place not in trackable and finding.rule not in NEVER_KNOWN:
            finding = replace(finding, state="untracked")
        elif finding.rule.startswith(_ESCALATED) and finding.severity == "warning" and place not in earlier:
            finding = replace(finding, severity="error") if _was_answered(finding, old_of) else finding
        result.append(finding)

    if gone := earlier.keys() - map(_place, findings):
        result += _fixed((one for place in earlier if place in gone for one in visible().get(place, ())), new)
    return result


def _answers_alike(comparison: Comparison) -> bool:
    return comparison.old.snapshot.drivers == comparison.new.snapshot.drivers


def _place(finding: Finding) -> Hashable:
    return finding.rule, finding.subject, finding.object, finding.query, finding.property


def _by_place(findings: Iterable[Finding]) -> dict[Hashable, list[Finding]]:
    places: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        places.setdefault(_place(finding), []).append(finding)
    return places


def _renamed(findings: Iterable[Finding], new_ids: Mapping[str, str]) -> Iterator[Finding]:
    return (replace(one, subject=new_ids[one.subject or ""]) for one in findings if one.subject in new_ids)


def _same_fault(new: Finding, old: Finding) -> bool:
    if not at_least(old.severity, new.severity):
        return False
    if new.extent is not None and old.extent is not None and new.extent <= old.extent:
        return True
    if new.object == TRIAL and isinstance(new.actual, dict) and isinstance(old.actual, dict):
        return all(part in old.actual.items() for part in new.actual.items())  # it lists only the wrong parts
    pairs = [(new.actual, old.actual)]
    if new.rule.startswith("cross."):
        pairs.append((new.expected, old.expected))
    return all(ours == theirs or _drifted(ours, theirs) for ours, theirs in pairs)


def _drifted(new: object, old: object) -> bool:
    numbers = isinstance(new, int | float) and isinstance(old, int | float)
    return numbers and old > _LARGE and abs(new - old) <= old * _DRIFT  # type: ignore[operator]


def _was_answered(finding: Finding, old_of: Mapping[str, Subject]) -> bool:
    old = old_of.get(finding.subject or "")
    answer = old and old.answers.get(answer_key(finding.query or "", finding.object))
    return bool(answer and answer.status == "answered")


def _fixed(findings: Iterable[Finding], new: Machine) -> Iterator[Finding]:
    subjects = {subject.id: subject for subject in new.subjects()}
    for finding in findings:
        subject = subjects.get(finding.subject or "")
        answer = subject and subject.answers.get(answer_key(finding.query or "", finding.object))
        if subject and subject.is_device:
            finding = replace(finding, device=subject.name, position=subject.position)
        # A fault that can't be seen, because its query or its devices no longer answer, is not fixed.
        excused = ("answered", "unsupported") if finding.rule == "spec.required_query" else ("answered",)
        in_sight = subject is None or subject.is_device or subject.devices
        if in_sight and (finding.query is None or (answer and answer.status in excused)):
            yield replace(finding, state="fixed")


def _narrowed(
    machine: Machine, counterparts: Mapping[str, Subject], other: Machine, hidden: Collection[str] = ()
) -> Machine:
    """The machine as the other side would have recorded it: with only what that side asked.

    A finding that goes away in this view is one that the other side could not have shown.
    """
    subjects = {id(subject.record): subject for subject in machine.subjects()}
    looked_for = other.snapshot.looked_for
    only_some = {driver.backend for driver in other.snapshot.drivers if driver.chosen}
    partial = {driver.backend for driver in other.snapshot.drivers if driver.is_partial_dump}
    on_both_sides = {id(platform.driver) for platform in machine.platforms if platform.id in counterparts}
    same_xcheck = other.snapshot.environment.xcheck == machine.snapshot.environment.xcheck

    def asked(record: Record) -> dict[str, Answer]:
        subject = subjects[id(record)]
        if counterpart := counterparts.get(subject.id):
            return _asked_by(counterpart, subject.answers, other.snapshot.environment.depth if same_xcheck else None)
        # It was gained, so all of it counts, unless the other side didn't look there.
        unseen = (subject.backend in only_some or subject.driver.chosen) and id(subject.driver) not in on_both_sides
        unseen |= subject.backend in partial or subject.id in hidden
        unseen |= not reaches(other.snapshot.environment.depth, subject.catalog.first_depth(subject.platform))
        return {} if unseen or subject.backend not in looked_for else subject.answers

    drivers = [
        replace(
            driver,
            cut_short="the other side is partial" if driver.backend in partial else driver.cut_short,
            registrations=1 if other.snapshot.from_dump or driver.backend in only_some else driver.registrations,
            platforms=[
                Platform(answers=asked(platform), devices=[Device(answers=asked(one)) for one in platform.devices])
                for platform in driver.platforms
            ],
        )
        for driver in machine.snapshot.drivers
        if driver.backend in looked_for
    ]
    return Machine(replace(machine.snapshot, drivers=drivers))


def _asked_by(other: Subject, answers: Mapping[str, Answer], depth: Depth | None) -> dict[str, Answer]:
    """`depth` is how deep the other side asked, if it knew the same queries."""
    refused_objects = {
        split_key(key)[0]
        for key, answer in other.answers.items()
        if answer.status not in ("answered", "not_asked") and other.row(key).kind == "make"
    }
    probed = other.driver.is_whole_probe and not other.record.skipped
    # There, an object's query that the other side lacks is one that its driver didn't offer.
    covered = {one for one in DEPTHS[1:] if depth and probed and reaches(depth, one)}
    kept = {}
    for key, answer in answers.items():
        theirs, row = other.answers.get(key), other.row(key)
        if theirs is None:
            gained = split_key(key)[0] in refused_objects or depth_of(key) in covered
            if gained or (other.catalog.sweeps(row) and not other.driver.is_dump):
                kept[key] = answer
        elif theirs.status == "not_asked":
            continue
        elif other.driver.is_dump and theirs.status == "answered":
            kept[key] = Answer(answer.status, answer.value, code=answer.code, step=answer.step)
        elif row.kind == "function":
            kept[key] = replace(answer, paths={path: to for path, to in answer.paths.items() if path in theirs.paths})
        else:
            kept[key] = answer
    return kept
