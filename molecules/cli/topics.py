"""The flags that the three streaming programs share."""

import argparse
import re


def add_arguments(parser: argparse.ArgumentParser, topic_help: str) -> None:
    parser.add_argument("--project", required=True, type=project, help="the Google Cloud project")
    parser.add_argument("--topic", required=True, type=name, metavar="NAME", help=topic_help)


def project(text: str) -> str:
    if not re.fullmatch(r"[\w.:-]+", text, re.ASCII):
        raise argparse.ArgumentTypeError(f"{text!r} is not a project id")
    return text


def name(text: str) -> str:
    """Pub/Sub's rule for names, less room for the endings that we add."""
    if not re.fullmatch(r"(?!goog)[A-Za-z][\w.~+%-]{2,229}", text, re.ASCII):
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a short Pub/Sub name, such as molecules-inputs"
        )
    return text
