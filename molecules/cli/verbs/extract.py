"""Fetch molecule files into the work directory's data/, decompressed."""

import argparse
from collections.abc import Sequence

from molecules import storage, workdir
from molecules.cli import arguments, messages


def add_arguments(parser: argparse.ArgumentParser, default: str = "pubchem") -> None:
    parser.add_argument(
        "--data-sources",
        nargs="+",
        action="extend",
        metavar="SOURCE",
        help=f"pubchem, sample, files, folders, globs or URLs (default: {default})",
    )
    parser.add_argument(
        "--filter-regex",
        type=arguments.regex,
        metavar="REGEX",
        help="take only files whose name matches",
    )
    parser.add_argument(
        "--max-data-files",
        type=_file_count,
        metavar="N",
        help="take only the first N files; needed for pubchem, and -1 is all",
    )


def run(args: argparse.Namespace, default: Sequence[str] = ("pubchem",)) -> None:
    with messages.step("Extracting"):
        from molecules.pubchem import extraction

        sources = args.data_sources or default
        files = extraction.list_sources(sources, args.filter_regex, args.max_data_files)
        extracted = extraction.extract(args.work_dir, files)
        if "sample" in sources:
            messages.say("The sample is computed with RDKit. It is not PubChem data.")
        if extracted.removed:
            gone = messages.count(len(extracted.removed), "file")
            messages.say(f"Removed {gone} of an earlier extraction, such as {extracted.removed[0]}")
        megabytes = sum(map(storage.size, extracted.files)) / 1e6
        kept = f", {extracted.skipped:,} already complete" if extracted.skipped else ""
        messages.say(f"{messages.count(len(extracted.files), 'file')}, {megabytes:,.1f} MB{kept}")
        messages.say(f"Data: {args.work_dir / workdir.DATA}")


def _file_count(text: str) -> int:
    if text != "-1" and not (text.isdecimal() and int(text) > 0):
        raise argparse.ArgumentTypeError(f"{text} is neither a positive number nor -1")
    return int(text)
