"""The report for node_exporter's textfile collector. No label holds a node, query, message or identity."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product

from xcheck.machine import Machine
from xcheck.reports import summary
from xcheck.reports.style import Style, printable
from xcheck.result import EXIT_CODES, Result
from xcheck.rules.finding import FAMILIES, SEVERITIES, STATES
from xcheck.version import __version__

_MOST_LABEL = 120
_Labels = tuple[str, ...]


def render(result: Result, style: Style) -> str:
    gauges = _Gauges(result.command)
    _run(gauges, result)
    _findings(gauges, result)
    if result.snapshot:
        _machine(gauges, Machine(result.snapshot), result)
    if result.command == "fleet":
        nodes = summary.node_counts(result)
        gauges.add("fleet_nodes", "Nodes, by verdict.", ("verdict",), (((one,), n) for one, n in nodes.items()))
        gauges.single("fleet_groups", "Groups of nodes that are alike.", len(result.groups))
    return "".join(f"{line}\n" for line in gauges.lines)


class _Gauges:
    """Each series is labelled with the command, so that the files of two commands can share a collector."""

    def __init__(self, command: str) -> None:
        self._command = command
        self.lines: list[str] = []

    def single(self, name: str, meaning: str, value: int) -> None:
        self.add(name, meaning, (), [((), value)])

    def add(self, name: str, meaning: str, labels: _Labels, series: Iterable[tuple[_Labels, int]]) -> None:
        # Two texts can come out alike once they are escaped and cut, and a repeated series spoils the file.
        unique = {",".join(self._pairs(labels, values)): number for values, number in series}
        if unique:
            self.lines += [f"# HELP xcheck_{name} {meaning}", f"# TYPE xcheck_{name} gauge"]
            self.lines += [f"xcheck_{name}{{{pairs}}} {number}" for pairs, number in unique.items()]

    def _pairs(self, labels: _Labels, values: _Labels) -> Iterator[str]:
        for label, value in zip(("command", *labels), (self._command, *values), strict=True):
            escaped = printable(value)[:_MOST_LABEL].replace("\\", "\\\\").replace('"', '\\"')
            yield f'{label}="{escaped}"'


def _counted(always: Iterable[_Labels], seen: Iterable[_Labels]) -> Iterable[tuple[_Labels, int]]:
    """How often each was seen. A series that is missing would not be 0 to an alert."""
    return {**dict.fromkeys(always, 0), **Counter(seen)}.items()


def _each(values: Iterable[str]) -> list[_Labels]:
    """The series of a gauge with one label."""
    return [(value,) for value in values]


def _run(gauges: _Gauges, result: Result) -> None:
    gauges.single("exit_code", "0: checked and passed. 1: a new finding. 2: could not check.", result.exit_code)
    gauges.add("verdict", "1 for the verdict.", ("verdict",), _counted(_each(EXIT_CODES), [(result.verdict,)]))
    gauges.single("complete", "1 if everything could be checked, whatever was found.", int(not result.gaps))
    gauges.single("last_run_timestamp_seconds", "When this report was written.", int(time.time()))
    gauges.single("compared_answers", "Answers that were compared with the baseline's.", result.compared)
    gauges.add("build_info", "The version of xcheck.", ("version",), [((__version__,), 1)])


def _findings(gauges: _Gauges, result: Result) -> None:
    kinds = _counted(product(STATES, SEVERITIES), ((one.state, one.severity) for one in result.findings))
    gauges.add("findings", "Findings, by state and severity.", ("state", "severity"), kinds)
    families = _counted(_each(FAMILIES), ((one.rule.partition(".")[0],) for one in result.failures))
    gauges.add("failures", "Findings that fail the run, by the family of their rule.", ("family",), families)


def _machine(gauges: _Gauges, machine: Machine, result: Result) -> None:
    simulated = machine.snapshot.replayed or machine.only_simulated
    gauges.single("simulated", "1 if no real driver was asked: a replay, or only the simulated host.", int(simulated))
    backends = sorted({*machine.snapshot.backends, *(result.baseline.backends if result.baseline else ())})
    for name, whose, side in (
        ("devices", "this run", result.snapshot),
        ("baseline_devices", "the baseline", result.baseline),
    ):
        if side:
            devices = _counted(_each(backends), ((one.backend,) for one in Machine(side).devices))
            gauges.add(name, f"Devices in {whose}, by backend.", ("backend",), devices)
    models = dict.fromkeys((one.backend, one.name, str(one.get("driver_version") or "")) for one in machine.devices)
    labels = ("backend", "model", "driver_version")
    gauges.add("device_info", "Each device model and its driver.", labels, ((model, 1) for model in models))
