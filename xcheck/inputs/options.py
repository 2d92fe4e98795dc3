"""The options that commands share, merged with the configuration's defaults."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TypedDict

from xcheck.config import Config, load_config
from xcheck.errors import XcheckError, suggestion
from xcheck.files import StrPath
from xcheck.probing.probe import DEFAULT_TIMEOUT, Request
from xcheck.rules.finding import SEVERITIES, Severity
from xcheck.snapshot.model import Depth

BASELINE_VARIABLE = "XCHECK_BASELINE"
DEFAULT_BASELINE = "baselines/"


class Options(TypedDict, total=False):
    """Keyword arguments of the API's functions. Each means what the command-line option does."""

    backends: Sequence[str] | None
    drivers: Mapping[str, StrPath | Sequence[StrPath]] | None
    depth: Depth | None
    timeout: float | None
    inject: Sequence[str] | None
    visible_only: bool
    fail_on: Severity | None
    config: StrPath | Config | None


class Settings:
    def __init__(self, options: Options) -> None:
        for name in options.keys() - Options.__optional_keys__:
            raise TypeError(f"There is no option {name!r}.{suggestion(name, Options.__optional_keys__)}")
        config = options.get("config")
        self.config = config if isinstance(config, Config) else load_config(config)
        defaults = self.config.defaults
        self.backends = list(options.get("backends") or defaults.backend)
        self.drivers = {name: _paths(given) for name, given in (options.get("drivers") or {}).items()}
        self.depth = options.get("depth") or defaults.depth
        self.visible_only = options.get("visible_only") or defaults.visible_only
        self.fail_on = options.get("fail_on") or defaults.fail_on
        self.faults = list(options.get("inject") or ())
        timeout = options.get("timeout")
        self.timeout = (defaults.timeout or DEFAULT_TIMEOUT) if timeout is None else timeout
        if self.fail_on not in SEVERITIES:
            raise XcheckError(f"There is no severity {self.fail_on!r}. Choose from {', '.join(SEVERITIES)}.")

    def request(self, backends: Sequence[str] = (), depth: Depth = "objects") -> Request:
        """What to probe. The arguments count where the user has said nothing."""
        return Request(
            backends=self.backends or backends,
            drivers=self.drivers,
            depth=self.depth or depth,
            timeout=self.timeout,
            faults=self.faults,
        )

    def baseline(self, given: StrPath | None) -> StrPath:
        if given == "":
            raise XcheckError("--baseline is empty, as from a variable that isn't set. Give it a path.")
        return self.baseline_places(given)[0]

    def baseline_places(self, given: StrPath | None) -> list[StrPath]:
        """Where this run's baseline is, and then where another run's would be."""
        places = (given, os.environ.get(BASELINE_VARIABLE), self.config.defaults.baseline, DEFAULT_BASELINE)
        return [place for place in places if place]


def _paths(given: StrPath | Sequence[StrPath]) -> list[Path]:
    return [Path(given)] if isinstance(given, str | os.PathLike) else [Path(path) for path in given]
