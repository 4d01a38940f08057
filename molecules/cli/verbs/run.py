"""Run all four steps: extract, preprocess, train and predict.

With no --data-sources and no --max-data-files, it uses the built-in sample.
"""

import argparse

from molecules import workdir
from molecules.cli import batch, pipeline
from molecules.cli.verbs import extract, preprocess, train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    extract.add_arguments(parser, default="sample, or pubchem with --max-data-files")
    preprocess.add_own_arguments(parser)
    train.add_arguments(parser)
    pipeline.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from molecules.storage.publication import locked

    with locked(args.work_dir.root):
        extract.run(args, default=["pubchem" if args.max_data_files else "sample"])
        preprocess.run(args)
        train.run(args)
        batch.run(predicting_the_data(args))


def predicting_the_data(args: argparse.Namespace) -> argparse.Namespace:
    """As in the walkthrough, the last step predicts the molecules that the first one fetched."""
    parser = argparse.ArgumentParser()
    batch.add_arguments(parser)
    defaults = parser.parse_args(["--inputs-dir", args.work_dir / workdir.DATA])
    return argparse.Namespace(**vars(defaults) | vars(args))
