"""docs/streaming.md, each block in a terminal of its own."""

import json
import os
import re
import sys
from pathlib import Path

from tests.background import free_port, started
from tests.support import ROOT

PAGE = (ROOT / "docs/streaming.md").read_text()


def shape(answer):
    """JSON without its numbers, which depend on the model."""
    return re.sub(r"-?\d+\.\d+", "number", json.dumps(json.loads(answer)))


def test_the_five_terminals(stream, emulator_host, counts_work, tmp_path):
    for script in ("predict.py", "publisher.py", "subscriber.py"):
        (tmp_path / script).symlink_to(ROOT / script)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MOLECULES_WORK_DIR": str(counts_work)}
    page = PAGE.replace("127.0.0.1:8085", emulator_host).replace("8080", str(free_port()))
    predictor, subscriber, publisher, endpoint, client = (
        # With exec, the signal that ends the terminal reaches the program.
        started(
            ["bash", "-euc", re.sub(r"(?m)^(python|molecules) ", r"exec \1 ", code)],
            cwd=tmp_path,
            env=environment,
        )
        for code in re.findall(r"```sh\n(.*?)```", page, re.DOTALL)
    )
    predictions, reply = re.findall(r"```json\n(.*?)```", PAGE, re.DOTALL)

    with predictor, subscriber as listening, publisher as sending:
        assert sending.process.wait(120) == 0
        for name in ("ethanol", "phenol", "paracetamol"):
            listening.wait_to_say(f'"{name}"')
        assert listening.stop() == 0
        assert set(map(shape, listening.stdout.split())) == set(map(shape, predictions.split()))
    with endpoint as server:
        server.wait_to_say("Listening")
        with client as curl:
            assert curl.process.wait(120) == 0
            assert shape(curl.stdout) == shape(reply)
