"""`molecules serve`, over real HTTP."""

import base64
import json
import signal
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urljoin, urlsplit

import pytest
import requests
from hypothesis import given, settings
from hypothesis import strategies as st

import molecules
from molecules.chem import read_text
from molecules.features.featurizer import featurize
from molecules.inference import to_example
from tests.background import wait_for
from tests.patterns.support import close_to, outputs_of
from tests.serving.conftest import serving
from tests.support import refused, sample_records, sd_record

ETHANOL = {"TotalC": 2, "TotalH": 6, "TotalO": 1, "TotalN": 0}


def ask(url, *instances):
    response = requests.post(url, json={"instances": instances}, timeout=60)
    assert response.status_code == 200, response.text
    return response.json()["predictions"]


def as_instance(features):
    return {"b64": base64.b64encode(to_example(features)).decode()}


@pytest.fixture(scope="module")
def graph(graph_model):
    return molecules.load(graph_model)


def features_of(model, smiles):
    (table,) = featurize(read_text(smiles, "any").parse(), model.choices).features.values()
    return table.to_pylist()[0]


def test_every_kind_of_instance_gets_the_batch_prediction(counts_url, counts_model):
    (expected,) = outputs_of(molecules.load(counts_model), "CCO")
    kinds = ["CCO", sd_record("CCO"), as_instance(ETHANOL), ETHANOL, [2, 6, 1, 0]]
    assert ask(counts_url, *kinds) == [expected] * 5
    assert ask(counts_url, "CCO ethanol") == [{"id": "ethanol", **expected}]
    assert ask(counts_url) == []


def test_a_graph_model(graph_url, graph):
    records = sample_records(100)
    expected = outputs_of(graph, "".join(records))
    assert ask(graph_url, *records) == [{"id": n, **own} for n, own in enumerate(expected, 1)]
    example, counts = ask(graph_url, as_instance(features_of(graph, "CCO")), ETHANOL)
    assert [example] == outputs_of(graph, "CCO")
    assert example.keys() == {"predictions", "intervals", "in_domain"}
    assert "more than the four counts" in counts["error"]


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        ("C1CC", "SMILES"),
        (" ", "empty"),
        (sd_record("C") * 2, "several molecules"),
        (None, "an instance is"),
        ({"smiles": "CCO"}, "an instance is"),
        ({"b64": "é"}, "not a serialized"),
        ({"b64": "AAAA"}, "not a serialized"),
        (as_instance({"TotalC": 2}), "lacks features: TotalH"),
        (as_instance(ETHANOL | {"TotalC": "two"}), "cannot take this"),
        ({"TotalC": 2}, "TotalH must be"),
        *(([2, 6, wrong, 0], "TotalO must be") for wrong in (-1, 1.5, True, "1", 1e300)),
    ],
    ids=range(15),
)
def test_a_bad_instance_is_answered_in_its_place(counts_url, bad, reason):
    good = ["CCO", sd_record("CCO"), as_instance(ETHANOL), ETHANOL]
    answers = ask(counts_url, *good, bad, *good)
    assert reason in answers.pop(4)["error"]
    assert answers == [{"predictions": close_to(answers[0]["predictions"])}] * 8


def test_uneven_examples_cannot_change_a_neighbours_answer(graph_url, graph):
    own = features_of(graph, "Oc1ccccc1")
    short, long = own | {"Amounts": own["Amounts"][1:]}, own | {"Amounts": [9.0, *own["Amounts"]]}
    first, between, last = ask(graph_url, *map(as_instance, (short, own, long)))
    assert [between] == outputs_of(graph, "Oc1ccccc1")
    assert "error" in first
    assert "error" in last


JSON = st.recursive(
    st.none() | st.integers(-9, 9) | st.text("CO(1=\n\t ", max_size=6) | st.text(max_size=4),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.sampled_from(["b64", *ETHANOL]), inner)
    ),
    max_leaves=6,
)


