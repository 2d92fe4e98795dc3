"""Which rules a run could apply to each backend. A rule that had nothing to look at must not count as passed."""

from xcheck import registry
from xcheck.compare.rules import RULES as BASELINE_RULES
from xcheck.machine import Machine
from xcheck.result import Result
from xcheck.rules.driver import NEVER_KNOWN, create
from xcheck.rules.lint import COMMON_RULES
from xcheck.rules.promises import echo
from xcheck.snapshot.model import Depth, Snapshot, depth_of
from xcheck.witnesses import links

_DEPTHS: dict[str, Depth] = {"trial": "trials", create.name: "objects", echo.name: "objects"}  # by family or rule


class Coverage:
    def __init__(self, result: Result) -> None:
        machine = Machine(result.snapshot or Snapshot(drivers=[]))
        self._compares = result.command != "lint"
        self._compared = result.compared > 0
        self._in_baseline = result.baseline.backends if result.baseline else []
        self._drivers = machine.snapshot.drivers
        self._paired = {view.backend for link in links(machine) for view in (link.first, link.second)}
        self._reached = {(one.backend, depth_of(key)) for one in machine.devices for key in one.answers}
        answers = [(one.backend, answer) for one in machine.subjects() for answer in one.answers.values()]
        self._evidence = {
            "size": {backend for backend, answer in answers if answer.size is not None},
            "protocol": {backend for backend, answer in answers if answer.paths},
        }
        self.backends = {*machine.snapshot.backends, *self._in_baseline}

    def rules(self, backend: str) -> set[str]:
        """Those that the command has for a backend, whatever this run reached."""
        if backend not in self.backends:
            return set()
        rules = (*COMMON_RULES, *registry.rules(backend), *(BASELINE_RULES if self._compares else ()))
        return {rule.name for rule in rules}

    def why_not_run(self, backend: str, rule: str) -> str | None:
        family = rule.partition(".")[0]
        drivers = [driver for driver in self._drivers if driver.backend == backend]
        if drivers and family == "driver" and all(driver.is_dump for driver in drivers):
            return "Another tool's output doesn't show this."
        if drivers and rule in NEVER_KNOWN:
            return None
        if (backend, "device") not in self._reached:
            return "This run has no device of this backend."
        if self._compares and not self._compared:
            return "Nothing could be compared."
        if family in self._evidence and backend not in self._evidence[family]:
            return "No answer of this backend shows this."
        if family == "baseline" and backend not in self._in_baseline:
            return "The baseline doesn't cover this backend."
        if family == "cross" and backend not in self._paired:
            return "No other backend sees these devices."
        depth = _DEPTHS.get(family) or _DEPTHS.get(rule, "device")
        return None if (backend, depth) in self._reached else f"Nothing was asked at the depth {depth}."
