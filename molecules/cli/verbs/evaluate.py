"""Score a model on labelled files, and write the report for them."""

import argparse

from molecules import workdir
from molecules.cli import arguments, messages
from molecules.errors import MoleculesError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model_dir(parser)
    arguments.add_inputs_dir(parser)
    parser.add_argument(
        "--outputs-dir",
        type=arguments.path,
        metavar="DIR",
        help="where to write the report (default: the work directory's evaluation/)",
    )
    parser.add_argument(
        "--label",
        nargs="+",
        metavar="NAME",
        help="what these files call the model's labels, in order",
    )
    arguments.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    folder = args.outputs_dir or args.work_dir / workdir.EVALUATION
    with messages.step("Evaluating"):
        from molecules import manifest
        from molecules.chem.inputs import find_inputs
        from molecules.chem.survey import require_names
        from molecules.features.labels import Labels

        model_dir, *others = arguments.model_dirs(args)
        if others:
            raise MoleculesError("evaluate takes one --model-dir")
        export_dir, model = manifest.read_export(model_dir)
        labels = Labels(tuple(args.label or (label.name for label in model.labels)), model.task)
        if len(labels.names) != len(model.labels):
            raise MoleculesError(f"the model has {messages.count(len(model.labels), 'label')}")
        files = find_inputs([args.inputs_dir])
        require_names(files, [*labels.names, *filter(None, [args.id])], args.smiles_column)

        from molecules.inference.evaluation import evaluate

        assessment, tally = evaluate(export_dir, files, labels, folder, args.id, args.smiles_column)
        messages.say_tally(tally, "scored", rejections_in=folder)
        messages.say_figures(assessment.figures())
        messages.say(f"Report: {folder}/{workdir.REPORT_NAME}")