@settings(max_examples=60)
@given(st.lists(JSON, max_size=5))
def test_any_instance_gets_a_prediction_or_a_reason(counts_url, instances):
    answers = ask(counts_url, *instances)
    assert len(answers) == len(instances)
    assert all(("error" in own) != ("predictions" in own) for own in answers)
    assert not any("cannot take" in own.get("error", "") for own in answers)


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (b"CCO", 400),
        (b'["CCO"]', 400),
        (b'{"instances": "CCO"}', 400),
        (b"[" * 100_000, 400),
        (json.dumps({"instances": ["C"] * 10_001}).encode(), 413),
        (b" " * 1_500_001, 413),
        (iter([b" " * 100_000] * 16), 413),  # In chunks, with no length stated.
    ],
    ids=range(7),
)
def test_a_bad_request_is_refused(graph_url, body, status):
    assert requests.post(graph_url, body, timeout=60).status_code == status
    assert requests.get(urljoin(graph_url, "/health"), timeout=60).ok


def test_it_follows_vertex_ai_and_answers_googles_own_client(counts_url):
    from google.auth.credentials import AnonymousCredentials
    from google.cloud.aiplatform_v1.services import prediction_service

    transport = prediction_service.transports.PredictionServiceRestTransport(
        host=urlsplit(counts_url).netloc, url_scheme="http", credentials=AnonymousCredentials()
    )
    response = prediction_service.PredictionServiceClient(transport=transport).predict(
        endpoint="projects/p/locations/r/endpoints/1", instances=["CCO", ETHANOL]
    )
    expected = close_to(ask(counts_url, "CCO")[0]["predictions"])
    assert [list(own["predictions"]) for own in response.predictions] == [expected] * 2
    assert requests.get(urljoin(counts_url, "/v1/well"), timeout=60).ok


def test_clients_at_once_get_their_own_answers(graph_url):
    chains = [f"{'C' * length} {length}" for length in range(1, 25)]
    with ThreadPoolExecutor(8) as clients:
        answers = [own for (own,) in clients.map(lambda smiles: ask(graph_url, smiles), chains)]
    assert [(own["id"], own["predictions"]) for own in answers] == [
        (own["id"], close_to(own["predictions"])) for own in ask(graph_url, *chains)
    ]


def test_several_models_and_a_request_that_sigterm_lets_finish(counts_model, estimator_model):
    body = json.dumps({"instances": ["CCO", as_instance(ETHANOL)]}).encode()
    models = ["--model-dir", counts_model, "--model-dir", estimator_model]
    with serving(*models, "--port", 0) as server:
        address = urlsplit(server.url)
        assert address.hostname == "127.0.0.1"
        with socket.create_connection((address.hostname, address.port)) as client:
            head = f"POST /predict HTTP/1.1\r\nHost: x\r\nContent-Length: {len(body)}\r\n"
            client.sendall(f"{head}Expect: 100-continue\r\n\r\n".encode())
            assert b"100 Continue" in client.recv(100)
            server.process.send_signal(signal.SIGTERM)
            wait_for(lambda: is_closed(address))
            client.sendall(body)
            reply = json.loads(client.makefile("rb").read().partition(b"\r\n\r\n")[2])
        assert server.process.wait(60) == 0
    expected = {own: outputs_of(molecules.load(own), "CCO")[0] for own in models[1::2]}
    assert reply["predictions"] == [{"models": expected}] * 2


def is_closed(address):
    with socket.socket() as probe:
        return probe.connect_ex((address.hostname, address.port)) != 0


def test_a_port_in_use_an_empty_host_and_a_missing_model(graph_url, tmp_path):
    assert "in use" in refused("serve", "--port", urlsplit(graph_url).port)
    assert "--host is empty" in refused("serve", "--host", "")
    assert "no trained model" in refused("serve", "--port", 0, "--model-dir", tmp_path)
