"""The names that `import xcheck` gives."""

from xcheck.commands.check import check
from xcheck.commands.explain import Explanation, explain
from xcheck.commands.fleet import fleet
from xcheck.commands.history import history
from xcheck.commands.inspect import diff, lint, probe, show
from xcheck.commands.record import record
from xcheck.commands.validate import validate
from xcheck.config import Config, load_config
from xcheck.errors import XcheckError
from xcheck.inputs.options import Options
from xcheck.inventory import DeviceView, devices
from xcheck.loading import load, save
from xcheck.reports import render
from xcheck.result import Group, History, Result, Step, Unread
from xcheck.rules.finding import Finding
from xcheck.snapshot.model import Snapshot
from xcheck.version import __version__

__all__ = [
    "Config",
    "DeviceView",
    "Explanation",
    "Finding",
    "Group",
    "History",
    "Options",
    "Result",
    "Snapshot",
    "Step",
    "Unread",
    "XcheckError",
    "__version__",
    "check",
    "devices",
    "diff",
    "explain",
    "fleet",
    "history",
    "lint",
    "load",
    "load_config",
    "probe",
    "record",
    "render",
    "save",
    "show",
    "validate",
]
