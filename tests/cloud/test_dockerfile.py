"""What can be known of the images without a Docker engine."""

import json
import re

import requests

from tests.background import free_port, started
from tests.cloud.support import upload
from tests.support import ROOT

DOCKERFILE = (ROOT / "Dockerfile").read_text()


def test_the_worker_boots_with_the_locked_beam():
    version = re.search(r"_sdk:(\S+)", DOCKERFILE)[1]
    assert f"apache-beam=={version}" in (ROOT / "requirements.txt").read_text().splitlines()


def test_the_endpoints_command_serves_as_vertex_ai_expects(connected, machine, counts_model):
    port, route = free_port(), "/v1/endpoints/1/deployedModels/1:predict"
    variables = {
        "HOST": "127.0.0.1",
        "AIP_HTTP_PORT": str(port),
        "AIP_PREDICT_ROUTE": route,
        "AIP_STORAGE_URI": upload(counts_model, f"{connected.work}/artifacts"),
    }
    command = json.loads(re.search(r"^CMD (.*)", DOCKERFILE, re.MULTILINE)[1])
    with started(command, cwd=machine.folder, env=machine.environment(variables)) as server:
        server.wait_to_say("Listening")
        answer = requests.post(f"http://127.0.0.1:{port}{route}", json={"instances": ["CCO"]})
    [prediction] = answer.json()["predictions"]
    assert len(prediction["predictions"]) == 1
