"""Declared types: how many bytes an answer has, and the plain value that they stand for."""

import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import TypeAlias

from xcheck.snapshot.model import Value

Handles: TypeAlias = Mapping[int, str]
"""Names for the addresses that a probe knows. Addresses change with each run; the names are stored."""

POINTER_SIZE = 8 if sys.maxsize > 2**32 else 4


class ValueType:
    """Also the type of a value that comes decoded from a library, or has no value at all."""

    size: int | None = None  # of the whole answer, where the type fixes it
    stride = 1  # otherwise the size is a multiple of this
    plain: tuple[type, ...] = (object,)  # what a stored value may be
    versioned = False  # a set whose members are "NAME VERSION"
    withdrawn: Collection[str] = ()  # members that the spec no longer has

    def __init__(self, name: str = "") -> None:
        self.name = name

    def decode(self, raw: bytes, handles: Handles) -> Value:
        """The plain value, or None if the bytes can't be one."""
        return None

    def accepts(self, value: Value) -> bool:
        return isinstance(value, self.plain)

    def current(self, value: Value) -> Value:
        """A stored value in today's spelling."""
        return value


class Int(ValueType):
    size: int
    plain: tuple[type, ...] = (int, float)  # jq saves a large integer as a float

    def __init__(self, name: str, size: int, *, signed: bool = False) -> None:
        self.name, self.size, self.signed = name, size, signed

    def decode(self, raw: bytes, handles: Handles) -> Value:
        # An integer of the wrong width is a size fault, but its value can still be compared.
        if not 0 < len(raw) <= 8:
            return None
        return self.from_number(int.from_bytes(raw[: self.size], sys.byteorder, signed=self.signed))

    def from_number(self, number: int) -> Value:
        return number

    def accepts(self, value: Value) -> bool:
        # Arithmetic on a huge integer overflows. The bound leaves room for jq, which rounds 2**64 - 1 up.
        return isinstance(value, self.plain) and not (isinstance(value, int | float) and abs(value) > 2**65)


class Bool(Int):
    """True or False. Any other number stays a number, for a rule to find."""

    def from_number(self, number: int) -> Value:
        return bool(number) if number in (0, 1) else number


class Count(Int):
    """A count that varies from run to run, such as references. Only "is it positive?" is kept."""

    def from_number(self, number: int) -> Value:
        return number > 0


class Enum(Int):
    """The constant's name, or its number in hex where it has none."""

    plain: tuple[type, ...] = (str,)

    def __init__(
        self, name: str, size: int, names: Mapping[int, str], *, aliases: Mapping[str, int] | None = None
    ) -> None:
        super().__init__(name, size)
        self.names, self.aliases = names, aliases or {}

    def from_number(self, number: int) -> Value:
        return self._spell(number)

    def number(self, name: str) -> int | None:
        known = {known_name: number for number, known_name in self.names.items()} | dict(self.aliases)
        try:
            return known[name] if name in known else int(name, 16)
        except ValueError:
            return None

    def current(self, value: Value) -> Value:
        number = self.number(value)
        return value if number is None else self._spell(number)

    def _spell(self, number: int) -> str:
        return self.names.get(number) or hex(number)


class Flags(Enum):
    """The names of the bits that are set, lowest first."""

    def __init__(
        self,
        name: str,
        size: int,
        names: Mapping[int, str],
        *,
        aliases: Mapping[str, int] | None = None,
        withdrawn: Collection[str] = (),
    ) -> None:
        super().__init__(name, size, names, aliases=aliases)
        self.withdrawn = withdrawn

    def from_number(self, number: int) -> Value:
        return [self._spell(1 << bit) for bit in range(number.bit_length()) if number >> bit & 1]

    def accepts(self, value: Value) -> bool:
        return _is_list_of_text(value)

    def current(self, value: Value) -> Value:
        return [Enum.current(self, member) for member in value]


class Handle(ValueType):
    """The name of the object that a handle or pointer refers to: "null", a known one, or "other"."""

    size = POINTER_SIZE
    plain = (str,)

    def decode(self, raw: bytes, handles: Handles) -> Value:
        if not 0 < len(raw) <= POINTER_SIZE:
            return None
        address = int.from_bytes(raw, sys.byteorder)
        return handles.get(address, "other") if address else "null"


