"""Run all four steps on Google Cloud, with a gs:// work directory.

It extracts to the bucket, preprocesses on Dataflow, trains on Vertex AI and predicts on Dataflow.
With no --data-sources and no --max-data-files, it takes five files from PubChem.
"""

import argparse
import shlex
from collections.abc import Callable
from typing import TYPE_CHECKING

from molecules import storage
from molecules.cli import batch, messages, pipeline
from molecules.cli.verbs import extract, preprocess, train
from molecules.cli.verbs.run import predicting_the_data
from molecules.errors import MoleculesError

if TYPE_CHECKING:
    from google.cloud.aiplatform_v1 import CustomJob

    from molecules.cloud.location import Location

DEFAULT_FILES = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--project", metavar="ID", help="(default: gcloud's project)")
    parser.add_argument("--region", metavar="NAME", help="(default: gcloud's compute/region)")
    parser.add_argument(
        "--dry-run", action="store_true", help="print what would be submitted, and do nothing"
    )
    parser.add_argument(
        "--training-machine",
        default="n2-standard-4",
        metavar="TYPE",
        help="Vertex AI's machine type (default: %(default)s)",
    )
    parser.add_argument(
        "--training-image", metavar="URI", help="a prebuilt image (default: install at the start)"
    )
    extract.add_arguments(parser)
    preprocess.add_own_arguments(parser)
    train.add_arguments(parser)
    pipeline.add_arguments(parser)


def run(args: argparse.Namespace) -> None:
    from molecules.cloud.location import locate

    if not storage.is_url(args.work_dir.root):
        raise MoleculesError("cloud machines need a bucket: give --work-dir gs://BUCKET/PATH")
    location = locate(args.project, args.region)
    pipeline.set_beam_flags(args, runner="DataflowRunner", **vars(location))
    if not args.data_sources:
        args.max_data_files = args.max_data_files or DEFAULT_FILES
    if args.dry_run:
        _show_plan(args, location)
        return
    _check(args, location)
    extract.run(args)
    preprocess.run(args)
    _train(args, location)
    batch.run(predicting_the_data(args))


def _check(args: argparse.Namespace, location: "Location") -> None:
    with messages.step(f"Checking project {location.project}, region {location.region}"):
        from molecules.cloud import preflight

        preflight.check_credentials()
        preflight.check_bucket(args.work_dir.root, location)
        preflight.check_vertex(location)
        preflight.check_dataflow(location)


def _train(args: argparse.Namespace, location: "Location") -> None:
    with messages.step("Training on Vertex AI"):
        from molecules.cloud import vertex

        if not args.training_image:
            vertex.stage_package(args.work_dir)
        vertex.run(_training_job(args), location)


def _training_job(args: argparse.Namespace) -> "CustomJob":
    from molecules.cloud import vertex

    flags = _flags_of(args, train.add_arguments)
    return vertex.training_job(args.work_dir, flags, args.training_machine, args.training_image)


def _show_plan(args: argparse.Namespace, location: "Location") -> None:
    from molecules.cloud import package, vertex

    def show(title: str, verb: str, *flags: str) -> None:
        print(title)
        messages.say(shlex.join(["molecules", verb, f"--work-dir={args.work_dir.root}", *flags]))

    on_dataflow = [*_flags_of(args, pipeline.add_workers), *pipeline.beam_flags(args)]
    show("Extract, from here:", "extract", *_flags_of(args, extract.add_arguments))
    own = _flags_of(args, preprocess.add_own_arguments)
    show("Preprocess, as a Dataflow job:", "preprocess", *own, *on_dataflow)
    job = _training_job(args)
    print(f"Train, as a Vertex AI job in {vertex.parent(location)}:")
    print(type(job).to_json(job, always_print_fields_with_no_presence=False))
    own = _flags_of(predicting_the_data(args), batch.add_arguments)
    show("Predict, as a Dataflow job:", "predict", "batch", *own, *on_dataflow)
    print(f"Without a prebuilt image, each machine installs {package.package_name()} with:")
    messages.say(" ".join(package.pinned_dependencies()))


def _flags_of(args: argparse.Namespace, add_arguments: Callable[..., None]) -> list[str]:
    """The part of the command line that belongs to one step."""
    add_arguments(parser := argparse.ArgumentParser(add_help=False))
    flags = []
    for action in parser._actions:
        flag, value = action.option_strings[0], getattr(args, action.dest, action.default)
        if value != action.default:
            values = value if isinstance(value, list) else [value]
            flags += [flag] if value is True else [f"{flag}={each}" for each in values]
    return flags
