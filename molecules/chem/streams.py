"""A file's content, decompressed, with damage and excess turned into clear errors."""

import contextlib
import io
from collections.abc import Callable, Iterator
from typing import Any, BinaryIO, cast

import charset_normalizer
import pyarrow as pa
from isal import igzip, isal_zlib

from molecules import storage
from molecules.errors import MoleculesError

MAX_RECORD_BYTES = 16 << 20
MAX_EXPANSION = 500  # Real files expand 4 to 20 times.
_ALWAYS_ALLOWED_BYTES = 256 << 20
HEAD_BYTES = 1 << 16
_DAMAGE: Any = (EOFError, OSError, isal_zlib.error)
# By their first bytes. Python's own bz2 module ends in silence at a corrupt member.
_UNPACKERS: dict[bytes, Callable[[BinaryIO], Any]] = {
    b"\x1f\x8b": igzip.open,
    b"BZh": lambda packed: pa.CompressedInputStream(packed, "bz2"),
    b"\x28\xb5\x2f\xfd": lambda packed: pa.CompressedInputStream(packed, "zstd"),
    b"\x50\x2a\x4d\x18": lambda packed: pa.CompressedInputStream(packed, "zstd"),  # From pzstd.
}


class _Unpacked(io.RawIOBase):
    """Decompressed bytes that cannot end early in silence, or go on for ever."""

    def __init__(self, file: str, packed: BinaryIO, unpacked: Any) -> None:
        self._file, self._packed, self._unpacked = file, packed, unpacked
        self._delivered = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._unpacked.readinto(buffer)
        except _DAMAGE as error:
            raise MoleculesError(f"{self._file}: the archive is cut or corrupt: {error}") from None
        self._delivered += count
        if self._delivered > max(_ALWAYS_ALLOWED_BYTES, MAX_EXPANSION * self._packed.tell()):
            raise MoleculesError(
                f"{self._file}: the archive expands over {MAX_EXPANSION} times; "
                "if that is right, decompress it first"
            )
        return count


@contextlib.contextmanager
def open_content(file: str) -> Iterator[io.BufferedReader]:
    """Open a file for its content. The stream is seekable only if the file is not compressed."""
    with storage.open_file(file) as raw:
        content = io.BufferedReader(cast(Any, raw), HEAD_BYTES)
        for magic, unpacker in _UNPACKERS.items():
            if content.peek().startswith(magic):
                yield io.BufferedReader(_Unpacked(file, content, unpacker(content)), HEAD_BYTES)
                return
        yield content


def encoding_of(content: io.BufferedReader) -> str:
    """UTF-8, or what Windows programs save: UTF-16 or code page 1252."""
    if content.peek().isascii():
        return "utf_8"
    whole_characters = content.peek().rstrip(bytes(range(128, 256)))
    guess = charset_normalizer.from_bytes(
        whole_characters, cp_isolation=["utf_8", "utf_16"], threshold=1.0
    ).best()
    return guess.encoding if guess else "cp1252"


def too_long(file: str, where: str) -> MoleculesError:
    return MoleculesError(
        f"{file}: the record at {where} is over the limit of {MAX_RECORD_BYTES >> 20} MiB"
    )
