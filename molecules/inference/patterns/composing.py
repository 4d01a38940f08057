"""Several models in one pipeline. Each is an `Infer` or an `InferRemotely`."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

import apache_beam as beam

from molecules.inference.patterns.pairs import Pair, ToPairs

Link = Callable[[Pair], bytes | None]


class InParallel(beam.PTransform):
    """Keyed examples to `(key, {name: [Pair]})`: every model's answer, joined by key.

    Models that need different features take a dict of collections, with the same names. A list
    is empty where a model had no example with that key, and longer where a key repeats.
    """

    def __init__(self, models: Mapping[str, beam.PTransform]) -> None:
        super().__init__()
        self._models = models

    def expand(self, examples: Any) -> beam.PCollection:
        own = examples if isinstance(examples, dict) else dict.fromkeys(self._models, examples)
        branches = {
            name: own[name] | f"Infer {name}" >> model | f"Pair {name}" >> ToPairs()
            for name, model in self._models.items()
        }
        return branches | "Join" >> beam.CoGroupByKey()


class InSequence(beam.PTransform):
    """Keyed examples to `(key, (first Pair, second Pair))`: one model feeds another.

    `link` makes the second model's example from the first's `Pair`, or gives None to go no
    further, as a screen does. The first answer rides along in the key, so nothing is shuffled.
    """

    def __init__(self, first: beam.PTransform, link: Link, second: beam.PTransform) -> None:
        super().__init__()
        self._first, self._link, self._second = first, link, second

    def expand(self, examples: beam.PCollection) -> beam.PCollection:
        return (
            examples
            | "Infer first" >> self._first
            | "Pair first" >> ToPairs()
            | "Link" >> beam.FlatMap(_follow, self._link)
            | "Infer second" >> self._second
            | "Pair second" >> ToPairs()
            | "Unpack" >> beam.MapTuple(lambda carried, pair: (carried[0], (carried[1], pair)))
        )


def _follow(answered: Any, link: Link) -> Iterator[tuple[Any, bytes]]:
    key, pair = answered
    example = link(pair)
    if example is not None:
        yield (key, pair), example
