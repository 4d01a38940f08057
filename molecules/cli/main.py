"""The `molecules` command. Each script in the project's root is one of its verbs."""

import argparse
import gc
import importlib
import os
import pkgutil
import sys
from types import ModuleType

from molecules.cli import arguments, messages, verbs
from molecules.errors import MoleculesError

_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(verb: str | None = None) -> None:
    """Run `verb` with the command line's arguments, or else the verb that they name."""
    args = (_verb_parser(verb) if verb else command_parser()).parse_args()
    _prepare_process(args)
    try:
        args.run(args)
    except KeyboardInterrupt:
        print("\nInterrupted.", file=sys.stderr)
        sys.exit(_INTERRUPTED)
    except BrokenPipeError:  # As when the output goes to `head`.
        os._exit(_PIPE_CLOSED)
    except (MoleculesError, OSError) as error:
        if args.verbose:
            raise
        sys.exit(f"error: {error}")
    gc.freeze()  # Spares the interpreter a last search through TensorFlow's objects.


def _verb_module(verb: str) -> ModuleType:
    return importlib.import_module(f"{verbs.__name__}.{verb.replace('-', '_')}")


def command_parser() -> argparse.ArgumentParser:
    description = "From files of molecules to a trained model and predictions."
    parser = argparse.ArgumentParser("molecules", description=description, allow_abbrev=False)
    subparsers = parser.add_subparsers(metavar="VERB", required=True)
    for found in pkgutil.iter_modules(verbs.__path__):
        module = _verb_module(found.name)
        summary = (module.__doc__ or "").splitlines()[0]
        own = subparsers.add_parser(
            found.name.replace("_", "-"),
            help=summary,
            description=module.__doc__,
            allow_abbrev=False,
        )
        _add_verb(own, module)
    return parser


def _verb_parser(verb: str) -> argparse.ArgumentParser:
    module = _verb_module(verb)
    parser = argparse.ArgumentParser(description=module.__doc__, allow_abbrev=False)
    _add_verb(parser, module)
    return parser


def _add_verb(parser: argparse.ArgumentParser, module: ModuleType) -> None:
    arguments.add_common(parser)
    module.add_arguments(parser)
    parser.set_defaults(run=module.run)


def _prepare_process(args: argparse.Namespace) -> None:
    # With the usual threshold, a third of TensorFlow's import goes on collecting no garbage.
    gc.set_threshold(100_000, 10, 100)
    # Batches are too small to share among threads, whose waiting would only burn CPU.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")
    if getattr(args, "mode", None) == "batch":
        _trim_tensorflow()
    # Once glibc has freed a buffer this large, it reuses each block's pages and maps no new ones.
    bytes(31 << 20)
    messages.set_up_logging(args.verbose)


def _trim_tensorflow() -> None:
    """Batch prediction has worker threads of its own, and a SavedModel needs no Keras."""
    os.environ.setdefault("TF_NUM_INTRAOP_THREADS", "1")
    os.environ.setdefault("TF_NUM_INTEROP_THREADS", "-1")  # In the calling thread.
    sys.modules["keras"] = None  # type: ignore[assignment]  # TensorFlow imports it if it can.
