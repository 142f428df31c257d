"""Telling boards apart, however they were written."""

import zlib

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from minmoves_solvers.codec.decoding import Decoded

_ODD = np.uint64(0x9E3779B97F4A7C15)


def keys_of(decoded: Decoded, others: dict[int, str]) -> tuple[pa.Array, NDArray[np.uint32]]:
    """Give each row a key, and a hash of it. `others` has a text for each row that is no board.

    Keys are equal exactly if the game, the cells and the start are, or else those texts.
    """
    texts = [b"?" + text.encode() for text in others.values()]
    keys = [pa.array(texts, pa.large_binary())]
    hashes = [np.array([zlib.crc32(text) for text in texts], np.uint32)]
    positions = [np.fromiter(others, np.intp, len(others))]
    for group in decoded.groups:
        keys.append(group.keys())
        hashes.append(_hashes_of(keys[-1]))
        positions.append(group.positions)
    if not others and len(decoded.groups) == 1:
        return keys[1], hashes[1]
    order = np.argsort(np.concatenate(positions), kind="stable")
    return pa.concat_arrays(keys).take(order), np.concatenate(hashes)[order]


def _hashes_of(keys: pa.Array) -> NDArray[np.uint32]:
    """Hash keys of one length, the same way in every process."""
    width = len(keys[0].as_py()) if len(keys) else 0
    padded = np.zeros((len(keys), -(-width // 4) * 4), np.uint8)
    padded[:, :width] = np.frombuffer(keys.buffers()[2], np.uint8).reshape(len(keys), width)
    words = padded.view(np.uint32)
    factors = np.cumprod(np.full(words.shape[1], _ODD))
    return np.asarray(np.einsum("ij,j->i", words, factors) >> np.uint64(32), np.uint32)


def ranks_among_equals(codes: NDArray[np.integer]) -> NDArray[np.int64]:
    """Count, for each code, the earlier ones that are equal to it."""
    ranks = np.zeros(len(codes), np.int64)
    repeated = np.flatnonzero(np.bincount(codes)[codes] > 1)
    order = repeated[np.argsort(codes[repeated], kind="stable")]
    ranks[order] = np.arange(len(order)) - np.searchsorted(codes[order], codes[order])
    return ranks


def paired_in_order(ours: NDArray[np.integer], theirs: NDArray[np.integer]) -> NDArray[np.int64]:
    """Give each of our codes the place of its partner among theirs, or -1.

    The second 7 of ours pairs with the second 7 of theirs, if they have as many.
    """
    counts = np.bincount(theirs, minlength=int(ours.max(initial=0)) + 1)
    firsts, places = np.cumsum(counts) - counts, np.full(len(theirs) + 1, -1)
    places[firsts[theirs] + ranks_among_equals(theirs)] = np.arange(len(theirs))
    ranks = ranks_among_equals(ours)
    return np.asarray(places[np.where(ranks < counts[ours], firsts[ours] + ranks, -1)])


def codes_of(first: pa.Array, second: pa.Array) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    """Number the distinct keys of two columns together."""
    coded = pa.concat_arrays([first, second]).dictionary_encode(null_encoding="encode")
    codes = coded.indices.to_numpy()
    return codes[: len(first)], codes[len(first) :]
