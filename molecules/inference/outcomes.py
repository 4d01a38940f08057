"""An outcome for each of some unrelated records, as the stream and the endpoint need."""

import logging
from collections.abc import Callable, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from more_itertools import map_reduce

from molecules.chem import SdfBlock
from molecules.chem.batch import Id
from molecules.chem.tables import delimited

if TYPE_CHECKING:
    from molecules.inference.model import Model

log = logging.getLogger(__name__)

Item = TypeVar("Item")
Kind = TypeVar("Kind", bound=Hashable)

_NO_FILE = "\0"
_WARM_UP = b"methane\n\n\n  1  0\n    0.0000    0.0000    0.0000 C   0  0\nM  END\n"


class Outcome(NamedTuple):
    """A model's outputs, or else the reason why there are none. `id` is the record's own."""

    outputs: dict[str, Any]
    reason: str | None = None
    id: Id | None = None


def refusal(reason: str) -> Outcome:
    return Outcome({}, reason)


def by_kind(
    items: Sequence[Item],
    kind_of: Callable[[Item], Kind],
    predict: Callable[[Kind, Sequence[Item]], Sequence[Outcome]],
) -> list[Outcome]:
    """Predict the items of each kind in one batch, and give the outcomes in the items' order."""
    outcomes: dict[int, Outcome] = {}
    for kind, rows in map_reduce(range(len(items)), lambda row: kind_of(items[row])).items():
        own = _isolating(predict, kind, [items[row] for row in rows])
        outcomes.update(zip(rows, own, strict=True))
    return [outcomes[row] for row in range(len(items))]


def _isolating(
    predict: Callable[[Kind, Sequence[Item]], Sequence[Outcome]], kind: Kind, items: Sequence[Item]
) -> Sequence[Outcome]:
    """Halves a batch that raises, so that one item cannot take its neighbours with it."""
    try:
        return predict(kind, items)
    except MemoryError:
        raise
    except Exception as error:
        if len(items) == 1:
            log.debug("One item failed", exc_info=True)
            return [refusal(f"the model cannot take this: {type(error).__name__}")]
    half = len(items) // 2
    return [*_isolating(predict, kind, items[:half]), *_isolating(predict, kind, items[half:])]


def predict_texts(
    model: "Model", texts: Sequence[Any], id_name: str | None = None
) -> list[Outcome]:
    """`texts` are all SD records, as bytes, or all SMILES lines that are not blank, as text."""
    read = SdfBlock.from_records if isinstance(texts[0], bytes) else delimited.smiles_lines
    batch = model.predict_block(read(texts, _NO_FILE), id_name)
    results, reasons = iter(batch.results()), batch.molecules.reasons
    return [
        Outcome({}, reasons[row], _own(id_))
        if row in reasons
        else Outcome(without_id(next(results)), None, _own(id_))
        for row, id_ in enumerate(batch.molecules.ids)
    ]


def warm_up(model: "Model") -> None:
    """Load the kernels now, so that the first real molecule does not wait for them."""
    predict_texts(model, ["c1ccccc1O"])
    predict_texts(model, [_WARM_UP])


def without_id(result: dict[str, Any]) -> dict[str, Any]:
    del result["id"]
    return result


def _own(id_: Id) -> Id | None:
    """A record that has no id was given its file and position, which here mean nothing."""
    return None if isinstance(id_, str) and id_.startswith(_NO_FILE) else id_
