"""Molfiles as programs really write them, put in a form that RDKit reads rightly.

Left to itself, RDKit refuses some harmless slips and reads past some harmful ones.
"""

import re
from collections.abc import Mapping

from molecules.chem.batch import RecordError
from molecules.chem.sdf.v2000 import RADICAL_CODE
from molecules.chem.structures import MAX_ATOMS
from molecules.chem.text import Text

RUN_TOGETHER = "several molecules with no $$$$ between them"
V3000_COUNTS = "  0  0  0  0  0  0  0  0  0  0999 V3000"

_COUNTS = r"(?:[ \d]{2}\d[ \d]{2}\d[ \d]*(?:[Vv][23]000)?|.*V3000)[ \t\r]*$"
_ATOM = r"(?: *-?\d*\.\d+){3} +[A-Za-z*]"
_COUNTS_LINE, _ATOM_LINE = re.compile(_COUNTS), re.compile(_ATOM)
_BOND_LINE = re.compile(r"(?:[ \d]{2}\d){3}")
_PROPERTY_LINE = re.compile(r"[MVAGS]  ")
_ANY_ATOM = re.compile(f"^(?:{_ATOM}|M  V30 BEGIN ATOM)", re.MULTILINE)
_ANY_MARK = re.compile(
    rf"^(?:\$\$\$\$|M  END|{_ATOM}|[ \d]{{6,40}}V[23]000\s)".encode(), re.MULTILINE
)
_LIKE_SYNTAX, _BLANK_LINES = re.compile(r"^(?=\$\$\$\$|>.*<)"), re.compile(r"\n\s*\n")
# The title stands three lines above the counts: after stray blank lines, or nowhere if stripped.
_TITLE = re.compile(
    rf"(?:(?:[ \t\r]*\n){{0,9}}?(.*)\n.*\n.*\n|.*\n.*\n){_COUNTS}|(.*)".encode(), re.MULTILINE
)


def looks_like_molfile(text: Text) -> bool:
    return bool(_ANY_MARK.search(text))


def is_molfile(molecule: str) -> bool:
    """Whether the text of one molecule is a molfile. A SMILES has only one line."""
    return "\n" in molecule.strip()


def has_atoms(text: str) -> bool:
    return bool(_ANY_ATOM.search(text))


def title(text: Text, start: int, end: int) -> bytes:
    found = _TITLE.match(text, start, end)
    return (found and (found[1] or found[2])) or b""


def end_of_record(text: bytes) -> int:
    """Where a lone record's `$$$$` line begins, if it has one."""
    delimiter = text.rfind(b"\n$$$$") + 1
    return delimiter if text[delimiter:].strip() == b"$$$$" else len(text)


def format_items(items: Mapping[str, str]) -> str:
    """Data items whose text cannot end an item or a record, or begin another."""
    return "".join(
        f"> <{' '.join(name.split())}>\n{_inert(value)}\n" for name, value in items.items()
    )


def _inert(value: str) -> str:
    if ">" in value or "$" in value or "\r" in value:
        value = "\n".join(_LIKE_SYNTAX.sub(" ", line) for line in value.splitlines())
    return _BLANK_LINES.sub("\n", value.strip("\n") + "\n") if value.strip() else ""


def with_header(molfile: str, title: str) -> str:
    """A readable molfile as it was drawn, with exactly three header lines and its `M  END`."""
    lines = molfile.rstrip().split("\n")
    counts = _find_counts_line(lines)
    ending = [] if any(line.startswith("M  END") for line in lines[counts:]) else ["M  END"]
    return "\n".join([title, *["", "", *lines][counts:], *ending, ""])


def v2000_body(molfile: str) -> list[str]:
    """The lines below the counts line of a readable molfile; none if it is V3000."""
    lines = molfile.split("\n")
    counts = _find_counts_line(lines)
    return [] if "V3000" in lines[counts].upper() else lines[counts + 1 :]


def tidy(molfile: str, may_be_cut: bool) -> str:
    """Return `molfile` by the book, or raise `RecordError` where that would take a guess."""
    lines = molfile.rstrip().split("\n")
    counts = _find_counts_line(lines)
    end = next((n for n in range(counts, len(lines)) if lines[n].startswith("M  END")), len(lines))
    if has_atoms("\n".join(lines[end:])):
        raise RecordError(RUN_TOGETHER)
    tidy_table = _tidy_v3000 if "V3000" in lines[counts].upper() else _tidy_v2000
    table = tidy_table(lines[counts], lines[counts + 1 : end])
    if end == len(lines) and may_be_cut:
        raise RecordError("the record is cut off: it ends before M  END")
    program = lines[counts - 2] if counts >= 2 else ""
    return "\n".join(["", program, "", *table, "M  END", ""])


