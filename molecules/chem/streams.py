"""A file's content, decompressed, with damage and excess turned into clear errors."""

import contextlib
import io
import lzma
import zlib
from collections.abc import Iterator
from typing import Any, BinaryIO

import charset_normalizer
from backports.zstd import ZstdError
from isal.isal_zlib import error as IsalError  # noqa: N812
from xopen import xopen

from molecules import storage
from molecules.errors import MoleculesError

MAX_RECORD_BYTES = 16 << 20
MAX_EXPANSION = 500  # Real files expand 4 to 20 times.
_ALWAYS_ALLOWED_BYTES = 256 << 20
_HEAD_BYTES = 1 << 16
_DAMAGE = (EOFError, OSError, zlib.error, IsalError, lzma.LZMAError, ZstdError)


class _Unpacked(io.RawIOBase):
    """Decompressed bytes that cannot end early in silence, or go on for ever."""

    def __init__(self, file: str, packed: BinaryIO, unpacked: BinaryIO) -> None:
        self._file, self._packed, self._unpacked = file, packed, unpacked
        self._delivered = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            count = self._unpacked.readinto(buffer)  # type: ignore[attr-defined]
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
    with storage.open_file(file) as packed, xopen(packed, "rb", threads=0) as unpacked:
        content: Any = packed if unpacked is packed else _Unpacked(file, packed, unpacked)
        yield io.BufferedReader(content, _HEAD_BYTES)


def encoding_of(content: io.BufferedReader) -> str:
    """UTF-8, or what Windows programs save: UTF-16 or code page 1252."""
    whole_characters = content.peek().rstrip(bytes(range(128, 256)))
    guess = charset_normalizer.from_bytes(
        whole_characters, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1.0
    ).best()
    return guess.encoding if guess else "utf_8"


def too_long(file: str, where: str) -> MoleculesError:
    return MoleculesError(
        f"{file}: the record at {where} is over the limit of {MAX_RECORD_BYTES >> 20} MiB"
    )
