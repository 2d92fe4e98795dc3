"""Everything that a backend needs from xcheck. See docs/backends.md."""

from xcheck.backend import Absent, Backend, Difference, Importer, Runtime, Search
from xcheck.catalog.schema import PROPERTIES, Worse
from xcheck.catalog.table import DEVICE_SET, Catalog, Derived, Row, Standing
from xcheck.catalog.types import (
    POINTER_SIZE,
    Array,
    Bool,
    Count,
    Custom,
    Enum,
    Fields,
    Flags,
    Handle,
    Handles,
    Int,
    Text,
    ValueType,
    Words,
    pci_from_text,
    pci_text,
    uuid_text,
)
from xcheck.dumps import LONGEST_DUMP_VALUE, MOST_DUMP_ITEMS, Labels, dump_lines, require_few, store
from xcheck.errors import XcheckError, suggestion
from xcheck.loading import load
from xcheck.machine import Subject
from xcheck.probing.confinement import denied_files, host_memory_available, memory_is_limited
from xcheck.probing.libraries import find_library, is_foreign_library, libraries_in
from xcheck.probing.protocol import Api, FixedCall, SizedCall
from xcheck.probing.session import Busy, CannotProbe, DriverError, NotAsked, Session, StartFailure, Target
from xcheck.registry import catalog as catalog_of
from xcheck.rules.finding import Fault, Rule, rule
from xcheck.snapshot.model import REPLAY, Answer, Device, Driver, Failure, Platform, Record, Value, depth_of, split_key
from xcheck.wording import human, install_extra, listing

__all__ = [
    "DEVICE_SET",
    "LONGEST_DUMP_VALUE",
    "MOST_DUMP_ITEMS",
    "POINTER_SIZE",
    "PROPERTIES",
    "REPLAY",
    "Absent",
    "Answer",
    "Api",
    "Array",
    "Backend",
    "Bool",
    "Busy",
    "CannotProbe",
    "Catalog",
    "Count",
    "Custom",
    "Derived",
    "Device",
    "Difference",
    "Driver",
    "DriverError",
    "Enum",
    "Failure",
    "Fault",
    "Fields",
    "FixedCall",
    "Flags",
    "Handle",
    "Handles",
    "Importer",
    "Int",
    "Labels",
    "NotAsked",
    "Platform",
    "Record",
    "Row",
    "Rule",
    "Runtime",
    "Search",
    "Session",
    "SizedCall",
    "Standing",
    "StartFailure",
    "Subject",
    "Target",
    "Text",
    "Value",
    "ValueType",
    "Words",
    "Worse",
    "XcheckError",
    "catalog_of",
    "denied_files",
    "depth_of",
    "dump_lines",
    "find_library",
    "host_memory_available",
    "human",
    "install_extra",
    "is_foreign_library",
    "libraries_in",
    "listing",
    "load",
    "memory_is_limited",
    "pci_from_text",
    "pci_text",
    "require_few",
    "rule",
    "split_key",
    "store",
    "suggestion",
    "uuid_text",
]  # fmt: skip
