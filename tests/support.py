"""What many tests share: running the commands, and making small molecule files."""

import contextlib
import gzip
import io
import json
import subprocess
import sys
from pathlib import Path

from rdkit import Chem

from molecules.cli.main import command_parser
from molecules.pubchem.extraction import SAMPLE

ROOT = Path(__file__).parents[1]
SHARED = ROOT.parent / "shared"
ENERGY = "PUBCHEM_MMFF94_ENERGY"


def command(verb, *arguments):
    """The command line for a verb, or for a script in the project if it ends in .py."""
    start = [str(ROOT / verb)] if verb.endswith(".py") else ["-m", "molecules", verb]
    return [sys.executable, *start, *map(str, arguments)]


def molecules(verb, *arguments, **options):
    """Run a command that must succeed."""
    done = subprocess.run(command(verb, *arguments), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def refused(verb, *arguments, **options):
    """Run a command that must fail without a traceback, and return its message."""
    done = subprocess.run(command(verb, *arguments), capture_output=True, text=True, **options)
    assert done.returncode in (1, 2), done.stdout + done.stderr
    assert "Traceback" not in done.stderr, done.stderr
    return done.stderr


def in_process(verb, *arguments):
    """Run a verb here, which spares TensorFlow's start-up, and return what it printed."""
    args = command_parser().parse_args([verb, *map(str, arguments)])
    with contextlib.redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")) as output:
        args.run(args)
    output.flush()
    return output.buffer.getvalue().decode()


def inspected(path, *flags):
    lines = in_process("inspect", "--records", *flags, path).split("\n")
    return [json.loads(line) for line in lines if line]


def json_lines(folder, pattern="part*"):
    paths = sorted(Path(folder).glob(pattern))
    return [json.loads(line) for path in paths for line in path.read_bytes().splitlines()]


def sample_records(count=None):
    """SD records from the built-in sample, each with its `$$$$` line."""
    records = gzip.decompress(Path(SAMPLE).read_bytes()).decode().split("$$$$\n")[:-1]
    return [f"{record}$$$$\n" for record in records[:count]]


def sd_record(smiles, title="", v3000=False, **items):
    mol = Chem.MolFromSmiles(smiles)
    mol.SetProp("_Name", title)
    data = "".join(f"> <{name}>\n{value}\n\n" for name, value in items.items())
    return f"{Chem.MolToMolBlock(mol, forceV3000=v3000)}{data}$$$$\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else "".join(content).encode())
    return path
