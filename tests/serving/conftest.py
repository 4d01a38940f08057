import contextlib
import os
import re

import pytest

from tests.background import running
from tests.patterns.support import toy_work

VERTEX_ROUTE = "/v1/projects/p/locations/r/endpoints/1:predict"


@contextlib.contextmanager
def serving(*flags, **variables):
    with running("serve", *flags, env=os.environ | variables) as server:
        server.url = re.search(r"http://\S+", server.wait_to_say("until Ctrl-C").said)[0]
        yield server


@pytest.fixture(scope="session")
def counts_url(counts_work):
    """Set up as Vertex AI would, by the environment."""
    variables = {"AIP_PREDICT_ROUTE": VERTEX_ROUTE, "AIP_HEALTH_ROUTE": "/v1/well"}
    with serving("--work-dir", counts_work, AIP_HTTP_PORT="0", **variables) as server:
        yield server.url


@pytest.fixture(scope="session")
def graph_url(graph_model):
    with serving("--model-dir", graph_model, "--port", 0) as server:
        yield server.url


@pytest.fixture(scope="session")
def toy_url(once):
    with serving("--model-dir", toy_work(once) / "patterns/times-5", "--port", 0) as server:
        yield server.url
