"""Runs the `sh` and `python` blocks of the manual's pages, in order, as a reader would."""

import csv
import functools
import gzip
import http.server
import os
import re
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from rdkit import Chem
from rdkit.Chem import Crippen

from molecules.cli.main import command_parser
from tests.support import ROOT, json_lines, sample_records, sd_record, write

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def follow(page, folder, **variables):
    for name in ("data-extractor.py", "preprocess.py", "predict.py", "molecules"):
        (folder / name).symlink_to(ROOT / name)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {
        "PATH": path,
        "MOLECULES_WORK_DIR": str(folder / "work"),
        **variables,
    }
    blocks = re.findall(r"```(sh|python)\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    for language, code in blocks:
        start = ["bash", "-euc"] if language == "sh" else [sys.executable, "-c"]
        done = subprocess.run(
            [*start, code], cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, code + done.stderr


def test_the_walkthrough(tmp_path):
    write(
        tmp_path / "mirror/00000001_00025000.sdf.gz",
        gzip.compress("".join(sample_records(300)).encode()),
    )
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path / "mirror")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as mirror:
        threading.Thread(target=mirror.serve_forever, daemon=True).start()
        follow(
            "docs/walkthrough.md",
            tmp_path,
            MOLECULES_PUBCHEM_URL=f"http://127.0.0.1:{mirror.server_port}/",
        )
        mirror.shutdown()
    assert json_lines(tmp_path, "predictions-*") == json_lines(tmp_path / "work/predictions") != []
    assert len(next(tmp_path.glob("double-bonds-*")).read_text().splitlines()) == 300


def test_your_own_data(tmp_path):
    mols = [Chem.MolFromMolBlock(record) for record in sample_records(500)]
    labelled = [(Chem.MolToSmiles(mol), round(-Crippen.MolLogP(mol), 2)) for mol in mols]
    write(tmp_path / "solubility.sdf", [sd_record(smiles, logS=y) for smiles, y in labelled[:300]])
    write(
        tmp_path / "measured-later.csv",
        ["SMILES,logS\n", *(f"{s},{y}\n" for s, y in labelled[300:])],
    )
    write(tmp_path / "catalogue.sdf.gz", gzip.compress("".join(sample_records()).encode()))
    follow("docs/your-data.md", tmp_path)
    with (tmp_path / "best/part-00000-of-00001.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 100
    assert list(rows[0])[-6:] == [
        "rank",
        "smiles",
        "logS_predicted",
        "logS_low",
        "logS_high",
        "in_domain",
    ]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_has_every_flag():
    def flags(parser):
        for action in parser._actions:
            if isinstance(action.choices, dict):
                yield from (flag for own in action.choices.values() for flag in flags(own))
            elif action.help != "==SUPPRESS==":
                yield from action.option_strings

    documented = set(re.findall(r"--[\w-]+", (ROOT / "docs/reference.md").read_text()))
    assert set(flags(command_parser())) - {"-h"} <= documented
