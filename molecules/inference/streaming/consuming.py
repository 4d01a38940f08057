"""The loop that loses nothing: pull, handle, and only then acknowledge."""

import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from google.api_core.exceptions import NotFound

from molecules.inference.stopping import uninterrupted
from molecules.inference.streaming.broker import LEASE_SECONDS, REQUEST_MESSAGES, Broker, Topic
from molecules.inference.streaming.messages import Message

log = logging.getLogger(__name__)

Handler = Callable[[Sequence[Message]], None]


def consume(
    broker: Broker,
    topic: Topic,
    handle: Handler,
    writes_to: Sequence[Topic] = (),
    limit: int | None = None,
) -> None:
    """Hands over the topic's messages, a pull at a time, for ever or up to `limit`.

    Whatever a crash interrupts was not acknowledged, so Pub/Sub delivers it again. Nothing is
    pulled ahead, so a backlog waits at the broker, where other readers can take it.
    """
    handled = 0
    while limit is None or handled < limit:
        most = REQUEST_MESSAGES if limit is None else limit - handled
        try:
            handled += _handle_one_pull(broker, topic, handle, most)
        except NotFound as error:
            log.warning("Creating the topics and subscriptions again: %s", error.message)
            broker.create(topic, *writes_to)


def _handle_one_pull(broker: Broker, topic: Topic, handle: Handler, most: int) -> int:
    received = broker.pull(topic, most)
    if received:
        ack_ids = [delivery.ack_id for delivery in received]
        with uninterrupted(), _leases_renewed(broker, topic, ack_ids):
            handle([delivery.message for delivery in received])
            broker.acknowledge(topic, ack_ids)
    return len(received)


@contextmanager
def _leases_renewed(broker: Broker, topic: Topic, ack_ids: list[str]) -> Iterator[None]:
    """Keeps slow work from being handed to a second reader."""
    finished = threading.Event()

    def renew() -> None:
        while not finished.wait(LEASE_SECONDS / 3):
            broker.renew(topic, ack_ids)

    threading.Thread(target=renew, daemon=True).start()
    try:
        yield
    finally:
        finished.set()
