"""Files of molecules to a topic."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import cast

from more_itertools import constrained_batches

from molecules import progress
from molecules.chem import Block, SdfBlock, TableBlock, read_blocks
from molecules.inference.stopping import uninterrupted
from molecules.inference.streaming.broker import REQUEST_BYTES, Broker, Outgoing, Topic, in_requests
from molecules.inference.streaming.messages import sd_records

log = logging.getLogger(__name__)

_PACKED_BYTES = 1_000_000
_ATTRIBUTE_CHARACTERS = 256  # An attribute holds 1,024 bytes.
_TOO_LARGE = f"over the limit of {REQUEST_BYTES:,} bytes a message"
_BREAK = re.compile(r"[\t-\r\x1c-\x1e\x85\u2028\u2029]")  # A tab, and all that ends a line.


@dataclass
class Publisher:
    """Sends records as they are: the predictor judges them. Its counts hold after a failure."""

    broker: Broker
    topic: Topic
    per_message: int = 1
    id_name: str | None = None
    smiles_column: str | None = None
    published: int = 0
    unsent: int = 0

    def publish(self, files: Sequence[str]) -> None:
        self.broker.create(self.topic)
        for file in files:
            for block in read_blocks(file, self.smiles_column):
                for request in in_requests(self._messages(block)):
                    self._send(request)

    def _send(self, request: Sequence[Outgoing]) -> None:
        molecules = sum(message.attributes["positions"].count(",") + 1 for message in request)
        with uninterrupted():
            self.broker.publish(self.topic, request)
            self.published += molecules
        progress.advance(molecules)

    def _messages(self, block: Block) -> Iterator[Outgoing]:
        attributes = {"file": block.files[0][-_ATTRIBUTE_CHARACTERS:]}
        if self.id_name:
            attributes["id"] = self.id_name
        for pack in constrained_batches(
            self._sendable(block), _PACKED_BYTES, self.per_message, _size, strict=False
        ):
            positions = {"positions": ",".join(str(position) for position, _ in pack)}
            yield Outgoing(b"".join(text for _, text in pack), attributes | positions)

    def _sendable(self, block: Block) -> Iterator[tuple[int, bytes]]:
        """Each record's position and text, noting those that no message can carry."""
        if isinstance(block, TableBlock):
            texts, reasons = _smiles_lines(block, self.id_name)
        else:
            texts, reasons = _in_utf_8(cast(SdfBlock, block)), {}
        positions = block.positions.tolist()
        for row, text in enumerate(texts):
            reason = _TOO_LARGE if len(text) > REQUEST_BYTES else reasons.get(row)
            if reason:
                self.unsent += 1
                log.warning("Not sent: %s at %s: %s", block.files[row], positions[row], reason)
            else:
                yield positions[row], text


def _size(record: tuple[int, bytes]) -> int:
    return len(record[1])


def _in_utf_8(block: SdfBlock) -> list[bytes]:
    return [record.decode(block.encoding, "replace").encode() for record in sd_records(block)]


def _smiles_lines(block: TableBlock, id_name: str | None) -> tuple[list[bytes], dict[int, str]]:
    lines, reasons = [], {}
    rows = zip(block.smiles(), block.ids(id_name), block.positions.tolist(), strict=True)
    for row, (smiles, id_, position) in enumerate(rows):
        lines.append(f"{smiles}\t{_BREAK.sub(' ', str(id_))}\n".encode(errors="replace"))
        if position in block.faults or _BREAK.search(smiles):
            reasons[row] = block.faults.get(position, "the SMILES has a tab or a line break in it")
    return lines, reasons
