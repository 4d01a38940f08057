"""The stream on the Pub/Sub emulator, one molecule a message, beside two peers with no model.

These figures are by the clock, since waiting is most of what a stream does.
"""

import contextlib
import itertools
import logging
import multiprocessing
import os
import queue
import random
import statistics
import sys
import threading
import time
from collections.abc import Callable, Iterator

from benchmarks.harness import pubchem_records, show, trained
from molecules.inference.streaming.broker import Broker, Outgoing, Route, Topic
from tests.background import running
from tests.streaming import emulator

LONE_MOLECULES = 100
FEATURES = ("counts", "graph", "geometry")
TOPICS = ("inputs", "outputs", "outputs-rejected")
SHORT_ANSWER = b'{"id": 3, "predictions": [19.41]}'


def bare_echo(route: Route) -> None:
    """The least that a safe reader can do, and so the emulator's own limit."""
    broker = Broker()
    while True:
        if received := broker.pull(route.inputs):
            broker.publish(route.outputs, [Outgoing(SHORT_ANSWER)] * len(received))
            broker.acknowledge(route.inputs, [own.ack_id for own in received])


def beam_echo(route: Route) -> None:
    import apache_beam as beam

    with beam.Pipeline(argv=["--runner=BundleBasedDirectRunner", "--streaming"]) as pipeline:
        (
            pipeline
            | beam.io.ReadFromPubSub(subscription=route.inputs.subscription)
            | beam.Map(lambda message: SHORT_ANSWER)
            | beam.io.WriteToPubSub(route.outputs.path)
        )


@contextlib.contextmanager
def peer(echo: Callable[[Route], None], route: Route) -> Iterator[None]:
    process = multiprocessing.get_context("spawn").Process(target=echo, args=[route])
    process.start()
    try:
        yield
    finally:
        process.kill()


def predictor(features: str, route: Route) -> contextlib.AbstractContextManager:
    topics = ["--inputs-topic", route.inputs.name, "--outputs-topic", route.outputs.name]
    project = ["--project", route.inputs.project]
    return running("predict", "--work-dir", trained(features), "stream", *project, *topics)


class Client:
    """Sends molecules, and notes when each answer arrives."""

    def __init__(self, project: str) -> None:
        self.route = Route(*(Topic(project, name) for name in TOPICS))
        self._broker, self._arrivals = Broker(), queue.Queue[float]()
        self._records = itertools.cycle(pubchem_records())
        self._broker.create(*self.route)
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        while True:
            if received := self._broker.pull(self.route.outputs):
                for _ in received:
                    self._arrivals.put(time.perf_counter())
                self._broker.acknowledge(self.route.outputs, [own.ack_id for own in received])

    def send(self, count: int) -> None:
        records = itertools.islice(self._records, count)
        self._broker.publish(self.route.inputs, map(Outgoing, records))

    def rate(self, backlog: int) -> float:
        """Molecules a second while the backlog drains, less the first tenth for start-up."""
        times = [self._arrivals.get(timeout=120) for _ in range(backlog)][backlog // 10 :]
        return len(times) / (times[-1] - times[0])

    def round_trip(self) -> float:
        """Milliseconds for a lone molecule. The emulator polls, so each starts at a random time."""
        time.sleep(random.uniform(0.05, 0.15))
        started = time.perf_counter()
        self.send(1)
        return 1000 * (self._arrivals.get(timeout=120) - started)


def measure(name: str, start: Callable, worker: object, backlog: int) -> tuple[float, float]:
    client = Client(f"benchmark-{name}")
    client.send(backlog)
    with start(worker, client.route):
        rate = client.rate(backlog)
        return rate, statistics.mean(client.round_trip() for _ in range(LONE_MOLECULES))


def main() -> None:
    if not emulator.launcher():
        sys.exit(f"This benchmark {emulator.NOT_INSTALLED}")
    for features in FEATURES:
        trained(features)
    logging.disable()  # The listeners would report the emulator's end as an outage.
    with emulator.emulator() as host:
        os.environ["PUBSUB_EMULATOR_HOST"] = host
        measure("warm-up", peer, bare_echo, 30_000)  # For the emulator's compiler.
        limit, echo_time = measure("echo", peer, bare_echo, 30_000)
        beam_rate, _ = measure("beam", peer, beam_echo, 3000)
        show("Bare echo", f"{limit:,.0f}/s")
        show("Bare echo, a lone molecule", f"{echo_time:.0f} ms")
        show("Beam's local reader, with no model", f"{beam_rate:,.0f}/s")
        for features in FEATURES:
            rate, trip = measure(features, predictor, features, 30_000)
            beside = f"{rate / beam_rate:.1f} x Beam, {rate / limit:.0%} of echo"
            show(f"Stream, {features}", f"{rate:,.0f}/s", beside, "target 8 x Beam, or the echo")
            longer = f"{trip - echo_time:+.0f} ms on the echo"
            show(f"Stream, {features}, a lone molecule", f"{trip:.0f} ms", longer, "target +25")


if __name__ == "__main__":
    main()
