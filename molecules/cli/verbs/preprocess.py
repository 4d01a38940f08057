"""Turn the extracted molecules into training and evaluation datasets."""

import argparse
from typing import TYPE_CHECKING

from molecules import storage, workdir
from molecules.cli import arguments, messages, pipeline
from molecules.errors import MoleculesError

if TYPE_CHECKING:
    from molecules.features.labels import Labels


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_own_arguments(parser)
    pipeline.add_arguments(parser)


def add_own_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--label",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="the data items or columns to learn (default: PubChem's energy)",
    )
    parser.add_argument(
        "--features",
        choices=["counts", "graph", "geometry"],
        help="what the model sees (default: graph with --label, else counts)",
    )
    parser.add_argument(
        "--task",
        choices=["regression", "classification"],
        default="regression",
        help="classification takes labels of 0 or 1 and predicts probabilities",
    )
    parser.add_argument(
        "--eval-percent",
        type=arguments.between(float, 0.001, 99),
        default=20,
        metavar="P",
        help="the share of molecules held out for evaluation (default: 20)",
    )
    parser.add_argument(
        "--split",
        choices=["hash", "scaffold"],
        default="hash",
        help="keep together the copies of a molecule (default), or all molecules of a scaffold",
    )
    parser.add_argument(
        "--keep-salts", action="store_true", help="do not read a salt as its parent"
    )
    arguments.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    work = args.work_dir
    with messages.step("Preprocessing"):
        from molecules.chem.inputs import find_inputs
        from molecules.chem.survey import require_names
        from molecules.features.labels import Labels
        from molecules.storage.publication import locked

        if not storage.children(work / workdir.DATA):
            raise MoleculesError(f"no data in {work / workdir.DATA}; run extract first")
        labels = Labels(tuple(dict.fromkeys(args.label or Labels().names)), args.task)
        with locked(work.root):
            files = find_inputs([work / workdir.DATA])
            require_names(files, [*labels.names, *filter(None, [args.id])], args.smiles_column)
            _preprocess(args, files, labels)


def _preprocess(args: argparse.Namespace, files: list[str], labels: "Labels") -> None:
    from molecules.features.featurizer import choose_features
    from molecules.features.split import Split
    from molecules.pubchem import ParseSDF
    from molecules.pubchem.preprocessing import Recipe, preprocess

    work = args.work_dir
    features = choose_features(
        args.features or ("graph" if args.label else "counts"), args.keep_salts
    )
    recipe = Recipe(features, labels, Split(args.split, args.eval_percent), args.id)
    options = pipeline.options(args, work.root)
    dataset = preprocess(work, ParseSDF(files, args.smiles_column), recipe, options)
    messages.say_tally(dataset.tally, rejections_in=work.root)
    for label in dataset.labels:
        if gaps := dataset.sizes["train"] - label.count:
            messages.say(f"{label.name} has no usable value for {gaps:,} of the training molecules")
    for side, folder in workdir.DATASETS.items():
        messages.say(f"{messages.count(dataset.sizes[side], 'molecule')} in {work / folder}")
