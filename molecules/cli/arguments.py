"""The flags that several verbs share, and the kinds of value that flags take."""

import argparse
import re
from collections.abc import Callable
from typing import Any

from molecules import storage, workdir
from molecules.workdir import WorkDir


def add_common(parser: argparse.ArgumentParser, is_nested: bool = False) -> None:
    """A nested parser has no defaults, which would undo a flag given before its name."""
    parser.add_argument(
        "--work-dir",
        type=work_dir,
        default=argparse.SUPPRESS if is_nested else workdir.DEFAULT,
        metavar="DIR",
        help=f"a folder or a gs:// URL (default: {workdir.DEFAULT})",
    )
    parser.add_argument(
        "--verbose",
        action="store_true",
        default=argparse.SUPPRESS if is_nested else False,
        help="show the logs of TensorFlow and Beam, and tracebacks",
    )


def add_reading(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--id", metavar="NAME", help="the data item or column that identifies a molecule"
    )
    parser.add_argument(
        "--smiles-column", metavar="NAME", help="a table's column of SMILES, if in doubt"
    )


def add_inputs_dir(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--inputs-dir", required=True, metavar="PATH", help="a folder, a file or a glob"
    )


def add_model_dir(parser: argparse.ArgumentParser, dest: str = "model_dir") -> None:
    parser.add_argument(
        "--model-dir",
        dest=dest,
        action="append",
        default=argparse.SUPPRESS,
        metavar="DIR",
        help="an export, or a folder above it for the newest (default: the work directory's)",
    )


def model_dirs(args: argparse.Namespace) -> list[str]:
    given = [*getattr(args, "model_dir", []), *getattr(args, "nested_model_dir", [])]
    return list(dict.fromkeys(given)) or [args.work_dir.root]


def work_dir(text: str) -> WorkDir:
    return WorkDir(path(text))


def path(text: str) -> str:
    if not text:  # An unset shell variable, more likely than the current folder.
        raise argparse.ArgumentTypeError("the path is empty")
    return storage.absolute(text)


def between(kind: type, low: float, high: float) -> Callable[[str], Any]:
    def number(text: str) -> Any:
        if not low <= (value := kind(text)) <= high:
            raise argparse.ArgumentTypeError(f"{text} is not between {low:,} and {high:,}")
        return value

    return number


def regex(text: str) -> str:
    try:
        return re.compile(text).pattern
    except re.error as error:
        raise argparse.ArgumentTypeError(f"not a regular expression: {error}") from None
