"""Lets our DoFns pass whole batches to each other, while a user's transform sees plain dicts.

Beam hands a batch to the next DoFn's `process_batch` if it has one, and otherwise asks the
converter here to explode it. So the dicts are made only when somebody wants them.
"""

import functools
import logging
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import Any

import apache_beam as beam
from apache_beam.typehints.batch import BatchConverter

from molecules.chem.batch import Rejection

_TYPICAL_RECORD_BYTES = 2000
_exploders: dict[type, Callable[[Any], Iterator[dict]]] = {}
_rejected = beam.metrics.Metrics.counter("molecules", "rejected")

log = logging.getLogger(__name__)


def explodes(batch_type: type) -> Callable[[Callable], Callable]:
    """Register the function that turns a batch of this type into its elements."""
    return lambda explode: _exploders.setdefault(batch_type, explode)


def or_elements(process_batch: Callable[[Any, Any], Iterator]) -> Callable[[Any, Any], Iterator]:
    """Where one of our DoFns yields elements, Beam gives the next a list of them as its batch."""

    @functools.wraps(process_batch)
    def process_either(self: beam.DoFn, batch: Any) -> Iterator:
        if isinstance(batch, list):
            yield [output for element in batch for output in self.process(element)]
        else:
            yield from process_batch(self, batch)

    return process_either


def report(rejections: Iterable[Rejection]) -> None:
    """A stream of dicts has no place for rejections, so they go to the log and a counter."""
    for rejection in rejections:
        _rejected.inc()
        log.warning("Rejected %s at %s (id %s): %s", *rejection)


class _Converter(BatchConverter):
    def __init__(self, batch_type: type) -> None:
        super().__init__(batch_type, element_type=beam.typehints.Any)
        self._explode = _exploders[batch_type]

    def explode_batch(self, batch: Any) -> Iterator[dict]:
        return iter(batch) if isinstance(batch, list) else self._explode(batch)

    def produce_batch(self, elements: Sequence) -> list:
        return list(elements)

    def get_length(self, batch: Sized) -> int:
        return len(batch)

    def estimate_byte_size(self, batch: Sized) -> int:
        return _TYPICAL_RECORD_BYTES * len(batch)


@BatchConverter.register(name="molecules")
def _converter_for(element_type: type, batch_type: type) -> BatchConverter:
    if batch_type not in _exploders:
        raise TypeError("not one of molecules' batches")
    return _Converter(batch_type)


class BatchFn(beam.DoFn):
    """A DoFn whose output is batches, whatever its methods' annotations say of the elements."""

    def infer_output_type(self, input_type: Any) -> Any:
        return beam.typehints.Any

    def default_type_hints(self) -> Any:
        return beam.typehints.decorators.IOTypeHints.empty()
