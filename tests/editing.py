"""Snapshots of the fake H100 machine, and the smallest edits that show a fault."""

import copy
import tempfile
from functools import cache
from pathlib import Path

from msgspec.structs import replace

import xcheck
from fake_cuda import FakeNvidia
from running import cli
from xcheck.plugin import Answer, catalog_of


@cache
def _recorded(devices):
    with tempfile.TemporaryDirectory() as folder:
        machine = FakeNvidia(Path(folder, "nvidia"), devices)
        file = Path(folder, "snapshot.json")
        file.write_text(cli("snapshot", "--depth=device", *machine.backends, env=machine.env).out)
        return xcheck.load(file)


class Edited:
    """`Edited(2).set("opencl", QUERY, 64, device=1).snapshot`. Without `device`, an edit is made to all."""

    def __init__(self, devices=1, backends=("opencl", "cuda", "nvml")):
        self.snapshot = copy.deepcopy(_recorded(devices))
        self.snapshot.drivers = [driver for driver in self.snapshot.drivers if driver.backend in backends]

    def driver(self, backend):
        return next(driver for driver in self.snapshot.drivers if driver.backend == backend)

    def devices(self, backend):
        return self.driver(backend).platforms[0].devices

    def set(self, backend, query, value, *, device=None):
        """The value may be a function of the old one."""
        return self.change(
            backend,
            query,
            lambda old: replace(
                old, value=value(old.value) if callable(value) else value, status="answered", code=None
            ),
            device,
        )

    def facts(self, backend, query, *, device=None, **facts):
        return self.change(backend, query, lambda old: replace(old, **facts), device)

    def refuse(self, backend, query, code="AN_ERROR", status="unsupported", *, device=None):
        return self.change(backend, query, lambda old: Answer(status, code=code), device)

    def forget(self, backend, query, *, device=None):
        return self.change(backend, query, lambda old: None, device)

    def change(self, backend, query, make, device=None):
        row = catalog_of(backend).find(query)
        key, devices = row.name if row else query, self.devices(backend)
        on_platform = row and row.scope == "platform"
        for record in (
            self.driver(backend).platforms if on_platform else devices if device is None else [devices[device]]
        ):
            answers = record.identity if key in record.identity else record.answers
            if answer := make(answers.pop(key, Answer())):
                answers[key] = answer
        return self

    def drop_extension(self, name):
        for scope in ("DEVICE", "PLATFORM"):
            for query in (f"CL_{scope}_EXTENSIONS", f"CL_{scope}_EXTENSIONS_WITH_VERSION"):
                self.set("opencl", query, lambda old: [one for one in old if one.split()[0] != name])
        return self

    def as_twin(self):
        """Another node of the same model."""
        self.snapshot.host = "twin"
        for driver in self.snapshot.drivers:
            for record in driver.records():
                for key, answer in record.identity.items():
                    if "UUID" in key.upper() and answer.value:
                        record.identity[key] = replace(answer, value=answer.value.replace("a1b2c3d4", "0f0f0f0f"))
        return self

    def saved(self, path):
        xcheck.save(self.snapshot, path)
        return path


def new_findings(result, *families):
    """(rule, severity) of each new finding of these families."""
    found = result.in_state("new")
    return sorted((one.rule, one.severity) for one in found if not families or one.rule.startswith(families))
