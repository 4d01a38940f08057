"""Beam's own flags, which the verbs that run a pipeline pass on.

Beam takes a second to import, so its flags are listed in a file. That lets a mistyped flag be
refused at once. `scripts/lock` writes the file, and a test holds it equal to Beam's.
"""

import argparse
import contextlib
import functools
from pathlib import Path
from typing import TYPE_CHECKING

from molecules.cli import arguments

if TYPE_CHECKING:
    from apache_beam.options.pipeline_options import PipelineOptions

FLAGS_FILE = Path(__file__).with_name("beam-flags.txt")
_PREFIX = "beam "
_DATAFLOW = ("dataflow", "dataflowrunner")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Call this last: a verb's own flag wins over Beam's of that name, such as --label."""
    parser.epilog = "Beam's flags, such as --runner, --project and --region, are passed on to it."
    add_workers(parser)
    for flag, *value in _flags():
        with contextlib.suppress(argparse.ArgumentError):
            parser.add_argument(
                flag,
                dest=f"{_PREFIX}{flag} {parser.prog}",
                action="append" if value else "store_true",
                default=argparse.SUPPRESS,
                help=argparse.SUPPRESS,
            )


def add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers",
        type=arguments.between(int, 1, 4000),
        default=argparse.SUPPRESS,
        metavar="N",
        help="at most this many cores (default: all), or workers of a cluster",
    )


def beam_flags(args: argparse.Namespace) -> list[str]:
    flags = []
    for name, values in vars(args).items():
        if name.startswith(_PREFIX):
            flag = name.split()[1]
            flags += [flag] if values is True else [f"{flag}={value}" for value in values]
    return flags


def set_beam_flags(args: argparse.Namespace, **values: str) -> None:
    vars(args).update({f"{_PREFIX}--{name}": [value] for name, value in values.items()})


def options(args: argparse.Namespace, *paths: str) -> "PipelineOptions":
    """`paths` are what the workers will read and write."""
    from apache_beam.options.pipeline_options import PipelineOptions, StandardOptions

    flags = beam_flags(args)
    runner = (PipelineOptions(flags).view_as(StandardOptions).runner or "").lower()
    chosen = PipelineOptions([*_worker_flags(runner, getattr(args, "workers", None)), *flags])
    if runner in _DATAFLOW:
        from molecules.cloud import dataflow

        dataflow.prepare(chosen, paths, temp_location=args.work_dir / "beam-temp")
    return chosen


def _worker_flags(runner: str, workers: int | None) -> list[str]:
    from molecules.pubchem.runner import ON_THIS_MACHINE

    if runner in ON_THIS_MACHINE:
        return [f"--direct_num_workers={workers or _cores()}"]
    flag = "--max_num_workers" if runner in _DATAFLOW else "--parallelism"
    return [f"{flag}={workers}"] if workers else []


def _cores() -> int:
    import numba  # It counts only the cores that this process may use.

    return numba.config.NUMBA_DEFAULT_NUM_THREADS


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
