"""Plays a stored snapshot back, one worker for each of its drivers, with faults injected."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from msgspec import convert, to_builtins
from msgspec.structs import replace

from xcheck.plugin import (
    REPLAY,
    Catalog,
    Driver,
    Handles,
    Record,
    Row,
    Runtime,
    Session,
    StartFailure,
    Target,
    Text,
    Value,
    ValueType,
    Worse,
    catalog_of,
    depth_of,
    load,
    split_key,
)
from xcheck_host.simulator import API, encode, injections, require_all_used, serve


class _Stored(ValueType):
    """Decodes any bytes to the stored value, for a type that has no encoder."""

    def __init__(self, kind: ValueType, value: Value) -> None:
        self.size, self._value = kind.size, value

    def decode(self, raw: bytes, handles: Handles) -> Value:
        return self._value


def runtimes(path: Path, faults: Sequence[str]) -> list[Runtime]:
    drivers = load(path).drivers
    require_all_used(
        faults, [(catalog_of(one.backend), _answered(record)) for one in drivers for record in one.records()]
    )
    return [
        Runtime(
            driver.library,  # only a label: a replay loads nothing
            options={"driver": to_builtins(driver), "faults": list(faults)},
            over=driver.over,
            registrations=driver.registrations,
            origin=REPLAY,
            stands_for=driver.backend,
        )
        for driver in drivers
    ]


def probe(session: Session) -> None:
    driver = convert(session.runtime.options["driver"], Driver)
    if failure := driver.start_failure:
        raise StartFailure(failure.code, failure.detail or f"it {failure.status}")
    targets: list[tuple[Target, Record]] = []
    for stored in driver.platforms:
        platform = session.platform()
        targets += [(platform, stored), *((platform.device(), device) for device in stored.devices)]
    for target, record in targets:
        _replay(target, record, catalog_of(driver.backend))


def _replay(target: Target, record: Record, catalog: Catalog) -> None:
    session = target.session
    injected = injections(session.runtime.options["faults"], catalog, _answered(record))
    for skip in (one for one in record.skipped if session.reaches(one.depth)):
        target.skip(skip.depth, skip.reason, blocked=skip.blocked)
    for key, answer in (record.answers | record.identity).items():
        if not session.reaches(depth_of(key)):
            continue
        on, query = split_key(key)
        row = Row(query, 0, (catalog.find(query) or Row(query)).type)
        row = replace(row, worse=Worse.IDENTITY) if key in record.identity else row
        faults = {one.fault: one.value for one in injected if one.key == key}
        if "value" in faults:
            answer = replace(answer, value=faults.pop("value"))
        if not faults:
            target.put(row, answer, on=on)
            continue
        is_text = isinstance(row.type, Text) and answer.value is not None
        data = encode(row.type, answer.value) if is_text else bytes(min(answer.size or row.type.size or 4, 1 << 16))
        row = row if is_text else replace(row, type=_Stored(row.type, answer.value))
        api = replace(API, short_buffer=False)  # the replayed API's own error codes aren't simulated
        target.ask(row, api, partial(serve, data, faults), on=on, expected=answer.expected)


def _answered(record: Record) -> list[str]:
    return [key for key, answer in (record.answers | record.identity).items() if answer.status == "answered"]
