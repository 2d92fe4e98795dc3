"""xcheck.toml: defaults for options, tolerances, severities and waivers."""

import datetime
import os
import re
from collections.abc import Iterator
from fnmatch import filter as matching
from pathlib import Path
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct, field
from msgspec.structs import replace

from xcheck import files, registry
from xcheck.errors import XcheckError, suggestion
from xcheck.files import StrPath
from xcheck.rules.finding import SEVERITIES, Severity
from xcheck.snapshot.model import DEPTHS, Depth

DEFAULT_FILE = "xcheck.toml"
_MAX_BYTES = 1 << 20
_UNKNOWN_KEY = re.compile(r"unknown field `(.*?)`(?: - at `\$\.(\w+))?")


class _Table(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


class Defaults(_Table, frozen=True, kw_only=True):
    """There is no default for --driver: a file in the current folder must not make xcheck load a library."""

    baseline: str | None = None
    backend: list[str] = field(default_factory=list)
    depth: Depth | None = None
    timeout: Annotated[float, Meta(gt=0)] | None = None
    visible_only: bool = False
    fail_on: Severity = "error"
    format: str = "text"
    output: dict[str, str] = field(default_factory=dict)


class Waiver(_Table, frozen=True, kw_only=True):
    reason: Annotated[str, Meta(pattern=r"\S")]
    rule: str | None = None
    query: str | None = None
    device: str | None = None
    driver_version: str | None = None
    backend: str | None = None
    value: str | None = None
    expires: datetime.date | None = None

    @property
    def conditions(self) -> dict[str, str]:
        names = ("rule", "query", "device", "driver_version", "backend", "value")
        return {name: pattern for name in names if (pattern := getattr(self, name)) is not None}


class Config(_Table, frozen=True, kw_only=True):
    defaults: Defaults = field(default_factory=Defaults)
    tolerance: dict[str, Annotated[float, Meta(ge=0, le=100)]] = field(default_factory=dict)
    severity: dict[str, Severity] = field(default_factory=dict)
    waiver: list[Waiver] = field(default_factory=list)


def load_config(path: StrPath | None = None) -> Config:
    """The file's settings; by default those of xcheck.toml, if there is one."""
    if path is None and not os.path.lexists(DEFAULT_FILE):
        return Config()
    path = DEFAULT_FILE if path is None else path
    text = files.read_text(path)
    try:
        return _resolved(_decode(text), Path(path).parent)
    except XcheckError as error:
        raise XcheckError(f"Can't use {files.label(path)}: {error}") from error


def _decode(text: str) -> Config:
    if len(text) > _MAX_BYTES:
        raise XcheckError("it is over the limit of 1 MiB.")
    try:
        tables = msgspec.toml.decode(text)
        if isinstance(families := tables.get("severity"), dict):
            tables["severity"] = dict(_undotted(families))
        return msgspec.convert(tables, Config)
    except RecursionError as error:
        raise XcheckError("it nests too deeply.") from error
    except msgspec.DecodeError as error:
        raise XcheckError(_in_plain_words(str(error))) from error


def _in_plain_words(error: str) -> str:
    if unknown := _UNKNOWN_KEY.search(error):
        key, table = unknown.groups()
        shapes: dict[str | None, Any] = {None: Config, "defaults": Defaults, "waiver": Waiver}
        keys = shapes[table].__struct_fields__
        misplaced = " Put it under [defaults]." if key in Defaults.__struct_fields__ else ""
        hint = misplaced or suggestion(key, keys) or f" Use {', '.join(keys)}."
        return f"there is no key {key!r}{f' in [{table}]' if table else ''}.{hint}"
    if error.endswith("`$.waiver`"):
        return "each waiver starts with [[waiver]], in double brackets."
    choices = DEPTHS if "depth" in error else SEVERITIES
    hint = f" Choose from {', '.join(choices)}." if "enum value" in error else ""
    return f"{error.replace('`$.', '`').replace('[...]', '')}.{hint}"


def _undotted(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML reads a rule's name without quotes as a table named after its family."""
    for key, value in table.items():
        yield from (
            ((f"{key}.{name}", one) for name, one in value.items()) if isinstance(value, dict) else [(key, value)]
        )


def _resolved(config: Config, folder: Path) -> Config:
    """With its names checked, and its paths taken from the file's own folder."""
    from xcheck import vocabulary  # loads every rule, which a run without a file doesn't need yet

    for pattern in (*config.severity, *(waiver.rule for waiver in config.waiver if waiver.rule)):
        if not matching(names := vocabulary.rule_names(), pattern):
            raise XcheckError(f"there is no rule {pattern!r}.{suggestion(pattern, names)}")
    for pattern in (waiver.backend for waiver in config.waiver if waiver.backend):
        if not matching(registry.entry_points(), pattern):
            registry.require_known(pattern)
    if any(not waiver.conditions for waiver in config.waiver):
        raise XcheckError("a waiver would match every finding. Give it a rule, query, device or driver_version.")
    defaults = config.defaults
    return replace(
        config,
        tolerance={vocabulary.property_or_query(name): percent for name, percent in config.tolerance.items()},
        defaults=replace(
            defaults,
            baseline=defaults.baseline and os.path.join(folder, defaults.baseline),
            output={name: os.path.join(folder, file) for name, file in defaults.output.items()},
        ),
    )
