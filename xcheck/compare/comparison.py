"""Walks two machines side by side: what was lost, gained or changed, and what couldn't be compared."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from xcheck import registry
from xcheck.compare import answers, rules
from xcheck.compare.causes import Cause, fold
from xcheck.compare.confinement import Confinement, hiding_devices
from xcheck.compare.pairing import pair_devices, pair_drivers, pair_platforms
from xcheck.dumps import partial_message
from xcheck.machine import Machine, Subject
from xcheck.matching import Pairing
from xcheck.rules.driver import driver_name
from xcheck.rules.finding import Fault, Finding
from xcheck.snapshot.model import Driver, reaches
from xcheck.wording import count, tally


class Comparison:
    def __init__(self, old: Machine, new: Machine, *, visible_only: bool, tolerances: Mapping[str, float]) -> None:
        self.old, self.new = old, new
        self._visible_only, self._tolerances = visible_only, tolerances
        self.confinement = Confinement(old.snapshot.environment, new.snapshot.environment)
        self.findings: list[Finding] = []
        self.gaps: list[str] = []  # parts of the baseline that should have been compared, and weren't
        self.left_out: list[str] = []  # parts that the user didn't ask to compare
        self.dropped: list[str] = []  # parts that the new snapshot lacks, for whatever reason
        self.pairs: list[tuple[Subject, Subject]] = []
        self.driver_pairs: list[tuple[Driver, Driver]] = []
        self.changes: list[Cause] = []  # each changed answer, whatever explains it
        self.confined: set[tuple[str | None, str | None]] = set()  # subjects' queries that the job itself cut
        self.unseen: set[str] = set()  # devices that the baseline's job wasn't given
        self.compared = 0  # answers of devices
        for backend in dict.fromkeys(old.snapshot.backends + new.snapshot.backends):
            self._compare_backend(backend)

    def _compare_backend(self, backend: str) -> None:
        old, new = self.old.snapshot, self.new.snapshot
        if backend not in old.looked_for:
            return
        absence = new.environment.absent.get(backend)
        if backend not in new.backends and not (absence and absence.kind == "runtime"):
            self.dropped.append(f"the backend {backend}")
            if absence:
                self.gaps.append(f"The baseline's {backend} backend can't be read: {absence.reason}.")
            else:
                self.left_out.append(f"the backend {backend}")
            return

        platforms = pair_platforms(
            *([one for one in side.platforms if one.backend == backend] for side in (self.old, self.new))
        )
        old_drivers, new_drivers = ([one for one in side.drivers if one.backend == backend] for side in (old, new))
        driver_pairs = pair_drivers(old_drivers, new_drivers, platforms)
        self.driver_pairs += driver_pairs
        self.gaps += [partial_message(one, "The baseline's") for one in old_drivers if one.is_dump and one.cut_short]
        for pair in platforms.pairs:
            self._compare_platform(*pair)
        partial = next((driver for driver in new_drivers if driver.is_partial_dump), None)
        if partial:
            self._miss_in_dump(partial, [device for platform in platforms.left for device in platform.devices])
        failed = next((driver for driver in new_drivers if driver.is_dump and driver.start_failure), None)
        for platform in () if partial else platforms.left:
            heir = next((theirs for ours, theirs in driver_pairs if ours is platform.driver), failed)
            self._miss_platform(platform, heir, any(driver.chosen for driver in new_drivers))
        both_whole = not any(one.chosen or one.is_partial_dump for one in (*old_drivers, *new_drivers))
        for platform in platforms.right if both_whole else ():
            if reaches(old.environment.depth, platform.catalog.first_depth(platform)):
                message = f"The platform {platform.name} is new, with {_devices(platform.devices)}."
                self.findings.append(rules.GAINED.on(platform, Fault(None, message, None, platform.name)))

    def _miss_platform(self, platform: Subject, heir: Driver | None, narrowed: bool) -> None:
        what = f"the {platform.backend} platform {platform.name}"
        if not platform.devices:
            return
        self.dropped.append(f"{what} ({_devices(platform.devices)})")
        too_shallow = not reaches(self.new.snapshot.environment.depth, platform.catalog.first_depth(platform))
        if heir and (heir.start_failure or heir.cut_short):
            self.gaps.append(f"The baseline's {_devices(platform.devices)} can't be read through {driver_name(heir)}.")
        elif too_shallow or (heir is None and narrowed):
            self.left_out.append(what)
        elif heir is None and platform.driver.chosen:
            self.gaps.append(f"The baseline has {what} from a --driver option. Give the same option again.")
        elif lost := self._unexplained(platform.devices) if heir or platform.driver.is_dump else platform.devices:
            message = f"The platform {platform.name} is gone, with {_devices(lost)}."
            finding = rules.PLATFORM_LOST.on(platform, Fault(None, message, platform.name))
            self.findings.append(replace(finding, device=lost[0].name, subject=f"baseline {platform.id}"))

    def _miss_in_dump(self, partial: Driver, missing: Sequence[Subject]) -> None:
        if missing:
            self.gaps += [partial_message(partial), f"The dump doesn't reach the baseline's {_devices(missing)}."]

    def _compare_platform(self, old: Subject, new: Subject) -> None:
        # A job that is given other devices than the baseline's must not compare one model with another.
        reassigned = self._visible_only or any(map(self.confinement.hiding, old.devices))
        partial = old.driver.is_partial_dump or new.driver.is_partial_dump
        reassigned |= partial
        devices = pair_devices(old, new, by_position=not reassigned)
        if not partial:  # every job has the same CPU
            devices.in_order(lambda device: device.get("device_type") if device.is_cpu else None)
        self.pairs += [(old, new), *devices.pairs]
        if devices.left:
            self.dropped.append(f"{_devices(devices.left)} of {old.backend}")
        if new.driver.is_partial_dump:
            self._miss_in_dump(new.driver, devices.left)
        lost = [] if new.driver.is_partial_dump else self._unexplained(devices.left, new.devices)
        self._report_devices(new, lost, [] if old.driver.is_partial_dump else self._gained(devices, reassigned))

        same_devices = not devices.left and not devices.right
        everywhere: list[Cause] = []
        roots: list[tuple[Subject, Cause]] = []
        for ours, theirs in devices.pairs:
            found = self._changes(ours, theirs, same_devices)
            everywhere += found
            roots += [(ours, cause) for cause in fold(found)]
        found = self._changes(old, new, same_devices)
        roots += [(old, cause) for cause in fold(found, everywhere)]
        self.changes += everywhere + found
        for ours, cause in roots:
            self._report_change(cause, ours)

    def _gained(self, devices: Pairing[Subject], reassigned: bool) -> list[Subject]:
        """The unpaired devices that are the driver's doing. The others came with the job."""
        swapped = reassigned and bool(devices.left)
        others = [device for device in devices.right if swapped or self.confinement.was_hiding(device)]
        self.unseen.update(device.id for device in others)
        what = f"{_devices(others)} of {others[0].backend}" if others else ""
        if others and swapped:
            self.gaps.append(f"The baseline has no match for this job's {what}. Record one that has every device.")
        elif others:
            self.left_out.append(f"{what}, which the baseline's job wasn't given")
        return [device for device in devices.right if device.id not in self.unseen]

    def _report_devices(self, platform: Subject, lost: list[Subject], gained: list[Subject]) -> None:
        was, now = ([one for one in side if one.get("slice_profile")] for side in (lost, gained))
        if was or (now and lost):
            before, after = (tally(one.get("slice_profile") or one.name for one in side) for side in (lost, gained))
            message = f"The slices changed: the baseline's {before} became {after or 'nothing'}."
            return self._report_layout(rules.LAYOUT.on(platform, Fault(None, message, before, after)))
        for device in lost:
            address = device.get("pci_address")
            message = f"The device{f' at {address}' if address else ''} is gone."
            finding = rules.DEVICE_LOST.on(device, Fault(None, message, device.name))
            self.findings.append(replace(finding, subject=f"baseline {device.id}"))
        self.findings += [rules.GAINED.on(one, Fault(None, "The device is new.", None, one.name)) for one in gained]
        return None

    def _report_layout(self, finding: Finding) -> None:
        """Every backend sees a changed layout, and it is one finding."""
        for n, earlier in enumerate(self.findings):
            if earlier.rule == rules.LAYOUT.name:
                self.findings[n] = replace(earlier, related=(*earlier.related, f"{finding.backend}: {finding.message}"))
                return
        self.findings.append(finding)

    def _report_change(self, cause: Cause, old: Subject) -> None:
        row = cause.subject.row(cause.key)
        if cause.change.rule is rules.SHRUNK and (why := self.confinement.cutting(cause, old)):
            self.confined.update((one.subject.id, one.key) for one in (cause, *cause.all_effects()))
            self.gaps.append(
                f"{cause.subject.name} can't be judged in this job, as {why}: {cause.change.fault.message} "
                "Run the check confined as the baseline was."
            )
        elif row.property == "slice_layout":
            self._report_layout(rules.LAYOUT.on(cause.subject, cause.change.fault))
        else:
            self.findings.append(cause.finding())

    def _unexplained(self, missing: Sequence[Subject], seen: Sequence[Subject] = ()) -> list[Subject]:
        """The missing devices that are really lost, where the job has `seen` others. The rest is accounted for here."""
        promised = self.confinement.promised(missing, seen, self.new)
        # A container can be given some GPUs and show no sign of it. One that shows none may have lost them all.
        given_a_gpu = not all(device.is_cpu for device in self.new.devices)
        by_reason: dict[str | None, list[Subject]] = {None: list(promised)}
        for device in (one for one in missing if one not in promised):
            hidden = self.confinement.hiding(device)
            forgiven = self._visible_only and (
                hidden or (not device.is_cpu and (given_a_gpu or self._narrowed(device)))
            )
            by_reason.setdefault("" if forgiven else hidden, []).append(device)
        lost = by_reason.pop(None)
        for reason, devices in by_reason.items():
            what = f"{_devices(devices)} of {devices[0].backend}"
            if reason:
                self.gaps.append(
                    f"This job can't see the baseline's {what}, as {reason}. Lift that, or use --visible-only."
                )
            else:
                self.left_out.append(f"{what}, not given to this job")
        return lost

    def _narrowed(self, device: Subject) -> bool:
        """Whether its backend shows only what the others do, as a variable that it ignores hides the rest."""
        backend = registry.working(device.backend)
        return bool(
            backend and backend.ignores_visibility and hiding_devices(self.new.snapshot.environment.confinement)
        )

    def _changes(self, old: Subject, new: Subject, same_devices: bool) -> list[Cause]:
        self.compared += len(old.answers.keys() & new.answers.keys()) * new.is_device
        self.gaps += answers.gaps(old, new, self.new.snapshot.environment.depth)
        self.dropped += (f"the depth {depth} of {new.backend}" for depth in answers.depths_dropped(old, new))
        return list(answers.changed(old, new, self._tolerances, same_devices=same_devices))


def _devices(devices: Sequence[Subject]) -> str:
    return tally(device.name for device in devices) or count(0, "device")
