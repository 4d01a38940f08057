"""What an input message holds.

Its data is molfile or SDF text, or SMILES lines with optional ids. Its attributes are optional:
`file` and `positions` say where its molecules came from, and `id` names their id's data item.
"""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from molecules.chem import SdfBlock
from molecules.chem.batch import RecordError
from molecules.chem.sdf import molfile, scanner

MAX_MOLECULES = 10_000
_POSITIONS = re.compile(r"\d{1,18}(,\d{1,18})*", re.ASCII)


class Message(Protocol):
    """What the client library's messages and Beam's have in common."""

    @property
    def data(self) -> bytes: ...
    @property
    def attributes(self) -> Mapping[str, str]: ...
    @property
    def message_id(self) -> str: ...


class Record(NamedTuple):
    """One molecule of a message: an SD record as bytes, or a SMILES line as text."""

    text: bytes | str
    file: str
    position: int
    id_name: str | None


def file_of(message: Message) -> str:
    return message.attributes.get("file") or f"message {message.message_id}"


def unpack(message: Message) -> list[Record]:
    """The message's molecules. Raises `RecordError` if it is unusable as a whole."""
    data, attributes = message.data, message.attributes
    is_sdf = molfile.looks_like_molfile(data)
    texts: Sequence[bytes | str] = (
        sd_records(scanner.scan_text(data, "")) if is_sdf else _smiles_lines(data)
    )
    if not texts:
        raise RecordError("the message holds no molecule")
    if len(texts) > MAX_MOLECULES:
        raise RecordError(f"over the limit of {MAX_MOLECULES:,} molecules: {len(texts):,}")
    file, id_name = file_of(message), attributes.get("id") if is_sdf else None
    positions = _positions(attributes.get("positions", ""), len(texts))
    return [Record(text, file, at, id_name) for text, at in zip(texts, positions, strict=True)]


def sd_records(block: SdfBlock) -> list[bytes]:
    """Each record with its `$$$$` line, unless it had none: that is how a cut one is known."""
    spans = zip(block.starts.tolist(), block.ends.tolist(), strict=True)
    text = memoryview(block.text)
    return [bytes(text[start:end]) + b"$$$$\n" * (end < len(text)) for start, end in spans]


def _smiles_lines(data: bytes) -> Sequence[str]:
    try:
        return [line for line in data.decode("utf-8-sig").splitlines() if line.strip()]
    except UnicodeDecodeError:
        raise RecordError("the message is neither a molfile nor UTF-8 text") from None


def _positions(stated: str, count: int) -> Sequence[int]:
    """The stated positions if there is one for each molecule; else their order in the message."""
    positions = [int(text) for text in stated.split(",")] if _POSITIONS.fullmatch(stated) else []
    return positions if len(positions) == count else range(1, count + 1)
