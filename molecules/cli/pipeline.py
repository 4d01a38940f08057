"""Beam's own flags, which the verbs that run a pipeline pass on.

Beam takes a second to import, so its flags are listed in a file. That lets a mistyped flag be
refused at once. `scripts/lock` writes the file, and a test holds it equal to Beam's.
"""

import argparse
import contextlib
import functools
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from apache_beam.options.pipeline_options import PipelineOptions

FLAGS_FILE = Path(__file__).with_name("beam-flags.txt")
_PREFIX = "beam "


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Call this last: a verb's own flag wins over Beam's of that name, such as --label."""
    parser.epilog = "Beam's flags, such as --runner, --project and --region, are passed on to it."
    for flag, *value in _flags():
        with contextlib.suppress(argparse.ArgumentError):
            parser.add_argument(
                flag,
                dest=f"{_PREFIX}{flag} {parser.prog}",
                action="append" if value else "store_true",
                default=argparse.SUPPRESS,
                help=argparse.SUPPRESS,
            )


def beam_flags(args: argparse.Namespace) -> list[str]:
    flags = []
    for name, values in vars(args).items():
        if name.startswith(_PREFIX):
            flag = name.split()[1]
            flags += [flag] if values is True else [f"{flag}={value}" for value in values]
    return flags


def options(args: argparse.Namespace) -> "PipelineOptions":
    from apache_beam.options.pipeline_options import PipelineOptions

    return PipelineOptions(beam_flags(args))


def list_flags() -> str:
    """Each flag of the installed Beam, followed by VALUE if it takes one."""
    from apache_beam.options import pipeline_options

    parser = pipeline_options._BeamArgumentParser(add_help=False, conflict_handler="resolve")
    for group in pipeline_options.PipelineOptions.__subclasses__():
        if group.__module__ == pipeline_options.__name__:
            group._add_argparse_args(parser)
    actions = parser._option_string_actions.items()
    return "".join(sorted(f"{flag}{' VALUE' * (action.nargs != 0)}\n" for flag, action in actions))


@functools.cache
def _flags() -> list[list[str]]:
    return [line.split() for line in FLAGS_FILE.read_text().splitlines()]
