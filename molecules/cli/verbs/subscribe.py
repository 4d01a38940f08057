"""Print the predictions or rejections that arrive on a Pub/Sub topic, a line of JSON each."""

import argparse
import logging
import sys
from collections.abc import Sequence
from typing import Any

from molecules.cli import arguments, topics

log = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    topics.add_arguments(parser, "the predictor's --outputs-topic, or its rejections topic")
    parser.add_argument(
        "--subscription",
        type=topics.name,
        metavar="NAME",
        help="its subscribers share the messages (default: TOPIC-backlog)",
    )
    parser.add_argument(
        "--count",
        type=arguments.between(int, 1, sys.maxsize),
        metavar="N",
        help="stop after N messages (default: at Ctrl-C)",
    )


def run(args: argparse.Namespace) -> None:
    from molecules.inference.stopping import until_stopped
    from molecules.inference.streaming.broker import Broker, Topic, plain_errors
    from molecules.inference.streaming.consuming import consume

    topic = Topic(args.project, args.topic, args.subscription)
    with plain_errors(), until_stopped():
        broker = Broker()
        broker.create(topic)
        log.info("Listening on %s. Ctrl-C stops.", topic.name)
        consume(broker, topic, _print, limit=args.count)


def _print(messages: Sequence[Any]) -> None:
    sys.stdout.buffer.writelines(message.data + b"\n" for message in messages)
    sys.stdout.buffer.flush()  # They are acknowledged next.
