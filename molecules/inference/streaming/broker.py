"""Pub/Sub as the three streaming programs use it: plain blocking calls that outlast an outage."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import grpc
from google import pubsub_v1
from google.api_core import exceptions, retry
from google.auth.exceptions import GoogleAuthError
from google.pubsub_v1 import PublishRequest, PullResponse
from google.pubsub_v1.services.publisher.transports import PublisherGrpcTransport
from google.pubsub_v1.services.subscriber.transports import SubscriberGrpcTransport
from more_itertools import constrained_batches

from molecules.errors import MoleculesError
from molecules.inference.streaming.messages import Message

log = logging.getLogger(__name__)

# Pub/Sub takes 1,000 messages and 10 MB a request; the rest is room for their attributes.
REQUEST_MESSAGES = 1000
REQUEST_BYTES = 8_000_000

# How soon the messages of a reader that died go to another: the least that Pub/Sub allows.
LEASE_SECONDS = 10

is_transient = retry.if_exception_type(
    exceptions.Aborted,
    exceptions.Cancelled,
    exceptions.DeadlineExceeded,
    exceptions.InternalServerError,
    exceptions.ResourceExhausted,
    exceptions.ServiceUnavailable,
    exceptions.Unknown,
)


@dataclass(frozen=True)
class Topic:
    """A topic, and the durable subscription that holds its messages until they are read."""

    project: str
    name: str
    subscription_name: str | None = None

    @property
    def path(self) -> str:
        return f"projects/{self.project}/topics/{self.name}"

    @property
    def subscription(self) -> str:
        name = self.subscription_name or f"{self.name}-backlog"
        return f"projects/{self.project}/subscriptions/{name}"


class Route(NamedTuple):
    """A predictor's three topics."""

    inputs: Topic
    outputs: Topic
    rejections: Topic


class Outgoing(NamedTuple):
    data: bytes
    attributes: Mapping[str, str] = {}


class Delivery(Protocol):
    ack_id: str
    message: Message


class Broker:
    """A connection to Pub/Sub, or to the emulator that `PUBSUB_EMULATOR_HOST` names.

    A call is retried for `patience` seconds of outage; by default, for ever. Messages stay
    bare protocol buffers (`pb`), since the client's wrappers would cost more than the model.
    """

    def __init__(self, patience: float | None = None) -> None:
        channel = _emulator_channel()
        self._publisher = pubsub_v1.PublisherClient(
            transport=PublisherGrpcTransport(channel=channel)
        )
        self._subscriber = pubsub_v1.SubscriberClient(
            transport=SubscriberGrpcTransport(channel=channel)
        )
        self._retry = retry.Retry(
            is_transient, initial=0.5, maximum=10, timeout=patience, on_error=_report_outage
        )

    def create(self, *topics: Topic) -> None:
        """Creates whatever is missing. Pub/Sub drops what is sent before a subscription exists."""
        for topic in topics:
            with suppress(exceptions.AlreadyExists):
                self._publisher.create_topic(name=topic.path, retry=self._retry)
            try:
                self._subscriber.create_subscription(
                    name=topic.subscription,
                    topic=topic.path,
                    ack_deadline_seconds=LEASE_SECONDS,
                    retry=self._retry,
                )
            except exceptions.AlreadyExists:
                self._check_attached(topic)

    def _check_attached(self, topic: Topic) -> None:
        found = self._subscriber.get_subscription(
            subscription=topic.subscription, retry=self._retry
        )
        if found.topic != topic.path:
            raise MoleculesError(
                f"{topic.subscription} reads {found.topic}, not {topic.path}: "
                "delete that subscription, or name another"
            )

    def publish(self, topic: Topic, messages: Iterable[Outgoing]) -> None:
        """Returns once Pub/Sub has stored every message."""
        for group in in_requests(messages):
            request = PublishRequest(topic=topic.path)
            add = PublishRequest.pb(request).messages.add
            for data, attributes in group:
                add(data=data, attributes=attributes)
            self._publisher.publish(request, retry=self._retry)

    def pull(self, topic: Topic, most: int = REQUEST_MESSAGES) -> Sequence[Delivery]:
        """Waits a while for messages, and leases up to 10 MB of them."""
        return self._retry(self._pull_once)(topic, min(most, REQUEST_MESSAGES))

    def _pull_once(self, topic: Topic, most: int) -> Sequence[Delivery]:
        # A quiet topic may use up the deadline, which is no outage.
        with suppress(exceptions.DeadlineExceeded):
            response = self._subscriber.pull(
                subscription=topic.subscription, max_messages=most, retry=None
            )
            return PullResponse.pb(response).received_messages
        return []

    def renew(self, topic: Topic, ack_ids: list[str]) -> None:
        """Extends leases. Failing to costs only a second delivery."""
        with suppress(exceptions.GoogleAPIError):
            self._subscriber.modify_ack_deadline(
                subscription=topic.subscription,
                ack_ids=ack_ids,
                ack_deadline_seconds=LEASE_SECONDS,
                retry=None,
                timeout=LEASE_SECONDS,
            )

    def acknowledge(self, topic: Topic, ack_ids: list[str]) -> None:
        self._subscriber.acknowledge(
            subscription=topic.subscription, ack_ids=ack_ids, retry=self._retry
        )


def in_requests(messages: Iterable[Outgoing]) -> Iterator[Sequence[Outgoing]]:
    """Groups of messages that each fit one request."""
    return constrained_batches(
        messages, REQUEST_BYTES, REQUEST_MESSAGES, lambda message: len(message.data), strict=False
    )


@contextmanager
def plain_errors() -> Iterator[None]:
    """Turns the client library's exceptions into messages that say what to do."""
    try:
        yield
    except GoogleAuthError as error:
        raise MoleculesError(
            "no usable Google Cloud credentials: run `gcloud auth application-default login`, "
            "or set PUBSUB_EMULATOR_HOST to use the emulator"
        ) from error
    except exceptions.RetryError as error:
        raise MoleculesError(f"Pub/Sub cannot be reached: {error.cause}") from error
    except exceptions.GoogleAPICallError as error:
        raise MoleculesError(f"Pub/Sub refused: {error.message}") from error


def _emulator_channel() -> grpc.Channel | None:
    # The client's own channel to the emulator refuses a response over 4 MB, as a full pull is.
    host = os.environ.get("PUBSUB_EMULATOR_HOST")
    options = {"grpc.max_receive_message_length": -1, "grpc.max_reconnect_backoff_ms": 2000}
    return grpc.insecure_channel(host, list(options.items())) if host else None


def _report_outage(error: Exception) -> None:
    log.warning("Pub/Sub is not answering, trying again: %s", error)