def _find_counts_line(lines: list[str]) -> int:
    first_text = next((number for number, line in enumerate(lines) if line.strip()), 0)
    for number in (3, *range(first_text + 3, first_text - 1, -1)):
        if number < len(lines) and _COUNTS_LINE.match(lines[number]):
            return number
    raise RecordError("no counts line where the header should end")


def _check_size(atoms: int) -> None:
    if atoms == 0:
        raise RecordError("the record has no atoms")
    if atoms > MAX_ATOMS:
        raise RecordError(f"over the limit of {MAX_ATOMS:,} atoms: {atoms:,}")


def _tidy_v3000(_: str, lines: list[str]) -> list[str]:
    counts = re.search(r"COUNTS +(\d{1,18}) +(\d{1,18})", "\n".join(lines[:2]))
    if not counts:
        raise RecordError("no counts line where the header should end")
    _check_size(int(counts[1]))
    if int(counts[1]) + int(counts[2]) > len(lines):
        raise RecordError("fewer atoms or bonds than the counts line declares")
    if sum("BEGIN ATOM" in line for line in lines) > 1:
        raise RecordError("query or template structure: it has several atom blocks")
    return [V3000_COUNTS, *filter(str.strip, lines)]


def _tidy_v2000(counts: str, lines: list[str]) -> list[str]:
    try:
        atoms, bonds, atom_lists = int(counts[:3]), int(counts[3:6]), int(counts[6:9].strip() or 0)
    except ValueError:
        raise RecordError(f"unreadable counts line: {counts!r}") from None
    _check_size(atoms)
    if atom_lists:
        raise RecordError("query atom: an atom list")
    atom_lines = _block(lines[:atoms], atoms, _ATOM_LINE, "atom")
    bond_lines = _block(lines[atoms : atoms + bonds], bonds, _BOND_LINE, "bond")
    properties = _properties(lines[atoms + bonds :])
    if not any(line.startswith(("M  CHG", "M  RAD")) for line in properties):
        properties += _radical_lines(atom_lines)
    return [
        f"{atoms:3}{bonds:3}  0  0  0  0  0  0  0  0999 V2000",
        *map(_tidy_atom_line, atom_lines),
        *(line[:12] for line in bond_lines),  # The rest is for queries, and often holds junk.
        *properties,
    ]


def _block(lines: list[str], declared: int, pattern: re.Pattern, kind: str) -> list[str]:
    for line in lines:
        if not pattern.match(line):
            raise RecordError(f"unreadable or missing {kind} line: {line[:80]!r}")
    if len(lines) < declared:
        raise RecordError(f"the record is cut off: it ends in the {kind} block")
    return lines


def _properties(lines: list[str]) -> list[str]:
    kept = []
    remaining = iter(lines)
    for line in filter(str.strip, remaining):
        if not _PROPERTY_LINE.match(line):
            raise RecordError(f"more lines than the counts line declares: {line[:80]!r}")
        kept.append(line)
        if line.startswith(("A  ", "G  ")):  # Their text is on a line of its own.
            kept.append(next(remaining, ""))
    return kept


def _radical_lines(atom_lines: list[str]) -> list[str]:
    """RDKit ignores a radical that only the atom block states."""
    numbered = enumerate(atom_lines, 1)
    return [f"M  RAD  1{n:4}   2" for n, line in numbered if line[36:39] == f"{RADICAL_CODE:3}"]


def _tidy_atom_line(line: str) -> str:
    if line[30:31] != " " or not _ATOM_LINE.fullmatch(line[:30] + " C"):
        raise RecordError(f"atom line is out of its columns: {line[:80]!r}")
    line = line.ljust(45)
    charge = "  0" if line[36:39] == f"{RADICAL_CODE:3}" else line[36:39]
    # Columns 43 to 45 hold a hydrogen count for queries, which some programs fill in anyway.
    return f"{line[:36]}{charge}{line[39:42]}  0{line[45:]}"
