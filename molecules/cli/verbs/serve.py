"""Answer prediction requests over HTTP, in the protocol of Vertex AI."""

import argparse
import os
import socket
from typing import TYPE_CHECKING

from molecules import storage
from molecules.cli import arguments, messages
from molecules.errors import MoleculesError

if TYPE_CHECKING:
    from molecules.inference.serving.server import Answers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    arguments.add_model_dir(parser)
    parser.add_argument(
        "--host",
        default="127.0.0.1",
        help="the address to listen on (default: 127.0.0.1, this machine alone)",
    )
    parser.add_argument(
        "--port",
        type=arguments.between(int, 0, 65535),
        default=os.environ.get("AIP_HTTP_PORT", "8080"),
        help="0 for any that is free (default: AIP_HTTP_PORT, or 8080)",
    )


def run(args: argparse.Namespace) -> None:
    with messages.step("Serving"):
        from molecules.inference.serving.server import make_app, serve
        from molecules.inference.stopping import until_stopped

        predict_route = os.environ.get("AIP_PREDICT_ROUTE", "/predict")
        health_route = os.environ.get("AIP_HEALTH_ROUTE", "/health")
        with _listen(args.host, args.port) as listener, until_stopped():
            app = make_app(_load(arguments.model_dirs(args)), predict_route, health_route)
            host = f"[{args.host}]" if ":" in args.host else args.host
            url = f"http://{host}:{listener.getsockname()[1]}{predict_route}"
            messages.say(f"Listening on {url} until Ctrl-C.")
            serve(app, listener)


def _listen(host: str, port: int) -> socket.socket:
    """Done before the model loads, so that a port in use is known at once."""
    if not host:  # An unset shell variable, which the system would take for every address.
        raise MoleculesError("--host is empty")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _load(model_dirs: list[str]) -> "Answers":
    from molecules import load
    from molecules.inference import saved_models
    from molecules.inference.serving.instances import MoleculeAnswers, PlainAnswers

    if len(model_dirs) == 1 and saved_models.is_plain(only := storage.absolute(model_dirs[0])):
        return PlainAnswers(only)
    return MoleculeAnswers(load(*model_dirs))
