"""docs/runinference.md: its commands print what it shows, and its code runs."""

import json
import re
import shlex
from pathlib import Path

from tests.patterns.support import close_to, example, rows_from
from tests.support import ROOT, json_lines

PAGE = (ROOT / "docs/runinference.md").read_text()
WORK_DIR = "/tmp/cloudml-samples/molecules"


def test_the_first_line_of_each_pattern(toys):
    shown = re.findall(r"```sh\npython examples/(\w+).py\n```\n\n```json\n(.*)", PAGE)
    assert len(shown) == 4
    for name, line in shown:
        assert close_to(json.loads(line)) in rows_from(name, *toys)


def test_molecule_models(counts_work, graph_work, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("graph-work").symlink_to(graph_work)
    section = PAGE.partition("## Molecule models")[2].replace(WORK_DIR, str(counts_work))
    commands, code = re.findall(r"```(?:sh|python)\n(.*?)```", section, re.DOTALL)
    line = commands.replace("$WORK_DIR", str(counts_work)).replace("\\\n", "")
    _, _, script, *flags = shlex.split(line)
    example(Path(script).stem, *flags)
    assert len(json_lines(tmp_path, "pairs*")) > 50

    exec(code, {"__name__": "__main__"})
    printed = capsys.readouterr().out
    assert "ethanol {'in_domain'" in printed
    assert "pyrene" not in printed
