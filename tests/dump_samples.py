"""Dumps of one real H100 machine, and ways to look at what xcheck makes of a dump."""

from pathlib import Path

import xcheck

FIXTURES = Path(__file__).parent / "fixtures"
CLINFO = ["clinfo.txt", "clinfo.raw.txt", "clinfo.json"]
H100 = [*CLINFO, "devicequery.txt", "devicequerydrv.txt", "nvidia-smi.xml"]


def h100(name):
    return FIXTURES / f"h100-{name}"


def saved(content, name="dump.txt"):
    """Tests run in a folder of their own."""
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode(errors="surrogatepass"))
    return Path(name)


def imported(content):
    return xcheck.load(saved(content))


def answers(snapshot):
    """Those of the last device and its platform."""
    platform = snapshot.drivers[-1].platforms[-1]
    return platform.answers | platform.devices[-1].answers | platform.devices[-1].identity


def changes(result):
    return [finding.message for finding in result.findings if finding.rule.startswith("baseline.")]
