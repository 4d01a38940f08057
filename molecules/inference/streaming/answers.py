"""Input messages to output messages. The local predictor and the Beam pipeline both call this."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import orjson
from more_itertools import chunked

from molecules.chem import Rejection
from molecules.chem.batch import RecordError
from molecules.inference.outcomes import Outcome, by_kind, predict_texts
from molecules.inference.streaming.messages import Message, Record, file_of, unpack

if TYPE_CHECKING:
    from molecules.inference.model import Model

_BATCH_MOLECULES = 2048
# An answer that Pub/Sub refused for its size would block the stream for ever.
MAX_TEXT_CHARACTERS = 10_000


@dataclass
class Answers:
    """JSON messages for the two output topics."""

    predictions: list[bytes] = field(default_factory=list)
    rejections: list[bytes] = field(default_factory=list)


def answer(model: "Model", messages: Iterable[Message]) -> Iterator[Answers]:
    """One answer for each molecule, and one for each unusable message, a batch at a time."""
    unusable = Answers()
    for records in chunked(_records(messages, unusable), _BATCH_MOLECULES):
        yield _format(records, _predict(model, records))
    yield unusable


def _records(messages: Iterable[Message], unusable: Answers) -> Iterator[Record]:
    for message in messages:
        try:
            yield from unpack(message)
        except RecordError as error:
            rejection = {"file": file_of(message), "position": 1, "reason": str(error)}
            unusable.rejections.append(orjson.dumps(rejection))


def _predict(model: "Model", records: Sequence[Record]) -> list[Outcome]:
    def predict_alike(kind: Any, alike: Sequence[Record]) -> list[Outcome]:
        return predict_texts(model, [record.text for record in alike], alike[0].id_name)

    return by_kind(records, lambda record: (type(record.text), record.id_name), predict_alike)


def _format(records: Sequence[Record], outcomes: Sequence[Outcome]) -> Answers:
    answers = Answers()
    for record, (outputs, reason, id_) in zip(records, outcomes, strict=True):
        if isinstance(id_, str) and len(id_) > MAX_TEXT_CHARACTERS:
            id_, reason = None, f"the id is over the limit of {MAX_TEXT_CHARACTERS:,} characters"
        if id_ is None:
            id_ = f"{record.file}:{record.position}"
        if reason is None:
            answers.predictions.append(orjson.dumps({"id": id_, **outputs}))
        else:
            rejection = Rejection(record.file, record.position, id_, reason[:MAX_TEXT_CHARACTERS])
            answers.rejections.append(orjson.dumps(rejection._asdict()))
    return answers
