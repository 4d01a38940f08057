"""Send the molecules in some files to a Pub/Sub topic."""

import argparse

from molecules.cli import arguments, messages, topics
from molecules.errors import MoleculesError

MOST_PER_MESSAGE = 64  # So many positions fit the attribute that says where each came from.


def add_arguments(parser: argparse.ArgumentParser) -> None:
    topics.add_arguments(parser, "the predictor's --inputs-topic")
    arguments.add_inputs_dir(parser)
    arguments.add_reading(parser)
    parser.add_argument(
        "--molecules-per-message",
        type=arguments.between(int, 1, MOST_PER_MESSAGE),
        default=1,
        metavar="N",
        help=f"up to {MOST_PER_MESSAGE}, which is faster (default: 1)",
    )
    parser.add_argument(
        "--timeout",
        type=arguments.between(float, 1, 86_400),
        default=60,
        metavar="SECONDS",
        help="how long an outage to wait out (default: 60)",
    )


def run(args: argparse.Namespace) -> None:
    with messages.step("Publishing"):
        from molecules import progress
        from molecules.chem.inputs import find_inputs
        from molecules.chem.survey import require_names
        from molecules.inference.stopping import interruptible
        from molecules.inference.streaming.broker import Broker, Topic, plain_errors
        from molecules.inference.streaming.publisher import Publisher

        files = find_inputs([args.inputs_dir])
        require_names(files, filter(None, [args.id]), args.smiles_column)
        with plain_errors(), interruptible():
            topic, per_message = Topic(args.project, args.topic), args.molecules_per_message
            sender = Publisher(
                Broker(args.timeout), topic, per_message, args.id, args.smiles_column
            )
            try:
                with progress.showing("Publishing", "molecules"):
                    sender.publish(files)
            finally:
                messages.say(f"{messages.count(sender.published, 'molecule')} sent to {topic.name}")
        if sender.unsent:
            raise MoleculesError(f"{messages.count(sender.unsent, 'record')} could not be sent")
