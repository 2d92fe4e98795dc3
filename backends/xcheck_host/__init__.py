"""The simulated host: this machine's CPU as a device, or a stored snapshot played back. It needs no driver."""

from collections.abc import Sequence
from pathlib import Path

from xcheck.plugin import Backend, Catalog, Rule, Runtime, Search, Session


class HostBackend(Backend):
    simulated = True

    def installed(self, search: Search) -> list[Runtime]:
        from xcheck_host.cpu import runtime

        return [runtime(search.faults)]

    def chosen(self, path: Path, search: Search) -> list[Runtime]:
        from xcheck_host.replay import runtimes

        return runtimes(path, search.faults)

    def catalog(self) -> Catalog:
        from xcheck_host.catalog import CATALOG

        return CATALOG

    def probe(self, session: Session) -> None:
        from xcheck_host import cpu, replay

        (replay if session.runtime.stands_for else cpu).probe(session)

    def rules(self) -> Sequence[Rule]:
        from xcheck_host.rules import RULES

        return RULES


backend = HostBackend()
