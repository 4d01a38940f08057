"""The flags and the start-up that the examples share. Nothing here runs on a Beam worker."""

import argparse
import json
import sys

import apache_beam as beam

from molecules import inference
from molecules.cli import arguments, messages, pipeline
from molecules.errors import MoleculesError
from molecules.pubchem import runner

TIMES_5, TIMES_10 = "patterns/times-5", "patterns/times-10"
EXAMPLES, ROWS = "patterns/inputs.tfrecord", "patterns/inputs.jsonl"


def parser(description):
    flags = argparse.ArgumentParser(description=description, allow_abbrev=False)
    arguments.add_common(flags)
    return flags


def add_model(flags):
    flags.add_argument("--model-dir", help="a SavedModel or molecule model (default: times 5)")
    flags.add_argument("--endpoint", metavar="URL", help="ask this endpoint for the predictions")
    flags.add_argument("--authenticate", action="store_true", help="as Vertex AI requires")


def add_second_model(flags):
    flags.add_argument("--second-model-dir", help="(default: times 10)")


def add_examples(flags):
    flags.add_argument("--examples", metavar="GLOB", help="TFRecords (default: the toy inputs)")


def add_rows(flags):
    source = flags.add_mutually_exclusive_group()
    source.add_argument("--rows", metavar="GLOB", help="JSON Lines (default: the toy inputs)")
    source.add_argument("--table", metavar="PROJECT:DATASET.TABLE", help="a BigQuery table")
    flags.add_argument("--key-column", default="key", metavar="NAME", help="(default: key)")
    flags.add_argument(
        "--molecule-column",
        metavar="NAME",
        help="SMILES or molfiles, for a molecule model; without it, the other columns are features",
    )


def model_dir(args):
    return args.model_dir or args.work_dir / TIMES_5


def second_model_dir(args):
    return args.second_model_dir or args.work_dir / TIMES_10


def model(args):
    if args.endpoint:
        return inference.InferRemotely(args.endpoint, authenticate=args.authenticate)
    return inference.Infer(model_dir(args))


def read_examples(args):
    return inference.ReadExamples(args.examples or args.work_dir / EXAMPLES)


def read_rows(args):
    if args.table:
        return beam.io.ReadFromBigQuery(table=args.table)
    return beam.io.ReadFromText(args.rows or args.work_dir / ROWS) | beam.Map(json.loads)


def keyed_examples(args, for_model):
    if args.molecule_column:
        return inference.MoleculeExamples(for_model, args.key_column, args.molecule_column)
    return inference.RowExamples(args.key_column)


def run(flags, build):
    """Run the pipeline that `build(pipeline, args)` makes, show its lines, then the metrics."""
    flags.add_argument("--output", metavar="PREFIX", help="write to files, not to the screen")
    start(flags, lambda args: _run_pipeline(build, args))


def start(flags, main):
    pipeline.add_arguments(flags)
    args = flags.parse_args()
    messages.set_up_logging(args.verbose)
    try:
        main(args)
    except (MoleculesError, OSError) as error:
        sys.exit(f"error: {error}")


def _worker_paths(args):
    """The paths given, which Dataflow's workers could not reach if they were local."""
    names = ("model_dir", "second_model_dir", "examples", "rows", "output")
    return filter(None, (getattr(args, name, None) for name in names))


def _run_pipeline(build, args):
    with runner.pipeline(pipeline.options(args, *_worker_paths(args))) as built:
        sink = beam.io.WriteToText(args.output) if args.output else beam.Map(print)
        build(built, args) | "Write" >> sink
    metrics = inference.inference_metrics(built.result)
    if not metrics.empty:
        print(metrics.to_string(), file=sys.stderr)
