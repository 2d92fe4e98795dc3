"""One run of clinfo, whatever its form: its platforms and devices, and whether all of it is there."""

from typing import TypeAlias, TypeVar

from msgspec import Struct, field, json

from xcheck.plugin import Answer, Device, Driver, Platform, Record, Value, store
from xcheck_opencl.catalog import CATALOG
from xcheck_opencl.dumps.answers import answer_of, versioned_names
from xcheck_opencl.values import NEED_VALID_LUID

Printed: TypeAlias = dict[str, Value]
"""Query -> what clinfo printed for it."""

NAME = "CL_PLATFORM_NAME"
EXTENSIONS, VERSIONED = "CL_DEVICE_EXTENSIONS", "CL_DEVICE_EXTENSIONS_WITH_VERSION"
_Record = TypeVar("_Record", bound=Record)


class Listing(Struct):
    """A platform's devices. They come after all the platforms' own answers."""

    name: str | None
    announced: int | None = None
    devices: list[Printed] = field(default_factory=list)


class Run(Struct):
    tool: str
    announced: int | None = None  # platforms
    platforms: list[Printed] = field(default_factory=list)
    listings: list[Listing] = field(default_factory=list)
    last: tuple[Printed, list[str]] = field(default_factory=lambda: ({}, []))  # the last line's record and queries
    open_ended: bool = False  # the file ends inside that line
    has_trailer: bool = False  # something that clinfo prints behind the devices is there
    cut: str | None = None  # where the form itself shows a cut
    trimmed: bool = False  # the form shows that it is whole, so what it lacks was taken out

    @property
    def is_empty(self) -> bool:
        return not self.platforms and not any(listing.devices for listing in self.listings)

    def drivers(self) -> list[Driver]:
        """One for each platform, as a dump doesn't say which library a platform comes from."""
        if self.announced is not None:  # --null-platform repeats one of them
            del self.platforms[self.announced :], self.listings[self.announced :]
        cut, excerpt = self._damage()
        if cut or self.open_ended:
            for query in self.last[1]:
                self.last[0].pop(query, None)

        def driver(*platforms: Platform) -> Driver:
            return Driver(backend="opencl", origin=self.tool, cut_short=cut, excerpt=excerpt, platforms=[*platforms])

        distinct: dict[bytes, Driver] = {}
        for platform in self._platforms():
            key = json.encode(platform)
            if key not in distinct:
                distinct[key] = driver(platform)
            elif not cut:  # what tells two platforms apart may be in the part that is lost
                distinct[key].registrations += 1
        return list(distinct.values()) or [driver()]

    def _damage(self) -> tuple[str | None, str | None]:
        """How it is cut off, or else why it may not be everything."""
        if self.cut:
            return self.cut, None
        missing = self._missing()
        if missing and self.announced is not None and not self.trimmed:
            return missing, None
        if self.announced is None:
            return None, missing or "its count of platforms is missing"
        return None, missing or ("its last line has no end, and was left out" if self.open_ended else None)

    def _missing(self) -> str | None:
        if (listed := len(self.listings)) < (wanted := self.announced or len(self.platforms)):
            return f"it has the devices of {listed} of its {wanted} platforms"
        for listing in self.listings:
            if (listed := len(listing.devices)) < (listing.announced or 0):
                return f"it has {listed} of the {listing.announced} devices of {listing.name or 'a platform'}"
        devices = [device for listing in self.listings for device in listing.devices]
        # Every form and version ends a device with its extensions.
        for device in devices:
            if EXTENSIONS not in device or (device is self.last[0] and not self.has_trailer and _stops_early(device)):
                return f"it lacks the end of {str(device.get('CL_DEVICE_NAME', 'a device'))[:100]}"
        return None

    def _platforms(self) -> list[Platform]:
        named = [printed for printed in self.platforms if NAME in printed]
        platforms = [_record(Platform(), printed) for printed in named]
        unclaimed: dict[str | None, list[Platform]] = {}
        for printed, platform in reversed(list(zip(named, platforms, strict=True))):
            unclaimed.setdefault(str(printed[NAME]), []).append(platform)
        for position, listing in enumerate(self.listings):
            if len(named) == self.announced == len(self.listings):
                platform = platforms[position]
            elif unclaimed.get(listing.name):
                platform = unclaimed[listing.name].pop()
            else:
                platforms.append(platform := _record(Platform(), {NAME: listing.name} if listing.name else {}))
            # AMD's clinfo names a device last, and one that is cut off before that can't be recognised.
            platform.devices = [_record(Device(), one) for one in listing.devices if "CL_DEVICE_NAME" in one]
        return platforms


def _stops_early(device: Printed) -> bool:
    """Whether the list of extensions with versions, which follows the plain one, is only its beginning."""
    if VERSIONED not in device:
        return "CL_DEVICE_NUMERIC_VERSION" in device
    plain, versioned = str(device[EXTENSIONS]).split(), versioned_names(device[VERSIONED])
    return versioned is None or (len(versioned) < len(plain) and set(versioned) == set(plain[: len(versioned)]))


def _record(record: _Record, printed: Printed) -> _Record:
    for query, value in printed.items():
        row = CATALOG.rows[query]
        if answer := answer_of(row, value):
            store(record, row, answer)
    if not record.answers.get("CL_DEVICE_LUID_VALID", Answer()).value:
        for query in NEED_VALID_LUID:
            if record.identity.pop(query, Answer()).value is not None:
                record.answers[query] = Answer()  # garbage, which a probe doesn't keep either
    return record
