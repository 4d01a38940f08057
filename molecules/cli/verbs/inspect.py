"""Say what is in molecule files, and how to train on them."""

import argparse
import shlex
import sys
from typing import TYPE_CHECKING

from molecules.cli import arguments, messages

if TYPE_CHECKING:
    from molecules.features.inspection import Inspection

_MOST_ITEMS_SHOWN = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="a file, a folder or a glob")
    parser.add_argument(
        "--label", metavar="NAME", help="the data item or column to read as the label"
    )
    parser.add_argument(
        "--records", action="store_true", help="print a line of JSON for each record"
    )
    arguments.add_reading(parser)


def run(args: argparse.Namespace) -> None:
    import orjson

    from molecules.chem.formats import read_files
    from molecules.chem.inputs import find_inputs
    from molecules.chem.survey import require_names
    from molecules.features import inspection
    from molecules.features.labels import Labels

    files = find_inputs(args.files)
    require_names(files, filter(None, [args.id]), args.smiles_column)
    labels = Labels((args.label,)) if args.label else Labels()
    batches = (block.parse(args.id) for block in read_files(files, args.smiles_column))
    if args.records:
        for batch in batches:
            lines = (orjson.dumps(record) + b"\n" for record in inspection.records(batch, labels))
            sys.stdout.buffer.writelines(lines)
        return
    found = inspection.Inspection()
    for batch in batches:
        found.add(batch)
    print(files[0] if len(files) == 1 else messages.count(len(files), "file"))
    _describe(found)
    _suggest(found, args)


def _describe(found: "Inspection") -> None:
    messages.say_tally(found.tally, "usable")
    if found.tally.written:
        messages.say(
            ", ".join(f"{number:,} {kind}" for kind, number in found.kinds.items() if number)
        )
        least, median, most = found.sizes()
        messages.say(f"Heavy atoms: {least:,} to {most:,}, median {median:,}")
    shown = list(found.items.items())[:_MOST_ITEMS_SHOWN]
    width = max([20, *(len(name) for name, _ in shown)])
    if shown:
        messages.say(f"{'Data item or column':<{width}}  {'present':>10}  {'numeric':>10}")
    for name, item in shown:
        messages.say(f"{name:<{width}}  {item.present:>10,}  {item.numeric:>10,}")
    if len(found.items) > len(shown):
        messages.say(f"and {len(found.items) - len(shown):,} more")


def _suggest(found: "Inspection", args: argparse.Namespace) -> None:
    label = args.label or found.likeliest_label()
    if label not in found.items or not found.items[label].numeric:
        messages.say(f"There is no label{f' {label}' if label else ''} to train on.")
        return
    command = ["molecules", "run", "--data-sources", *args.files]
    command += [f"--label={label}"] if label.startswith("-") else ["--label", label]
    if found.items[label].binary == found.items[label].numeric:
        command += ["--task", "classification"]
    for flag, value in (("--id", args.id), ("--smiles-column", args.smiles_column)):
        command += [flag, value] if value else []
    messages.say(f"To train on it: {shlex.join(command)}")
