"""Predict the molecules that arrive on a Pub/Sub topic of --project, until stopped."""

import argparse
from typing import TYPE_CHECKING

from molecules.cli import arguments, messages, pipeline, topics
from molecules.errors import MoleculesError

if TYPE_CHECKING:
    from molecules.inference.streaming.broker import Route


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for flag, is_required, meaning in (
        ("--inputs-topic", True, "where the molecules arrive"),
        ("--outputs-topic", True, "where the predictions go"),
        ("--rejections-topic", False, "where the rejections go (default: OUTPUTS-rejected)"),
        ("--inputs-subscription", False, "its predictors share the load (default: INPUTS-backlog)"),
    ):
        parser.add_argument(
            flag, required=is_required, type=topics.name, metavar="NAME", help=meaning
        )


def run(args: argparse.Namespace) -> None:
    from molecules import manifest
    from molecules.inference.streaming.broker import plain_errors

    beam_flags = dict(flag.partition("=")[::2] for flag in pipeline.beam_flags(args))
    route = _route(args, beam_flags.get("--project"))
    for model_dir in arguments.model_dirs(args):
        manifest.find_export(model_dir)
    runner = beam_flags.get("--runner", "").lower()
    with messages.step("Predicting a stream"), plain_errors():
        if runner and not _is_beams_default(runner):
            _run_on_beam(args, route, runner)
        else:
            _run_here(args, route)


def _is_beams_default(runner: str) -> bool:
    """Asking for that means "on this machine", where our own loop is the safe way."""
    from molecules.pubchem.runner import ON_THIS_MACHINE

    return runner in ON_THIS_MACHINE


def _route(args: argparse.Namespace, project: str | None) -> "Route":
    from molecules.inference.streaming.broker import Route, Topic

    if not project:
        raise MoleculesError("streaming needs --project; with the emulator, any name will do")
    route = Route(
        Topic(project, args.inputs_topic, args.inputs_subscription),
        Topic(project, args.outputs_topic),
        Topic(project, args.rejections_topic or f"{args.outputs_topic}-rejected"),
    )
    if route.inputs.name in (route.outputs.name, route.rejections.name):
        raise MoleculesError("the predictor would read its own answers; choose different topics")
    return route


def _run_here(args: argparse.Namespace, route: "Route") -> None:
    from molecules import load
    from molecules.inference.outcomes import warm_up
    from molecules.inference.stopping import until_stopped
    from molecules.inference.streaming.broker import Broker
    from molecules.inference.streaming.predictor import Predictor

    broker = Broker()
    broker.create(*route)
    predictor = Predictor(load(*arguments.model_dirs(args)), broker, route)
    warm_up(predictor.model)
    messages.say(f"Predictions go to {route.outputs.name}, rejections to {route.rejections.name}.")
    with until_stopped():
        messages.say(f"Listening on {route.inputs.name}. Ctrl-C stops.")
        predictor.run()
    predicted, rejected = predictor.predicted, predictor.rejected
    messages.say(f"{predicted + rejected:,} read = {predicted:,} written + {rejected:,} rejected")


def _run_on_beam(args: argparse.Namespace, route: "Route", runner: str) -> None:
    from molecules.inference.streaming.pipeline import run_stream

    if "direct" in runner:
        messages.say("This runner loses messages in a crash. Without --runner, none is lost.")
    model_dirs = arguments.model_dirs(args)
    run_stream(model_dirs, route, pipeline.options(args, *model_dirs))
