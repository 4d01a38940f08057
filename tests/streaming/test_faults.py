"""Crashes, outages, signals and backlogs lose nothing."""

import contextlib
import json
import os
import signal
import socket
import threading
import time

import pytest

from molecules.inference.stopping import until_stopped
from molecules.inference.streaming.consuming import consume
from tests.background import free_port, wait_for
from tests.support import sample_records


def numbered(count, first=0):
    """Molfiles whose CIDs, and so ids, count up."""
    record = sample_records(1)[0]
    table = record[: record.index("M  END")]
    return [
        f"{table}M  END\n> <PUBCHEM_COMPOUND_CID>\n{number}\n\n$$$$\n"
        for number in range(first, first + count)
    ]


def ids(results):
    return {result["id"] for result in results}


def test_ten_thousand_molecules_survive_five_kills(stream, counts_model):
    stream.send(*numbered(10_000))
    arrived = []
    for delay in (0, 0.01, 0.02, 0.04, 0.06):  # To meet every part of a pull's work.
        with stream.predictor(counts_model) as predictor:
            predictor.wait_to_say("Listening")
            time.sleep(delay)
            predictor.stop(signal.SIGKILL)
        while more := stream.take(stream.route.outputs):
            arrived += map(json.loads, more)
    assert len(ids(arrived)) < 10_000
    with stream.predictor(counts_model):
        arrived += stream.collect(
            stream.route.outputs, lambda found: len(ids(arrived + found)) >= 10_000
        )
    assert ids(arrived) == set(range(10_000))


def test_two_predictors_share_the_load_and_stop_cleanly(stream, counts_model):
    with stream.predictor(counts_model) as one, stream.predictor(counts_model) as other:
        for predictor in (one, other):
            predictor.wait_to_say("Listening")
        stream.send(*numbered(6000))
        results = stream.predictions(6000)
        assert one.stop(signal.SIGTERM) == other.stop(signal.SIGINT) == 0
        assert " 0 read" not in one.said + other.said
    assert sorted(result["id"] for result in results) == list(range(6000))


def test_a_message_is_not_acknowledged_until_it_is_handled(stream):
    def crash(messages):
        raise RuntimeError

    stream.send("CCO")
    with pytest.raises(RuntimeError):
        consume(stream.broker, stream.route.inputs, crash)
    assert stream.left_after_leases() == [b"CCO"]


def test_a_signal_lets_slow_work_finish_and_nobody_else_gets_it(stream):
    handled = []

    def handle(messages):
        os.kill(os.getpid(), signal.SIGTERM)
        handled.append((len(messages), stream.left_after_leases()))

    stream.send("CCO")
    with until_stopped():
        consume(stream.broker, stream.route.inputs, handle)
    assert handled == [(1, [])]
    assert stream.left_after_leases() == []


def test_a_second_signal_does_not_wait(stream):
    steps = []

    def handle(messages):
        for step in ("first", "second"):
            signal.raise_signal(signal.SIGINT)
            steps.append(step)

    stream.send("CCO")
    with until_stopped():
        consume(stream.broker, stream.route.inputs, handle)
    assert steps == ["first"]


def test_a_backlog_is_taken_a_bounded_piece_at_a_time(stream):
    stream.send(*["C"] * 3000, *[b"C" * 1_000_000] * 30)
    pulls = []

    def handle(messages):
        pulls.append([len(message.data) for message in messages])

    consume(stream.broker, stream.route.inputs, handle, limit=3030)
    assert max(map(len, pulls)) <= 1000
    assert 4 << 20 < max(map(sum, pulls)) < 12_000_000


class Relay:
    """A cable to the emulator, which a test can pull out."""

    def __init__(self, target):
        host, _, port = target.partition(":")
        self._target, self.port = (host, int(port)), free_port()

    def __enter__(self):
        self._sockets = [socket.create_server(("127.0.0.1", self.port))]
        threading.Thread(target=self._accept, args=self._sockets[:1], daemon=True).start()

    def __exit__(self, *_):
        for own in self._sockets:
            with contextlib.suppress(OSError), own:
                own.shutdown(socket.SHUT_RDWR)

    def _accept(self, listener):
        with contextlib.suppress(OSError):
            while True:
                ends = listener.accept()[0], socket.create_connection(self._target)
                self._sockets += ends
                for direction in (ends, ends[::-1]):
                    threading.Thread(target=self._copy, args=direction, daemon=True).start()

    def _copy(self, source, destination):
        with contextlib.suppress(OSError):
            while data := source.recv(1 << 16):
                destination.sendall(data)


def test_an_outage_and_a_broker_that_forgets_are_survived(stream, emulator_host, counts_model):
    relay = Relay(emulator_host)
    through_relay = os.environ | {"PUBSUB_EMULATOR_HOST": f"127.0.0.1:{relay.port}"}
    stream.send(*numbered(5000))
    with stream.predictor(counts_model, env=through_relay) as predictor:
        predictor.wait_to_say("not answering")
        with relay:
            arrived = stream.predictions(1)
            complaints = predictor.said.count("not answering")
        wait_for(lambda: predictor.said.count("not answering") > complaints)
        with relay:
            arrived += stream.collect(
                stream.route.outputs, lambda found: len(ids(arrived + found)) >= 5000
            )
        for topic in stream.route:  # What a restart of the emulator does.
            stream.broker._subscriber.delete_subscription(subscription=topic.subscription)
            stream.broker._publisher.delete_topic(topic=topic.path)
        with relay:
            predictor.wait_to_say("Creating the topics and subscriptions again")
            stream.send("CCO afterwards")
            stream.collect(stream.route.outputs, lambda found: "afterwards" in ids(found))
    assert ids(arrived) == set(range(5000))
