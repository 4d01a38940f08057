"""Remote inference: on the real endpoint, and on one that misbehaves."""

import json

import apache_beam as beam
import google.auth
import pytest
from apache_beam.testing.util import assert_that, equal_to
from google.oauth2.credentials import Credentials

from molecules import inference
from molecules.errors import MoleculesError
from molecules.pubchem import runner
from tests.background import free_port, json_server
from tests.patterns.support import close_to, example, rows_from, toy_work
from tests.support import write


@pytest.mark.parametrize("name", ["pattern2_pairs", "pattern3_keys", "pattern4_sequence"])
def test_the_toy_model_answers_as_in_process(name, toy_url, once):
    work = ["--work-dir", toy_work(once)]
    assert rows_from(name, *work, "--endpoint", toy_url) == close_to(rows_from(name, *work))


def test_pattern_1_with_its_metrics(toy_url, once):
    logs, metrics = example("pattern1_predict", "--work-dir", toy_work(once), "--endpoint", toy_url)
    assert logs.count("predict_log {") == 4
    assert metrics.splitlines()[-1].split()[:3] == ["Infer", "4", "4"]


def test_a_molecule_model_answers_as_in_process(graph_url, graph_model, tmp_path):
    lines = (json.dumps({"key": n, "smiles": "C" * n + "O"}) + "\n" for n in range(1, 9))
    flags = ["--rows", write(tmp_path / "rows", lines), "--molecule-column", "smiles"]
    flags += ["--model-dir", graph_model]
    remote = rows_from("pattern3_keys", *flags, "--endpoint", graph_url)
    assert remote == close_to(rows_from("pattern3_keys", *flags))


def test_a_refused_example_keeps_its_key(toy_url, tmp_path):
    rows = write(tmp_path / "rows", '{"key": "bad", "x": "one"}\n{"key": "good", "x": 20.0}\n')
    bad, good = rows_from("pattern3_keys", "--rows", rows, "--endpoint", toy_url)
    assert (bad["key"], bad.keys()) == ("bad", {"key", "error"})
    assert good["predictions"] == [pytest.approx(100, rel=1e-3)]


class Endpoint:
    """Fails as told, and then answers 1 to everything."""

    def __init__(self, *failures):
        self.failures, self.requests = list(failures), []

    def __call__(self, path, headers, body):
        self.requests.append((headers, body))
        if self.failures:
            return self.failures.pop(0), {"error": "not now"}
        return 200, {"predictions": [{"predictions": [1.0]} for _ in json.loads(body)["instances"]]}


def infer(url, count=1, size=1, **options):
    with runner.pipeline() as pipeline:
        answered = (
            pipeline
            | beam.Create([(key, inference.to_example({"x": "x" * size})) for key in range(count)])
            | inference.InferRemotely(url, **options)
        )
        assert_that(answered | beam.Keys(), equal_to(range(count)))


def test_requests_are_batched_within_the_limit_and_retried():
    endpoint = Endpoint(503, 429)
    with json_server(endpoint) as url:
        infer(url, count=300, size=30_000)
    assert 2 + 9 <= len(endpoint.requests) < 30
    assert max(len(body) for _, body in endpoint.requests) <= 1_500_000


def test_a_refusal_is_not_retried():
    endpoint = Endpoint(403)
    with json_server(endpoint) as url, pytest.raises(MoleculesError, match=r"403.*not now"):
        infer(url)
    assert len(endpoint.requests) == 1


@pytest.mark.parametrize("content", [{"predictions": []}, {"predictions": [1.0]}, ["other"]])
def test_an_answer_of_another_shape_is_an_error(content):
    with (
        json_server(lambda *request: (200, content)) as url,
        pytest.raises(MoleculesError, match="an object for each instance"),
    ):
        infer(url)


def test_retries_come_to_an_end():
    with pytest.raises(MoleculesError, match="cannot be reached"):
        infer(f"http://127.0.0.1:{free_port()}/predict", retries=2)


def test_credentials_are_sent_only_when_asked_for(monkeypatch):
    monkeypatch.setattr(google.auth, "default", lambda scopes: (Credentials("a-token"), None))
    endpoint = Endpoint()
    with json_server(endpoint) as url:
        infer(url)
        infer(url, authenticate=True)
    assert [headers["Authorization"] for headers, _ in endpoint.requests] == [
        None,
        "Bearer a-token",
    ]


def test_credentials_are_refused_a_plain_connection():
    with pytest.raises(MoleculesError, match="unencrypted"):  # Before any connection is made.
        inference.InferRemotely("http://127.0.0.2/predict", authenticate=True)
