"""Kernels that read lines and numbers from bytes. None reads outside the array it is given."""

import numpy as np
from numba import types

from molecules.chem.jit import kernel

Text = bytes | bytearray

NEWLINE, SPACE, DOLLAR, MINUS, POINT, ZERO, NINE = b"\n $-.09"
NOT_A_NUMBER = -(1 << 31)
_POWERS_OF_TEN = 10.0 ** np.arange(19)
_memchr = types.ExternalFunction("memchr", types.intp(types.intp, types.intc, types.intp))


def as_array(text: Text) -> np.ndarray:
    """Always read-only, since numba would compile each kernel again for a writable array."""
    return np.frombuffer(memoryview(text).toreadonly(), np.uint8)


@kernel
def byte_at(text: np.ndarray, at: int) -> int:
    """The byte at `at`. Beyond the text, every line has ended."""
    index = np.uint64(at)  # Unsigned, so that numba does not allow for negative indices.
    return np.int64(text[index]) if index < np.uint64(len(text)) else NEWLINE  # type: ignore


@kernel
def is_digit(byte: int) -> bool:
    return ZERO <= byte <= NINE


@kernel
def find(text: np.ndarray, byte: int, at: int, end: int) -> int:
    """Where `byte` next is before `end`, or else `end`. C's search is many times a loop's speed."""
    if not 0 <= at < end <= len(text):
        return end
    address = np.intp(text.ctypes.data)
    found = _memchr(address + at, byte, end - at)
    return found - address if found else end


@kernel
def line_end(text: np.ndarray, at: int) -> int:
    return find(text, NEWLINE, at, len(text)) if 0 <= at < len(text) else at


@kernel
def join(text: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The spans, each followed by a zero byte. A zero within one becomes a space."""
    joined = np.zeros((ends - starts + 1).sum(), np.uint8)
    at = 0
    for span in range(len(starts)):
        for byte in text[starts[span] : ends[span]]:
            joined[at] = byte or SPACE
            at += 1
        at += 1
    return joined


@kernel
def starts_with(text: np.ndarray, at: int, prefix: bytes) -> bool:
    matched = 0
    while matched < len(prefix) and byte_at(text, at + matched) == prefix[matched]:
        matched += 1
    return matched == len(prefix)


@kernel
def skip_blanks(text: np.ndarray, at: int, end: int) -> int:
    while at < end and byte_at(text, at) <= SPACE:
        at += 1
    return at


@kernel
def trim_blanks(text: np.ndarray, start: int, end: int) -> int:
    while end > start and byte_at(text, end - 1) <= SPACE:
        end -= 1
    return end


@kernel
def is_blank(text: np.ndarray, start: int, end: int) -> bool:
    return skip_blanks(text, start, end) >= end


@kernel
def next_word(text: np.ndarray, at: int, end: int) -> tuple[int, int]:
    start = at = skip_blanks(text, at, end)
    while at < end and byte_at(text, at) > SPACE:
        at += 1
    return start, at


@kernel
def read_integer(text: np.ndarray, start: int, end: int) -> int:
    """A right-aligned integer. A blank field is 0, and anything else is `NOT_A_NUMBER`."""
    start = skip_blanks(text, start, end)
    is_negative = start < end and byte_at(text, start) == MINUS
    if end - start > 9 or (is_negative and end - start == 1):
        return NOT_A_NUMBER
    value = 0
    for at in range(start + is_negative, end):
        if not is_digit(byte_at(text, at)):
            return NOT_A_NUMBER
        value = 10 * value + byte_at(text, at) - ZERO
    return -value if is_negative else value


@kernel
def read_decimal(text: np.ndarray, start: int, end: int) -> float:
    """A right-aligned number without an exponent, or NaN."""
    while start < end and byte_at(text, start) == SPACE:
        start += 1
    is_negative = byte_at(text, start) == MINUS
    start += is_negative
    if not 0 < end - start < len(_POWERS_OF_TEN):
        return np.nan
    digits, point = 0, -1
    for at in range(start, end):
        byte = byte_at(text, at)
        if is_digit(byte):
            digits = 10 * digits + byte - ZERO
        elif byte == POINT and point < 0 and end - start > 1:
            point = at
        else:
            return np.nan
    return (-digits if is_negative else digits) / _POWERS_OF_TEN[
        0 if point < 0 else end - 1 - point
    ]
