"""The `baseline` family."""

from xcheck.rules.finding import Rule

_IF_INTENDED = "If the change is intended, run `xcheck record --update`."
_REGRESSION = f"Check what changed on the machine, and roll the driver back if programs rely on it. {_IF_INTENDED}"
_NOTHING = "Nothing. `xcheck record` takes it into the baseline."
_FORCE = "If it was removed on purpose, run `xcheck record --update --force`."

PLATFORM_LOST = Rule(
    "baseline.platform_lost",
    "error",
    "A platform of the baseline is gone, with all its devices.",
    f"Check that its driver is still installed and registered. {_FORCE}",
)
DEVICE_LOST = Rule(
    "baseline.device_lost",
    "error",
    "A device of the baseline is gone.",
    f"Read the kernel's log. {_FORCE}",
)
LAYOUT = Rule(
    "baseline.layout",
    "error",
    "The GPUs are cut into other slices than in the baseline.",
    "Restore the layout. If it is intended, run `xcheck record --update --force`.",
)
QUERY_LOST = Rule("baseline.query_lost", "error", "A query that the baseline answered now fails.", _REGRESSION)
LOST = Rule("baseline.lost", "error", "An extension, flag or capability of the baseline is gone.", _REGRESSION)
SHRUNK = Rule("baseline.shrunk", "error", "A limit or API version fell, or a requirement rose.", _REGRESSION)
CHANGED = Rule("baseline.changed", "error", "An exact value that programs build on is different.", _REGRESSION)
RENAMED = Rule(
    "baseline.renamed",
    "warning",
    "A name or setting is different. That is harmless, unless a program matches on it.",
    _IF_INTENDED,
)
DOWNGRADED = Rule("baseline.downgraded", "warning", "A driver or extension is older than it was.", _IF_INTENDED)
UPGRADED = Rule("baseline.upgraded", "info", "A driver, extension or API version is newer than it was.", _NOTHING)
GAINED = Rule("baseline.gained", "info", "A new device, query, extension or flag, or a better limit.", _NOTHING)
EXPECTED = Rule(
    "baseline.expected",
    "info",
    "A change that loses nothing: within tolerance, a hint, a withdrawn flag, or a query that nothing requires.",
    _NOTHING,
)

RULES = (
    PLATFORM_LOST, DEVICE_LOST, LAYOUT, QUERY_LOST, LOST, SHRUNK, CHANGED, RENAMED, DOWNGRADED, UPGRADED, GAINED,
    EXPECTED,
)  # fmt: skip
