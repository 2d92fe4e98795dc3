"""The `cross` family: backend against backend, for one device."""

from collections import Counter
from collections.abc import Iterator

from msgspec.structs import replace

from xcheck.catalog.schema import PROPERTIES, Worse
from xcheck.machine import Machine, Subject
from xcheck.rules.finding import Fault, Finding, Rule
from xcheck.witnesses import disagreements, layer_of, links
from xcheck.wording import human_pair

MISMATCH = Rule(
    "cross.mismatch",
    "error",
    "Two backends contradict each other about one device. Where the pairing is only a guess, it is a warning.",
    "One of them is wrong: `xcheck show` has both side by side. Report it to that one's vendor.",
)
UNPAIRED = Rule(
    "cross.unpaired",
    "info",
    "A layer's device can't be paired with a native device under it, so it was not cross-checked.",
    "Include the native backend in the run. If the device has none, there is nothing to do.",
)


def findings(machine: Machine) -> Iterator[Finding]:
    found = links(machine)
    conflicts = [(link, one.property) for link in found for one in disagreements(link) if one.reason is None]
    accused = Counter((view.id, name) for link, name in conflicts for view in (link.first, link.second))
    reported = set()
    for link, name in conflicts:
        # One wrong witness among three is one finding, against the odd one out.
        witness, suspect = link.first, link.second
        if not layer_of(suspect.backend) and accused[witness.id, name] > accused[suspect.id, name]:
            witness, suspect = suspect, witness
        if (suspect.id, name) not in reported:
            reported.add((suspect.id, name))
            yield _mismatch(suspect, witness, name, link.certain)

    paired = {link.second.id for link in found}
    for device in machine.devices:
        if (under := layer_of(device.backend)) and device.id not in paired:
            message = f"Not cross-checked: no device of {' or '.join(under)} can be paired with it."
            yield UNPAIRED.on(device, Fault(None, message))


def _mismatch(suspect: Subject, witness: Subject, name: str, certain: bool) -> Finding:
    actual, expected = suspect.readings[name], witness.readings[name]
    ours, theirs = human_pair(actual.value, expected.value, PROPERTIES[name].unit)
    message = (
        f"{name} is {ours} in {suspect.backend} ({actual.query}), but {theirs} in {witness.backend} ({expected.query})."
    )
    if not certain:
        message += " The two are paired only by their name or position."
    # A twin has other identities, and the same fault.
    is_identity = PROPERTIES[name].worse is Worse.IDENTITY
    wanted, given = ("equal", "different") if is_identity else (expected.value, actual.value)
    fault = Fault(actual.query, message, wanted, given, None if certain else "warning")
    return replace(MISMATCH.on(suspect, fault), property=name)


RULES = (MISMATCH, UNPAIRED)
