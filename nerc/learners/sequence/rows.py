"""Adding rows of scores, which is most of the work of training and tagging."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from nerc.arrays import Array
from nerc.kernels import kernel

LANES = 16
REACH = 2
WINDOW = 2 * REACH + 1


def padded(width: int) -> int:
    """The row width that ``add_row`` needs to hold this many numbers."""
    return max(1, -(-width // LANES)) * LANES


def aligned(matrix: Array) -> Array:
    """A float32 copy in which no ``LANES`` numbers of a row straddle two cache lines."""
    room = np.empty(matrix.size + LANES, np.float32)
    copy = room[-room.ctypes.data // 4 % LANES :][: matrix.size].reshape(matrix.shape)
    copy[:] = matrix
    return copy


def _add_row(_: Any, target: Any, i: Any, source: Any, j: Any, scale: Any) -> Any:
    """``target[i] += scale * source[j]`` for C-ordered float32 matrices of one ``padded`` width.

    Rows are too short for LLVM to vectorise a plain loop, which is several times slower.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        vector = ir.VectorType(ir.FloatType(), LANES)
        matrices = [context.make_array(signature.args[k])(context, builder, arguments[k]) for k in (0, 2)]
        width = builder.extract_value(matrices[0].shape, 1)
        into, read = (
            builder.bitcast(builder.gep(matrix.data, [builder.mul(row, width)]), vector.as_pointer())
            for matrix, row in zip(matrices, (arguments[1], arguments[3]))
        )
        factor = ir.Constant(vector, None)
        for lane in range(LANES):
            factor = builder.insert_element(factor, arguments[4], ir.IntType(32)(lane))
        with cgutils.for_range(builder, builder.udiv(width, width.type(LANES))) as loop:
            place = builder.gep(into, [loop.index])
            term = builder.fmul(builder.load(builder.gep(read, [loop.index]), align=4), factor)
            builder.store(builder.fadd(builder.load(place, align=4), term), place, align=4)

    return types.void(target, types.intp, source, types.intp, types.float32), generate


add_row: Any = intrinsic(_add_row)


@kernel(inline="always")
def neighbour(sentences: Array, token: int, offset: int) -> int:
    """The token at an offset in the same sentence, or -1."""
    other = token + offset
    inside = min(np.uint64(other), np.uint64(len(sentences) - 1))
    same = (sentences[inside] == sentences[np.uint64(token)]) & (inside == np.uint64(other))
    return (other + 1) * same - 1


@kernel()
def words_near(tokens: Array, sentences: Array, words: Array, n_words: int) -> tuple[Array, Array]:
    """The distinct words in these tokens' windows, and for each token there, its word's place among them."""
    places, codes = np.full(n_words, -1, np.int32), np.zeros(len(words), np.int32)
    found, count = np.empty(n_words, np.int32), 0
    for token in tokens:
        for offset in range(-REACH, REACH + 1):
            other = neighbour(sentences, token, offset)
            if other >= 0:
                if places[words[other]] < 0:
                    found[count], places[words[other]] = words[other], count
                    count += 1
                codes[other] = places[words[other]]
    return found[:count], codes


@kernel()
def sum_rows(weights: Array, rows: Array, totals: Array) -> None:
    """Add ``weights[rows[i, k]]`` to ``totals[i]`` for every k. Row 0 stands for no feature."""
    for i in range(rows.shape[0]):
        for k in range(rows.shape[1]):
            if rows[i, k]:
                add_row(totals, i, weights, rows[i, k], 1.0)


@kernel()
def sum_windows(folded: Array, codes: Array, sentences: Array, tokens: Array) -> Array:
    """For each token, the sum over its window of ``folded[WINDOW * code + position]``.

    The last ``WINDOW`` rows stand for the space beyond a sentence's edge.
    """
    totals = np.zeros((len(tokens), folded.shape[1]), np.float32)
    outside = len(folded) // WINDOW - 1
    for i in range(len(tokens)):
        for position in range(WINDOW):
            other = neighbour(sentences, tokens[i], position - REACH)
            add_row(totals, i, folded, WINDOW * (codes[other] if other >= 0 else outside) + position, 1.0)
    return totals
