"""Numbers strings of bytes in the order in which they first appear.

A string is given by its address and its length. At least `PADDING` bytes must be readable at that
address, however short it is. Up to 16 bytes, its length and its first and last words identify it,
so most look-ups compare three numbers and never touch the stored copy.
"""

import numpy as np

from basketry.engine.addresses import byte_at, word_at
from basketry.engine.bits import prefetch, shift_right
from basketry.engine.compiling import inline, kernel
from basketry.engine.spans import Ints, Records, record_type

PADDING = 8

_ENTRY = record_type("head", "tail", "start", "length")
_EMPTY = -1
_MIXER = 0x5851F42D4C957F2D
_AHEAD = 16


class Interner:
    def __init__(self) -> None:
        self._size = self._n_bytes = 0
        self._slots = np.empty(0, np.int32)
        self._entries = np.empty(0, _ENTRY)
        self._bytes = np.empty(0, np.uint8)

    def number(self, addresses: Ints, lengths: Ints) -> Ints:
        """The int32 number of each string."""
        n_strings, n_bytes = self._size + len(lengths), self._n_bytes + int(lengths.sum()) + PADDING
        if n_bytes > len(self._bytes):
            self._bytes, old = np.empty(2 * n_bytes, np.uint8), self._bytes
            self._bytes[: self._n_bytes] = old[: self._n_bytes]
        if n_strings > len(self._entries):
            self._rebuild(1 << n_strings.bit_length())
        return self._enter(addresses, lengths)

    def strings(self) -> tuple[Ints, Ints]:
        """The offsets and the bytes of the distinct strings."""
        offsets = np.append(self._entries["start"][: self._size], self._n_bytes)
        return offsets, self._bytes[: self._n_bytes].copy()

    def _rebuild(self, capacity: int) -> None:
        """Each known string enters a larger table, and is copied onto itself."""
        known = self._entries[: self._size]
        self._slots = np.full(2 * capacity, _EMPTY, np.int32)
        self._entries = np.empty(capacity, _ENTRY)
        self._size = self._n_bytes = 0
        if len(known):
            self._enter(known["start"] + self._bytes.ctypes.data, known["length"].copy())

    def _enter(self, addresses: Ints, lengths: Ints) -> Ints:
        numbers = np.empty(len(lengths), np.int32)
        table = (self._slots, self._entries, self._bytes, self._bytes.ctypes.data)
        self._size, self._n_bytes = _intern(
            addresses, lengths, numbers, *table, self._size, self._n_bytes
        )
        return numbers


@kernel
def _intern(
    addresses: Ints,
    lengths: Ints,
    numbers: Ints,
    slots: Ints,
    entries: Records,
    stored: Ints,
    stored_address: int,
    size: int,
    n_bytes: int,
) -> tuple[int, int]:
    """Linear probing. All slots are worked out first, so that they can be fetched ahead."""
    mask, last = len(slots) - 1, len(numbers) - 1
    for cell in range(len(numbers)):
        numbers[cell] = _hash(addresses[cell], lengths[cell]) & mask
    for cell in range(len(numbers)):
        prefetch(slots, numbers[min(cell + 2 * _AHEAD, last)])
        prefetch(entries, slots[numbers[min(cell + _AHEAD, last)]])
        address, length, slot = addresses[cell], lengths[cell], numbers[cell]
        head, tail = _ends(address, length)
        while slots[slot] != _EMPTY:
            entry = entries[slots[slot]]
            differences = (entry.head ^ head) | (entry.tail ^ tail) | (entry.length ^ length)
            if not differences and _middles_agree(address, stored_address + entry.start, length):
                break
            slot = (slot + 1) & mask
        if slots[slot] == _EMPTY:
            slots[slot], entry = size, entries[size]
            entry.head, entry.tail, entry.start, entry.length = head, tail, n_bytes, length
            for place in range(length):
                stored[n_bytes + place] = byte_at(address + place)
            size, n_bytes = size + 1, n_bytes + length
        numbers[cell] = slots[slot]
    return size, n_bytes


@inline
def _ends(address: int, length: int) -> tuple[int, int]:
    """The first and the last eight bytes. A shorter string is both, filled up with zeros."""
    own = (1 << 8 * length) - 1 if length < 8 else -1
    return word_at(address) & own, word_at(address + max(length - 8, 0)) & own


@inline
def _hash(address: int, length: int) -> int:
    head, tail = _ends(address, length)
    state = _mixed(head + length)
    for place in range(8, length - 8, 8):
        state = _mixed(state ^ word_at(address + place))
    return _mixed(_mixed(state ^ tail))


@inline
def _mixed(word: int) -> int:
    product = word * _MIXER
    return product ^ shift_right(product, 32)  # type: ignore[no-any-return]


@inline
def _middles_agree(one: int, other: int, length: int) -> bool:
    differences = 0
    for place in range(8, length - 8, 8):
        differences |= word_at(one + place) ^ word_at(other + place)
    return differences == 0
