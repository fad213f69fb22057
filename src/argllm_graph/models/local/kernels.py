"""Int8 products and attention for x86 processors, compiled by Numba on first use and then cached.

Libraries multiply as fast, but only after repacking the weights at every start, and their sums depend on
what else is in the batch. These read weights straight from a mapped file, and add in a fixed order.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeAlias

import numba.extending
import numpy as np
from llvmlite import binding, ir
from numba.core import cgutils
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]

CONFIG: Any = numba.config
_FEATURES = (CONFIG.CPU_FEATURES or binding.get_host_cpu_features().flatten()).split(",")
AVAILABLE, _VNNI = "+avx2" in _FEATURES, "+avx512vnni" in _FEATURES
# A tile of the product fills the processor's registers: ROWS tokens by VECTORS · LANES outputs.
ROWS, VECTORS, LANES = (6, 4, 16) if _VNNI else (4, 2, 8)
COLUMNS = VECTORS * LANES
PANEL, BLOCK = 16, 64
"""Weights lie as [outputs / PANEL, inputs / 4, PANEL, 4]. Both their sizes are multiples of BLOCK."""

_intrinsic: Callable[..., Callable[..., Any]] = numba.extending.intrinsic
_BYTE, _SHORT, _INT, _INDEX = map(ir.IntType, (8, 16, 32, 64))
_BYTES, _SHORTS, _INTS = (ir.VectorType(t, LANES * 32 // t.width) for t in (_BYTE, _SHORT, _INT))


def _call(code: Any, name: str, result: Any, *arguments: Any) -> Any:
    signature = ir.FunctionType(result, [argument.type for argument in arguments])
    return code.call(cgutils.get_or_insert_function(code.module, signature, f"llvm.{name}"), arguments)


def _at(code: Any, kind: Any, address: Any, *steps: tuple[Any, int]) -> Any:
    """A pointer to `address`, moved by each count of so many bytes."""
    for count, size in steps:
        address = code.add(
            address, code.mul(_INDEX(count) if isinstance(count, int) else count, _INDEX(size))
        )
    return code.inttoptr(address, kind.as_pointer())


def _repeated(code: Any, value: Any, times: int) -> Any:
    first = code.insert_element(ir.VectorType(value.type, times)(None), value, _INT(0))
    return code.shuffle_vector(first, first, ir.VectorType(_INT, times)(None))


def _add_products(code: Any, sums: Any, w: Any, x: Any) -> Any:
    """Add to each lane the products of its four bytes. Both instructions want one factor unsigned."""
    if _VNNI:  # This takes w + 128, which `multiply` makes up for.
        return _call(code, "x86.avx512.vpdpbusd.512", _INTS, sums, code.xor(w, _BYTES(-128)), x)
    size, signed = (
        _call(code, "abs", _BYTES, x, cgutils.false_bit),
        _call(code, "x86.avx2.psign.b", _BYTES, w, x),
    )
    pairs = _call(code, "x86.avx2.pmadd.ub.sw", _SHORTS, size, signed)
    return code.add(sums, _call(code, "x86.avx2.pmadd.wd", _INTS, pairs, _SHORTS(1)))


@_intrinsic
def _tile(_: Any, *types: Any) -> Any:
    """out[ROWS, COLUMNS] = x[ROWS, width] · wᵀ, given as addresses, while fetching from `ahead`."""

    def emit(_: Any, code: Any, __: Any, arguments: Any) -> None:
        out, x, w, ahead, width = cgutils.unpack_tuple(code, arguments[0])
        sums = [[cgutils.alloca_once_value(code, _INTS(0)) for _ in range(VECTORS)] for _ in range(ROWS)]
        with cgutils.for_range(code, code.udiv(width, _INDEX(4))) as loop:
            line = loop.index, 4 * PANEL
            soon = [_at(code, _BYTE, w, line, (width, c), (1, 1024)) for c in range(0, COLUMNS, PANEL)]
            for pointer in [*soon, _at(code, _BYTE, ahead, line)]:
                _call(code, "prefetch.p0", ir.VoidType(), pointer, _INT(0), _INT(2), _INT(1))
            weights = [
                code.load(_at(code, _BYTES, w, line, (width, c - c % PANEL), (c % PANEL, 4)), align=1)
                for c in range(0, COLUMNS, LANES)
            ]
            for r, row in enumerate(sums):
                four = code.load(_at(code, _INT, x, (loop.index, 4), (width, r)))
                repeated = code.bitcast(_repeated(code, four, LANES), _BYTES)
                for total, vector in zip(row, weights, strict=True):
                    code.store(_add_products(code, code.load(total), vector, repeated), total)
        for i, total in enumerate(total for row in sums for total in row):
            code.store(code.load(total), _at(code, _INTS, out, (i, 4 * LANES)), align=4)

    return numba.void(numba.types.StarArgTuple([numba.int64] * 5)), emit


@numba.njit(fastmath=True, error_model="numpy", cache=True)
def _round_row(row: Array, out: Array) -> tuple[Any, Any]:
    """Mix the row by a Hadamard matrix of size BLOCK, and round it to `out`."""
    mixed, half = row.copy(), len(row) // 2
    while half >= len(row) // BLOCK:
        for start in range(0, len(row), 2 * half):
            a, b = mixed[start : start + half], mixed[start + half : start + 2 * half]
            for i in range(half):
                a[i], b[i] = a[i] + b[i], a[i] - b[i]
        if half == len(row) // BLOCK:
            break
        half //= 2
    bits, largest = mixed.view(np.int32), np.int32(2**23)
    for i in range(len(row)):  # Sizes compare as their bits do, and integers are compared many at a time.
        largest = max(largest, np.int32(bits[i] & 0x7FFFFFFF))
    step = np.float32(np.int32(largest).view(np.float32) / 127 + 1e-30)
    total = np.int32(0)
    for i in range(len(row)):
        out[i] = whole = np.int32(np.rint(mixed[i] / step))
        total = np.int32(total + whole)
    return step / BLOCK**0.5, 128 * total * _VNNI


@numba.njit(parallel=True, nogil=True, cache=True)
def rounded(rows: Array) -> tuple[Array, Array, Array]:
    """The mixed rows as int8, padded to whole tiles; their scales; and what `_tile` adds to products."""
    out = np.empty((-(-len(rows) // ROWS) * ROWS, rows.shape[1]), np.int8)
    scales, excess = np.empty(len(rows), np.float32), np.empty(len(rows), np.int32)
    if len(rows) < 4 * ROWS:  # Quicker than waking another thread.
        for r in range(len(rows)):
            scales[r], excess[r] = _round_row(rows[r], out[r])
    else:
        for r in numba.prange(len(rows)):
            scales[r], excess[r] = _round_row(rows[r], out[r])
    return out, scales, excess


@numba.njit(parallel=True, nogil=True, cache=True)
def multiply(x: Array, x_scales: Array, excess: Array, w: Array, w_scales: Array, bias: Array) -> Array:
    """x Wᵀ + bias. Shapes: x [tokens, width], as `rounded` gives it; the result [tokens, outputs]."""
    tokens, width = len(x_scales), x.shape[1]
    y = np.empty((tokens, len(bias)), np.float32)
    for tile in numba.prange(len(bias) // COLUMNS):
        sums, first = np.empty((ROWS, COLUMNS), np.int32), np.int64(tile) * COLUMNS
        weights = _address(w) + first * width
        scales, shifts = w_scales[first:], bias[first:]
        for top in range(0, tokens, ROWS):
            # Each group of tokens fetches one panel of the next tile, so that memory and arithmetic overlap.
            ahead = weights + (COLUMNS + min(top // ROWS * PANEL, COLUMNS - PANEL)) * width
            _tile(_address(sums), _address(x) + top * width, weights, ahead, width)
            for r in range(min(ROWS, tokens - top)):
                out, scale, extra = y[top + r, first:], x_scales[top + r], excess[top + r]
                for c in range(COLUMNS):
                    out[c] = np.float32(np.int32(sums[r, c] - extra)) * scale * scales[c] + shifts[c]
    return y


@_intrinsic(prefer_literal=True)
def _along_path(_: Any, values: Any, width: Any, group: Any, addresses: Any) -> Any:
    """weights = vectors · keysᵀ, or with `values`, vectors = weights · values, over the slots of a path.

    Shapes: vectors [group, width]; weights [group, length]; a slot holds a key, then a value, in bfloat16.
    """
    if not isinstance(width, numba.types.Literal):
        return None
    size, heads, real = width.literal_value, range(group.literal_value), ir.FloatType()
    halves, words, floats = (ir.VectorType(kind, size) for kind in (_SHORT, _INT, real))

    def emit(_: Any, code: Any, __: Any, arguments: Any) -> None:
        vectors, weights, store, path, length = cgutils.unpack_tuple(code, arguments[3])
        places = [_at(code, floats, vectors, (g, 4 * size)) for g in heads]
        held = [cgutils.alloca_once_value(code, code.load(place, align=4)) for place in places]
        with cgutils.for_range(code, length) as loop:
            slot = code.load(_at(code, _INDEX, path, (loop.index, 8)))
            bits = code.load(
                _at(code, halves, store, (slot, 4 * size), (values.literal_value, 2 * size)), align=2
            )
            entry = code.bitcast(code.shl(code.zext(bits, words), words(16)), floats)
            for g, vector in enumerate(held):
                weight = _at(code, real, weights, (length, 4 * g), (loop.index, 4))
                if values.literal_value:
                    part = code.fmul(_repeated(code, code.load(weight), size), entry, flags=["fast"])
                    code.store(code.fadd(code.load(vector), part, flags=["fast"]), vector)
                else:
                    terms = code.fmul(code.load(vector), entry, flags=["fast"])
                    total = _call(code, "vector.reduce.fadd", real, real(0), terms)
                    total.fastmath.add("fast")
                    code.store(total, weight)
        for vector, place in zip(held, places, strict=True):
            code.store(code.load(vector), place, align=4)

    return numba.void(values, width, group, numba.types.UniTuple(numba.int64, 5)), emit


@numba.njit(inline="always")
def _address(array: Array) -> Any:
    return np.int64(array.ctypes.data)


@numba.njit(fastmath=True, error_model="numpy", cache=True)
def _softmax(scores: Array) -> None:
    top, total = scores[0], np.float32(0)
    for i in range(len(scores)):
        top = max(top, scores[i])
    for i in range(len(scores)):  # exp(x) = exp(x / 64)⁶⁴ by its series, which unlike `exp` is vectorised.
        x = max(scores[i] - top, np.float32(-40)) / np.float32(64)
        power = np.float32(1)
        for n in range(5, 0, -1):
            power = np.float32(1) + power * x / np.float32(n)
        for _ in range(6):
            power *= power
        scores[i] = power
        total += power
    for i in range(len(scores)):
        scores[i] /= total


@cache
def attention(width: int, group: int) -> Callable[[Array, Array, Array, Array], Array]:
    """Attention of each token over the slots of its own row, for heads of `width` in groups that share keys.

    Shapes: queries [tokens, heads, width], scaled; store [heads / group, slots, 2, width], the bits of
    bfloat16 keys and values; paths [rows, longest], slots; places [tokens, 2], a row and a position in it.
    """

    @numba.njit(parallel=True, nogil=True, cache=True)
    def attend(queries: Array, store: Array, paths: Array, places: Array) -> Array:
        out = np.empty_like(queries)
        for job in numba.prange(len(store) * len(queries)):
            head, token = divmod(np.int64(job), len(queries))
            path, length, first = _address(paths[places[token, 0]]), places[token, 1] + 1, head * group
            weights, slots = np.empty((group, length), np.float32), _address(store[head])
            _along_path(
                0, width, group, (_address(queries[token, first]), _address(weights), slots, path, length)
            )
            for g in range(group):
                _softmax(weights[g])
                out[token, first + g] = 0
            _along_path(
                1, width, group, (_address(out[token, first]), _address(weights), slots, path, length)
            )
            weights[0, 0] = 0  # An address does not keep its array alive.
        return out

    return attend
