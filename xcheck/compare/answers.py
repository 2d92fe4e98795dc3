"""One platform or device against its counterpart: which answers changed, and which weren't asked."""

from collections import Counter
from collections.abc import Iterator, Mapping

from xcheck.catalog.schema import Worse
from xcheck.catalog.table import DEVICE_SET
from xcheck.compare import rules
from xcheck.compare.causes import Cause
from xcheck.compare.values import Change, changes
from xcheck.dumps import partial_message
from xcheck.machine import Subject
from xcheck.rules.finding import Fault
from xcheck.snapshot.model import Answer, Depth, Skip, depth_of, reaches
from xcheck.wording import human, listing

_UNSUPPORTED = Answer("unsupported")


def changed(old: Subject, new: Subject, tolerances: Mapping[str, float], *, same_devices: bool) -> Iterator[Cause]:
    candidates = new.record.identity if old.record.answers == new.record.answers else new.answers
    keys = [key for key, answer in candidates.items() if answer != old.answers.get(key)]
    for key in keys + sorted(old.answers.keys() - new.answers.keys()):
        before, after = old.answers.get(key) or _swept(old, key), new.answers.get(key) or _swept(new, key)
        if before and after and (same_devices or DEVICE_SET not in new.row(key).follows):
            yield from (Cause(new, key, one) for one in changes(old, new, key, before, after, tolerances))
        elif before and after and _lost_peers(old, new, key):
            message = f"{key} had every other device, and now has {human(after.value)}."
            yield Cause(new, key, Change(rules.LOST, Fault(key, message, before.value, after.value)))


def _lost_peers(old: Subject, new: Subject, key: str) -> bool:
    """Peers are numbered anew among fewer devices, but one that reached all must still reach all that are left."""
    before, after = old.value(key), new.value(key)
    if not (new.is_device and new.row(key).worse is Worse.MISSING and isinstance(before, list)):
        return False
    had, has = (len(side.platform.devices) - 1 for side in (old, new))
    return isinstance(after, list) and len(after) < has < had == len(before)


def gaps(old: Subject, new: Subject, depth: Depth) -> Iterator[str]:
    """For what the baseline answered, and the new side, of that depth, should have asked but didn't."""
    missing = _missing(old, new)
    depths = set(map(depth_of, missing))
    yield from (skip_message(new, skip) for skip in new.record.skipped if skip.depth in depths)
    for key, answer in new.irregular:
        if answer.status == "not_asked" and _answered(old, key):
            yield f"{key} was not asked of {new.name}: {answer.detail}."
    if "device" in depths and new.is_device and new.driver.is_partial_dump:
        yield partial_message(new.driver)
    if not (missing and new.driver.is_whole_probe):
        return
    # What is asked of objects depends on what the driver offers, so there only a whole depth can be missed.
    stopped = new.record.skipped or any(new.row(key).kind == "make" for key, _ in new.irregular)
    empty = () if stopped else {one for one in depths - set(map(depth_of, new.answers)) if reaches(depth, one)}
    if known := [
        key for key in missing if (key in new.catalog.rows and not _swept(new, key)) or depth_of(key) in empty
    ]:
        yield f"The new snapshot lacks {listing(known, 3)} of {new.name}. Take it again."


def depths_dropped(old: Subject, new: Subject) -> Iterator[Depth]:
    """Those that were skipped or mostly missed, as when no context can be made."""
    missing = Counter(map(depth_of, _missing(old, new)))
    if missing and not new.driver.is_dump:
        had = Counter(map(depth_of, old.answers))
        yield from (depth for depth in missing if reaches(depth, "objects") and 2 * missing[depth] > had[depth])


def skip_message(device: Subject, skip: Skip) -> str:
    return f"The {skip.depth} of {device.backend} were left out: {skip.reason.rstrip('.')}."


def _missing(old: Subject, new: Subject) -> list[str]:
    return [key for key in sorted(old.answers.keys() - new.answers.keys()) if _answered(old, key)]


def _answered(subject: Subject, key: str) -> bool:
    return key in subject.answers and subject.answers[key].status == "answered"


def _swept(subject: Subject, key: str) -> Answer | None:
    return _UNSUPPORTED if subject.driver.is_whole_probe and subject.catalog.sweeps(subject.row(key)) else None