class Text(ValueType):
    plain: tuple[type, ...] = (str,)

    def decode(self, raw: bytes, handles: Handles) -> Value:
        return self.from_text(raw.partition(b"\0")[0].decode(errors="backslashreplace"))

    def from_text(self, text: str) -> Value:
        return text


class Words(Text):
    """A string that lists a set. Order and spacing mean nothing, so the members are kept sorted."""

    def __init__(self, name: str, separator: str | None = None) -> None:
        self.name, self.separator = name, separator

    def from_text(self, text: str) -> Value:
        return sorted(word for part in text.split(self.separator) if (word := part.strip()))

    def accepts(self, value: Value) -> bool:
        return _is_list_of_text(value)


class Custom(ValueType):
    """A type of fixed size with a decoder of its own."""

    size: int

    def __init__(self, name: str, size: int, decode: Callable[[bytes], Value], plain: type = str) -> None:
        self.name, self.size, self._decode, self.plain = name, size, decode, (plain,)

    def decode(self, raw: bytes, handles: Handles) -> Value:
        return self._decode(raw) if len(raw) == self.size else None


class Array(ValueType):
    """Elements of one type. With `unordered` they form a set, and are kept sorted."""

    def __init__(
        self,
        element: ValueType,
        *,
        length: int | None = None,
        unordered: bool = False,
        versioned: bool = False,
    ) -> None:
        assert element.size, "an array's elements need a fixed size"
        self.name = f"{element.name}[{length or ''}]"
        self.element, self.stride, self.size = element, element.size, length and length * element.size
        self.unordered, self.versioned = unordered or versioned, versioned

    def decode(self, raw: bytes, handles: Handles) -> Value:
        if len(raw) % self.stride:
            return None
        starts = range(0, len(raw), self.stride)
        values = [self.element.decode(raw[start : start + self.stride], handles) for start in starts]
        return sorted(values) if self.unordered else values

    def accepts(self, value: Value) -> bool:
        return isinstance(value, list) and all(map(self.element.accepts, value))

    def current(self, value: Value) -> Value:
        return [self.element.current(member) for member in value]


class Fields(ValueType):
    """A C struct without padding, as an object with a key for each field."""

    size: int

    def __init__(self, name: str, fields: Sequence[tuple[str, ValueType]]) -> None:
        self.name, self.fields, self.size = name, dict(fields), sum(kind.size or 0 for _, kind in fields)

    def decode(self, raw: bytes, handles: Handles) -> Value:
        if len(raw) != self.size:
            return None
        value, start = {}, 0
        for field_name, kind in self.fields.items():
            end = start + (kind.size or 0)
            value[field_name], start = kind.decode(raw[start:end], handles), end
        return value

    def accepts(self, value: Value) -> bool:
        return (
            isinstance(value, dict)
            and value.keys() == self.fields.keys()
            and all(kind.accepts(value[field_name]) for field_name, kind in self.fields.items())
        )


def uuid_text(raw: bytes) -> str:
    digits = raw.hex()
    return "-".join(digits[start:end] for start, end in ((0, 8), (8, 12), (12, 16), (16, 20), (20, 32)))


def pci_text(domain: int, bus: int, device: int, function: int = 0) -> str:
    """The schema's spelling of a PCI address."""
    return f"{domain:04x}:{bus:02x}:{device:02x}.{function:x}"


def pci_from_text(text: str) -> str | None:
    """The same, from any spelling of domain:bus:device.function."""
    found = re.fullmatch(r"([0-9a-f]{1,8}):([0-9a-f]{2}):([0-9a-f]{2})\.([0-7])", text.strip().lower())
    return found and pci_text(*(int(part, 16) for part in found.groups()))


def schema_word(affixes: str) -> Callable[[str], str]:
    """Spells a constant as the schema does: in lower case, and without what the pattern `affixes` matches."""
    return lambda name: re.sub(affixes, "", name).lower()


def schema_words(affixes: str) -> Callable[[list[str]], list[str]]:
    """The same, for a set of constants."""
    return lambda names: sorted(map(schema_word(affixes), names))


def _is_list_of_text(value: Value) -> bool:
    return isinstance(value, list) and all(isinstance(member, str) for member in value)
