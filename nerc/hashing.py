"""Stable 64-bit hashes of strings, and a table that finds them. Stored models depend on these values."""

import numpy as np

from nerc.arrays import Array, Column, string_buffers, to_arrow, to_numpy
from nerc.kernels import kernel

EMPTY = np.uint64(0xCBF29CE484222325)  # the hash of the empty string


@kernel(inline="always")
def mix(seed: np.uint64, value: np.uint64) -> np.uint64:
    """Combine two hashes; the order matters."""
    mixed = (seed * np.uint64(0x9E3779B97F4A7C15) + value) * np.uint64(0xBF58476D1CE4E5B9)
    return mixed ^ (mixed >> np.uint64(31))


@kernel(inline="always")
def hash_byte(value: np.uint64, byte: np.uint8) -> np.uint64:
    """One step of FNV-1a."""
    return (value ^ np.uint64(byte)) * np.uint64(0x100000001B3)


@kernel(inline="always")
def hash_bytes(data: Array, start: int, end: int) -> np.uint64:
    value = EMPTY
    for i in range(np.uint64(start), np.uint64(end)):
        value = hash_byte(value, data[i])
    return value


@kernel()
def _hash_all(offsets: Array, data: Array) -> Array:
    hashes = np.empty(len(offsets) - 1, np.uint64)
    for i in range(len(hashes)):
        hashes[i] = hash_bytes(data, offsets[i], offsets[i + 1])
    return hashes


def hash_strings(column: Column) -> Array:
    """One uint64 per string."""
    return _hash_all(*string_buffers(column))


@kernel(inline="always")
def _home(key: np.uint64, mask: np.uint64) -> np.uint64:
    return (key ^ (key >> np.uint64(32))) & mask


@kernel(inline="always")
def probe(table: Array, key: np.uint64) -> np.uint64:
    """The slot that holds ``key``, or the empty slot where it belongs.

    ``table`` has a power of two of rows, each a key and its position plus one; 0 there marks an empty slot.
    """
    mask = np.uint64(len(table) - 1)
    slot = _home(key, mask)
    while table[slot, 1] and table[slot, 0] != key:
        slot = (slot + np.uint64(1)) & mask
    return slot


@kernel(inline="always")
def find(table: Array, key: np.uint64) -> int:
    """The position of ``key`` among the keys given to ``build_table``, or -1."""
    return np.int64(table[probe(table, key), 1]) - 1  # type: ignore[return-value]


@kernel()
def build_table(keys: Array) -> Array:
    """An open-addressing table over uint64 keys. Of equal keys, the first counts."""
    size = 2
    while size < 2 * len(keys) + 1:
        size *= 2
    table = np.zeros((size, 2), np.uint64)
    for i in range(len(keys)):
        slot = probe(table, keys[i])
        if not table[slot, 1]:
            table[slot, 0] = keys[i]
            table[slot, 1] = i + 1
    return table


@kernel()
def find_all(table: Array, keys: Array) -> Array:
    """``find`` for each key."""
    positions, mask = np.empty(len(keys), np.int32), np.uint64(len(table) - 1)
    crowded = np.empty(512, np.uint64)
    for start in range(0, len(keys), len(crowded)):
        # The first slot settles most keys. Without branches, the processor waits for many slots at once.
        count = np.uint64(0)
        for i in range(np.uint64(start), np.uint64(min(start + len(crowded), len(keys)))):
            slot = _home(keys[i], mask)
            positions[i], crowded[count] = np.int64(table[slot, 1]) - 1, i
            count += np.uint64((table[slot, 1] != 0) & (table[slot, 0] != keys[i]))
        for i in crowded[:count]:
            positions[i] = find(table, keys[i])
    return positions


def numbered(keys: Array) -> tuple[Array, Array]:
    """The distinct keys in order of appearance, and each key's place among them."""
    encoded = to_arrow(keys.ravel()).dictionary_encode()
    return to_numpy(encoded.dictionary), to_numpy(encoded).reshape(keys.shape)
