"""Writes a pipeline's output so that no retry can lose or double a record.

Each bundle writes files with fresh names in a staging folder, and emits a receipt for them. The
runner keeps only the receipts of bundles that succeeded, and only files with a receipt are
published. Counts travel in the same receipts, so they are exact on every runner.
"""

import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, BinaryIO, Protocol

import apache_beam as beam
import pydantic
from apache_beam.transforms.window import GlobalWindows

from molecules import progress, storage
from molecules.accounting import Tally
from molecules.chem.batch import MoleculeBatch
from molecules.errors import MoleculesError
from molecules.pubchem.batching import BatchFn

REJECTED = "rejected"
SHARD_RECORDS = 1_000_000

# Where some records belong, so that shards keep the input's order.
Order = tuple[int, ...]


class Sink(Protocol):
    def write(self, content: Any, /) -> Any: ...

    def close(self) -> None: ...


@dataclass(frozen=True, order=True)
class Shard:
    order: Order
    kind: str
    path: str


@dataclass
class Receipt:
    shards: list[Shard] = field(default_factory=list)
    tally: Tally = field(default_factory=Tally)
    sums: dict[str, float] = field(default_factory=dict)

    def add_sums(self, sums: Mapping[str, float]) -> None:
        total = Counter(self.sums)
        total.update(sums)
        self.sums = dict(total)

    def paths(self, kind: str) -> list[str]:
        return [shard.path for shard in sorted(self.shards) if shard.kind == kind]

    def named(self, kind: str, prefix: str, suffix: str = "") -> dict[str, str]:
        """Beam's usual names for the shards of one kind, each with its staged path."""
        paths = self.paths(kind)
        return {f"{prefix}-{n:05}-of-{len(paths):05}{suffix}": path for n, path in enumerate(paths)}

    def named_rejections(self) -> dict[str, str]:
        return self.named(REJECTED, REJECTED, ".jsonl")


class WriteShards(BatchFn):
    """The base of DoFns that write files. Subclasses call `write` and then `receipt_if_full`."""

    records_per_shard = SHARD_RECORDS

    def __init__(self, staging: str) -> None:
        self._staging = staging

    def open(self, kind: str, path: str) -> Sink | BinaryIO:
        return storage.create(path)

    def start_bundle(self) -> None:
        self.receipt = Receipt()
        self._sinks: dict[str, Sink | BinaryIO] = {}
        self._portion: Order = ()
        self._records = self._full_shards = 0

    def write(self, kind: str, content: Any, portion: Order) -> None:
        """Each portion of the input has shards of its own."""
        if portion != self._portion:
            self._close_sinks()
            self._portion, self._full_shards = portion, 0
        if kind not in self._sinks:
            path = f"{self._staging}/{kind}-{uuid.uuid4().hex}"
            self._sinks[kind] = self.open(kind, path)
            self.receipt.shards.append(Shard((*portion, self._full_shards), kind, path))
        self._sinks[kind].write(content)

    def account_for(self, molecules: MoleculeBatch, written: int) -> None:
        """Write down the batch's rejections, and count its records."""
        if molecules.reasons:
            self.write(REJECTED, molecules.rejection_lines(), portion_of(molecules))
        self.receipt.tally += Tally.of(len(molecules), written, molecules.reasons.values())
        progress.advance(len(molecules))

    def receipt_if_full(self, records: int) -> Iterator[Receipt]:
        self._records += records
        if self._records >= self.records_per_shard:
            self._full_shards += 1
            yield self._close()

    def finish_bundle(self) -> Iterator[Any]:
        yield GlobalWindows.windowed_value(self._close())

    def _close(self) -> Receipt:
        self._close_sinks()
        receipt, self.receipt = self.receipt, Receipt()
        return receipt

    def _close_sinks(self) -> None:
        for sink in self._sinks.values():
            sink.close()
        self._sinks, self._records = {}, 0


def portion_of(molecules: MoleculeBatch) -> Order:
    return (molecules.records.portion,)


class SaveReceipt(beam.PTransform):
    """Adds up the receipts, for `load_receipt` to read once the pipeline is done."""

    def __init__(self, staging: str) -> None:
        super().__init__()
        self._staging = staging

    def expand(self, receipts: beam.PCollection) -> beam.PCollection:
        return receipts | beam.CombineGlobally(_add) | beam.Map(_save, self._staging)


def load_receipt(staging: str) -> Receipt:
    if not storage.is_file(path := f"{staging}/receipt.json"):
        raise MoleculesError(
            f"the pipeline left nothing in {staging}; it must run to its end, "
            "on workers that share that folder"
        )
    return pydantic.TypeAdapter(Receipt).validate_json(storage.read(path))


def _add(receipts: Iterable[Receipt]) -> Receipt:
    total = Receipt()
    for receipt in receipts:
        total.shards += receipt.shards
        total.tally += receipt.tally
        total.add_sums(receipt.sums)
    return total


def _save(receipt: Receipt, staging: str) -> None:
    storage.write(f"{staging}/receipt.json", pydantic.TypeAdapter(Receipt).dump_json(receipt))
