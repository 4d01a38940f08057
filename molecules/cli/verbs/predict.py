"""Predict with a trained model: files in a batch, or a stream of messages.

Repeat --model-dir to get a result from each of several models in one pass.
"""

import argparse
from types import ModuleType

from molecules.cli import arguments, batch, pipeline, stream

_MODES: dict[str, ModuleType] = {"batch": batch, "stream": stream}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model_dir(parser)
    modes = parser.add_subparsers(dest="mode", required=True)
    for name, module in _MODES.items():
        own = modes.add_parser(
            name, help=module.__doc__, description=module.__doc__, allow_abbrev=False
        )
        arguments.add_common(own, is_nested=True)
        arguments.add_model_dir(own, dest="nested_model_dir")
        module.add_arguments(own)
        pipeline.add_arguments(own)
    pipeline.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    _MODES[args.mode].run(args)
