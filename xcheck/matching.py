"""Says which platform or device on one side is which on the other."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Generic, TypeVar

from xcheck.machine import Subject

_Item = TypeVar("_Item")


class Pairing(Generic[_Item]):
    """Pairs items by one key after another. `left` and `right` are those that are still alone."""

    def __init__(self, left: Iterable[_Item], right: Iterable[_Item]) -> None:
        self.left, self.right = list(left), list(right)
        self.pairs: list[tuple[_Item, _Item]] = []

    def by_unique(self, *keys: Callable[[_Item], Hashable | None]) -> None:
        """A key counts only where one item on each side has it."""
        for key in keys:
            self._pair(key, unique=True)

    def in_order(self, key: Callable[[_Item], Hashable | None]) -> None:
        """Items that share a key are paired by their position."""
        self._pair(key, unique=False)

    def _pair(self, key: Callable[[_Item], Hashable | None], *, unique: bool) -> None:
        if not (self.left and self.right):
            return
        left, right = _grouped(self.left, key), _grouped(self.right, key)
        shared = [(items, right[value]) for value, items in left.items() if value in right]
        for ours, theirs in shared:
            if not unique or len(ours) == len(theirs) == 1:
                self.pairs += zip(ours, theirs, strict=False)
        taken = {id(item) for pair in self.pairs for item in pair}
        self.left = [item for item in self.left if id(item) not in taken]
        self.right = [item for item in self.right if id(item) not in taken]


def uuid(device: Subject) -> Hashable | None:
    return _unless_null(device.get("uuid"))


def pci_address(device: Subject) -> Hashable | None:
    """With the profile, since a slice shares its address with its parent and its siblings."""
    address = _unless_null(device.get("pci_address"))
    return address and (address, device.get("slice_profile"))


def _unless_null(identity: object) -> str | None:
    return identity if isinstance(identity, str) and identity.strip("0-:.") else None


def _grouped(items: Sequence[_Item], key: Callable[[_Item], Hashable | None]) -> dict[Hashable, list[_Item]]:
    groups: dict[Hashable, list[_Item]] = {}
    for item in items:
        if (value := key(item)) is not None:
            groups.setdefault(value, []).append(item)
    return groups
