"""Starts the drivers of a plain `xcheck check` before Typer is imported.

A GPU driver takes as long to start as Python takes to load the command line and the rules, so doing both
at once halves a nightly run. This is only a guess at the arguments: Typer still reads them, and the probe
is used only if it turns out to be the one that was asked for.
"""

import os
from collections.abc import Sequence
from contextlib import suppress
from getopt import gnu_getopt
from typing import Any

from xcheck.inputs.nightly import likely_request
from xcheck.inputs.options import Settings
from xcheck.probing.probe import start_early

_PLAIN = "baseline= backend= depth= timeout= config= save= format= output= fail-on= visible-only verbose"


def take_head_start(arguments: Sequence[str]) -> None:
    with suppress(Exception):  # whatever is wrong, the command itself will say
        pairs, others = gnu_getopt(list(arguments), "v", _PLAIN.split())
        given: dict[str, Any] = dict(pairs)
        if "--config" in given and not os.path.isfile(given["--config"]):
            return  # a pipe can be read only once
        settings = Settings(
            {
                "backends": [value for option, value in pairs if option == "--backend"],
                "depth": given.get("--depth"),
                "timeout": float(given["--timeout"]) if "--timeout" in given else None,
                "config": given.get("--config"),
            }
        )
        if not others and (request := likely_request(settings, settings.baseline(given.get("--baseline")))):
            start_early(request)
