"""Predict the molecules in some files."""

import argparse

from molecules import storage, workdir
from molecules.cli import arguments, messages, pipeline
from molecules.errors import MoleculesError

MOST_RANKED = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_inputs_dir(parser)
    parser.add_argument(
        "--outputs-dir",
        type=arguments.path,
        metavar="DIR",
        help="where to write (default: the work directory's predictions/)",
    )
    parser.add_argument(
        "--output-format",
        choices=["jsonl", "csv", "parquet", "sdf"],
        default="jsonl",
        help="all but jsonl, the default, keep the input's own columns or data items",
    )
    best = parser.add_mutually_exclusive_group()
    for flag, which in (("--top", "highest"), ("--bottom", "lowest")):
        best.add_argument(
            flag,
            type=arguments.between(int, 1, MOST_RANKED),
            metavar="K",
            help=f"write only the K {which} predictions, ranked, with their SMILES",
        )
    arguments.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    folder = args.outputs_dir or args.work_dir / workdir.PREDICTIONS
    with messages.step("Predicting"):
        from molecules import manifest
        from molecules.chem.inputs import find_inputs
        from molecules.chem.survey import require_names

        if storage.same_place(args.inputs_dir, folder):
            raise MoleculesError("--outputs-dir is the folder of the inputs; choose another")
        for model_dir in arguments.model_dirs(args):
            manifest.find_export(model_dir)
        files = find_inputs([args.inputs_dir])
        require_names(files, filter(None, [args.id]), args.smiles_column)
        _predict(args, files, folder)


def _predict(args: argparse.Namespace, files: list[str], folder: str) -> None:
    from molecules.inference.batch.ranking import Ranking
    from molecules.inference.batch.step import Output, predict_files
    from molecules.pubchem import ParseSDF

    kept = args.top or args.bottom
    output = Output(folder, args.output_format, args.id, kept and Ranking(kept, bool(args.top)))
    source = ParseSDF(files, args.smiles_column)
    model_dirs = arguments.model_dirs(args)
    options = pipeline.options(args, *files, folder, *model_dirs)
    tally = predict_files(model_dirs, source, output, options)
    messages.say_tally(tally, "ranked" if kept else "written", rejections_in=folder)
    which = f"The best {min(kept, tally.written):,}" if kept else "Predictions"
    messages.say(f"{which}: {folder}/part*")
