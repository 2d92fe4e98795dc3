"""Folds findings for people: the same finding on eight GPUs once, and one fault of many queries as one line."""

from collections.abc import Collection, Hashable, Iterable, Sequence

from msgspec import Struct

from xcheck.rules.finding import SEVERITIES, Finding
from xcheck.wording import listing

_FEWEST_QUERIES = 3
_HOLE = "\0"

_Copies = list[Finding]
"""One finding, on each device that has it."""
_Siblings = list[_Copies]
"""One fault, for each query or member that has it."""


class Entry(Struct, frozen=True):
    """One line for people. `sample` gives its rule, severity, state, log and waiver."""

    sample: Finding
    message: str
    related: tuple[str, ...]
    findings: tuple[Finding, ...]

    @property
    def label(self) -> str:
        """The severity of a new finding, else its state."""
        return self.sample.severity if self.sample.state == "new" else self.sample.state

    @property
    def full_label(self) -> str:
        return f"{self.sample.state} {self.sample.severity}".removeprefix("new ")


class Section(Struct, frozen=True):
    """The entries that concern the same devices, most severe first."""

    title: str
    entries: list[Entry]


def news_and_standing(findings: Sequence[Finding]) -> tuple[list[Finding], list[Finding]]:
    """What is new or fixed in this run, and the rest."""
    news = ("new", "fixed")
    return [one for one in findings if one.state in news], [one for one in findings if one.state not in news]


def sections(findings: Iterable[Finding], *, verbose: bool = False) -> list[Section]:
    alike: dict[Hashable, _Copies] = {}
    for one in findings:
        key = (one.state, one.severity, one.rule, one.backend, one.platform, one.device, one.message, one.waiver)
        alike.setdefault(key, []).append(one)
    by_title: dict[str, dict[Hashable, _Siblings]] = {}
    for copies in alike.values():
        by_title.setdefault(_title(copies), {}).setdefault(_fault(copies[0]), []).append(copies)
    _join_platforms_to_devices(by_title.values())
    folded = [Section(title, _entries(faults.values(), verbose)) for title, faults in by_title.items() if faults]
    return sorted(folded, key=lambda section: _rank(section.entries[0]))


def _fault(one: Finding) -> Hashable:
    """Equal for findings of one platform that differ only in the query or member that they name."""
    template = one.message if one.log else one.message.replace(_varying(one), _HOLE, 1)
    return one.state, one.severity, one.rule, one.waiver, one.backend, one.platform, template


def _join_platforms_to_devices(places: Collection[dict[Hashable, _Siblings]]) -> None:
    """Moves a platform's queries to the first of its devices that has the same fault, if they make one line there."""
    of_devices: dict[Hashable, _Siblings] = {}
    of_platforms = []
    for faults in places:
        for fault, siblings in faults.items():
            sample = siblings[0][0]
            if sample.query is None or sample.log or _member(sample):
                continue
            if sample.device is None:
                of_platforms.append((faults, fault))
            else:
                of_devices.setdefault(fault, siblings)
    for faults, fault in of_platforms:
        if fault in of_devices and len(of_devices[fault]) + len(faults[fault]) >= _FEWEST_QUERIES:
            of_devices[fault] += faults.pop(fault)


def _title(copies: _Copies) -> str:
    first = copies[0]
    where = first.backend if first.platform in (None, first.backend) else f"{first.backend}, {first.platform}"
    if first.device is None:
        return where or "xcheck"
    positions = sorted({one.position for one in copies if one.position is not None})
    if len(positions) > 1:
        return f"{len(positions)} x {first.device} ({where}, devices {ranges(positions)})"
    return f"{first.device} ({where}{f', device {positions[0]}' if positions else ''})"


def ranges(numbers: Sequence[int]) -> str:
    present = set(numbers)
    starts = [number for number in numbers if number - 1 not in present]
    ends = [number for number in numbers if number + 1 not in present]
    return ",".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends, strict=True))


def _entries(faults: Iterable[_Siblings], verbose: bool) -> list[Entry]:
    entries = []
    for siblings in faults:
        many = len(siblings) >= (2 if _member(siblings[0][0]) else _FEWEST_QUERIES)
        entries += [_entry(siblings, verbose)] if many else [_entry([copies], verbose) for copies in siblings]
    return sorted(entries, key=_rank)


def _entry(siblings: _Siblings, verbose: bool) -> Entry:
    firsts = [copies[0] for copies in siblings]
    sample, names = firsts[0], [_varying(one) for one in firsts]
    message = sample.message.removesuffix(f" The log says: {sample.log}")
    if len(names) > 1 and _member(sample):
        # What was lost is always named in full.
        whole = verbose or sample.severity == "error"
        message = message.replace(names[0], listing(names, len(names) if whole else 12), 1)
    elif len(names) > 1:
        each = "Each" if message.startswith(names[0]) else "each"
        with_platform = sample.device is not None and firsts[-1].device is None
        whose = " of the device and its platform" if with_platform else ""
        message = message.replace(names[0], f"{each} of {len(names)} queries{whose}", 1)
        message += f" They are {listing(names, len(names) if verbose else 4)}."
    related = tuple(dict.fromkeys(text for copies in siblings for one in copies for text in one.related))
    return Entry(sample, message, related, tuple(one for copies in siblings for one in copies))


def _member(finding: Finding) -> str | None:
    """The extension or other name that the finding says was lost or gained."""
    name = finding.expected or finding.actual
    is_member = isinstance(name, str) and finding.message.endswith((f" lost {name}.", f" gained {name}."))
    return name if is_member else None


def _varying(finding: Finding) -> str:
    return _member(finding) or finding.query or _HOLE


def _rank(entry: Entry) -> tuple[bool, int]:
    return entry.sample.state != "new", -SEVERITIES.index(entry.sample.severity)
