"""The streaming predictor on one machine.

It uses no Beam runner, because the local one acknowledges a message before it has processed it.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from molecules.inference.streaming.answers import answer
from molecules.inference.streaming.broker import Broker, Outgoing, Route
from molecules.inference.streaming.consuming import consume
from molecules.inference.streaming.messages import Message

if TYPE_CHECKING:
    from molecules.inference.model import Model


@dataclass
class Predictor:
    model: "Model"
    broker: Broker
    route: Route
    predicted: int = 0
    rejected: int = 0

    def run(self) -> None:
        """Answer messages for ever."""
        inputs, *outputs = self.route
        consume(self.broker, inputs, self._handle, writes_to=outputs)

    def _handle(self, messages: Sequence[Message]) -> None:
        for answers in answer(self.model, messages):
            self.broker.publish(self.route.outputs, map(Outgoing, answers.predictions))
            self.predicted += len(answers.predictions)
            self.broker.publish(self.route.rejections, map(Outgoing, answers.rejections))
            self.rejected += len(answers.rejections)
