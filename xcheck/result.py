"""What every command returns, and all that a report sees."""

from typing import Literal

from msgspec import Struct, field

from xcheck.rules.finding import Finding, Severity, State, at_least
from xcheck.snapshot.model import Snapshot

Verdict = Literal["pass", "fail", "incomplete"]
EXIT_CODES: dict[Verdict, int] = {"pass": 0, "fail": 1, "incomplete": 2}


class Group(Struct, frozen=True, kw_only=True):
    """Nodes of a fleet that are alike."""

    nodes: list[str]
    node_set: str  # the same, folded: gpu[001-126,128]
    hardware: str
    driver_versions: str
    against: str | None = None  # the baseline or group that it was compared with; None if there is none
    against_group: int | None = None  # that group's index in the result, as `against` cuts a long node set short
    findings: list[Finding] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    verdict: Verdict = "pass"
    notes: list[str] = field(default_factory=list)
    is_reference: bool = False  # other groups were compared with it
    sample: str = ""  # the node that was judged for all of them: addresses and exact amounts in findings are its


class Unread(Struct, frozen=True, kw_only=True):
    """Nodes of a fleet that gave no usable snapshot, for one cause."""

    nodes: list[str]
    node_set: str
    cause: str


class Step(Struct, frozen=True, kw_only=True):
    """What changed between two snapshots of one machine."""

    time: str  # of the first snapshot that shows it
    source: str
    previous_time: str  # of the last one that doesn't
    previous_source: str
    driver_versions: str
    previous_driver_versions: str
    kernel: str | None
    previous_kernel: str | None
    findings: list[Finding]
    notes: list[str]


class History(Struct, frozen=True, kw_only=True):
    host: str | None
    snapshots: int
    first_time: str
    last_time: str
    steps: list[Step]  # oldest first; the result's `findings` has all of theirs


class Result(Struct, frozen=True, kw_only=True):
    command: str
    findings: list[Finding] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)  # what couldn't be checked: each a cause and a remedy
    notes: list[str] = field(default_factory=list)  # context that doesn't bear on the verdict
    fail_on: Severity | None = "error"  # None where findings don't decide, as for `record`
    snapshot: Snapshot | None = None  # what was judged
    baseline: Snapshot | None = None  # what it was compared with
    source: str | None = None  # the file that was judged, if it wasn't this machine
    baseline_source: str | None = None  # the baseline's file
    compared: int = 0  # answers of devices that both sides have
    groups: list[Group] = field(default_factory=list)  # of a fleet, largest first; `findings` has all of theirs
    unread: list[Unread] = field(default_factory=list)  # each is also one of the `gaps`
    history: History | None = None

    @property
    def failures(self) -> list[Finding]:
        """The findings that fail the run."""
        floor = self.fail_on
        return [finding for finding in self.in_state("new") if floor and at_least(finding.severity, floor)]

    @property
    def verdict(self) -> Verdict:
        return "fail" if self.failures else "incomplete" if self.gaps else "pass"

    @property
    def exit_code(self) -> int:
        return EXIT_CODES[self.verdict]

    def in_state(self, state: State) -> list[Finding]:
        return [finding for finding in self.findings if finding.state == state]
