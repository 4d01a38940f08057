import json
import time
import uuid

import pytest
from google.api_core.exceptions import DeadlineExceeded

from molecules.inference.streaming.broker import Broker, Outgoing, Route, Topic
from tests.background import running, wait_for
from tests.streaming import emulator


@pytest.fixture(scope="session")
def emulator_host():
    if not emulator.launcher():
        pytest.skip(emulator.NOT_INSTALLED)
    with emulator.emulator("-XX:TieredStopAtLevel=1 -XX:+UseSerialGC") as host:  # Halves its CPU.
        yield host


class Stream:
    """A project of its own on the emulator, seen from outside the programs under test."""

    def __init__(self):
        self.project = f"test-{uuid.uuid4().hex[:12]}"
        names = ("inputs", "outputs", "outputs-rejected")
        self.route = Route(*(Topic(self.project, name) for name in names))
        self.broker = Broker(patience=30)

    def flags(self, topic):
        return ["--project", self.project, "--topic", topic]

    def predictor(self, model_dir, *flags, **options):
        topics = ["--inputs-topic", "inputs", "--outputs-topic", "outputs"]
        own = ["--model-dir", model_dir, "stream", "--project", self.project, *topics, *flags]
        return running("predict.py", *own, **options)

    def send(self, *texts):
        self.broker.create(*self.route)
        data = [text.encode() if isinstance(text, str) else text for text in texts]
        self.broker.publish(self.route.inputs, map(Outgoing, data))

    def take(self, topic, seconds=1):
        """The data of whatever one pull brings."""
        try:
            received = self.broker._subscriber.pull(
                subscription=topic.subscription, max_messages=1000, timeout=seconds, retry=None
            ).received_messages
        except DeadlineExceeded:
            return []
        if received:
            self.broker.acknowledge(topic, [own.ack_id for own in received])
        return [own.message.data for own in received]

    def collect(self, topic, is_enough):
        found = []
        wait_for(lambda: found.extend(map(json.loads, self.take(topic, 20))) or is_enough(found))
        return found

    def predictions(self, count):
        return self.collect(self.route.outputs, lambda found: len(found) >= count)

    def rejections(self, count):
        return self.collect(self.route.rejections, lambda found: len(found) >= count)

    def left_after_leases(self):
        """What was never acknowledged, and so comes back."""
        time.sleep(11)
        return self.take(self.route.inputs)


@pytest.fixture
def stream(emulator_host, monkeypatch):
    monkeypatch.setenv("PUBSUB_EMULATOR_HOST", emulator_host)
    return Stream()
