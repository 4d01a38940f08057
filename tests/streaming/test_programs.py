"""The three programs, as a user runs them."""

import json
import os
import signal
import sys

import pytest

import molecules as package
from tests.background import free_port, running, started
from tests.patterns.support import close_to
from tests.support import (
    ROOT,
    in_process,
    json_lines,
    molecules,
    refused,
    sample_records,
    sd_record,
    write,
)

TOPICS = ["--inputs-topic", "inputs", "--outputs-topic", "outputs"]


def by_id(results):
    return {result["id"]: result for result in results}


def assert_alike(found, expected):
    assert by_id(found) == close_to(by_id(expected))


def printed(done):
    return [json.loads(line) for line in done.stdout.splitlines()]


def test_stream_equals_batch_with_the_publisher_first(stream, graph_model, tmp_path):
    inputs, corrupt = tmp_path / "inputs", sd_record("CCN", "corrupt").replace(" N ", " Xx")
    write(inputs / "a.sdf", [*sample_records(150), corrupt, sd_record("CCO"), sd_record("CCCl")])
    write(inputs / "b.csv", "id,smiles\n007,c1ccccc1\nbad,C1CC\n,CC(=O)[O-].[Na+]\nnone,\n")
    write(inputs / "c.sdf", sd_record("CCC", "Müller, à été").encode("cp1252"))
    batch = ["batch", "--inputs-dir", inputs, "--outputs-dir", tmp_path / "batch"]
    in_process("predict", "--model-dir", graph_model, *batch)

    packed = ["--inputs-dir", inputs, "--molecules-per-message", 7]
    sent = molecules("publisher.py", *stream.flags("inputs"), *packed)
    assert "158 molecules sent" in sent.stdout
    with stream.predictor(graph_model) as predictor:
        results = molecules("subscriber.py", *stream.flags("outputs"), "--count", 155, timeout=120)
        rejections = stream.rejections(3)
        assert predictor.stop(signal.SIGINT) == 0
        assert "158 read = 155 written + 3 rejected" in predictor.said
    assert_alike(printed(results), json_lines(tmp_path / "batch"))
    assert by_id(rejections) == by_id(json_lines(tmp_path / "batch", "rejected*"))


def test_several_models_and_a_named_id_with_the_subscriber_first(
    stream, counts_model, estimator_model, tmp_path
):
    write(tmp_path / "a.sdf", sd_record("CCO", "title", Code="007"))
    write(tmp_path / "b.csv", "Code,smiles\n008,CCO\n")
    flags = ["--model-dir", estimator_model, "--runner=DirectRunner"]
    with (
        running("subscribe", *stream.flags("outputs"), "--count", 2) as subscriber,
        stream.predictor(counts_model, *flags) as predictor,
    ):
        predictor.wait_to_say("Listening")
        molecules("publish", *stream.flags("inputs"), "--inputs-dir", tmp_path, "--id", "Code")
        assert subscriber.process.wait(60) == 0
        results = by_id(printed(subscriber))
    assert results.keys() == {"007", "008"}
    for model in (counts_model, estimator_model):
        (expected,) = package.load(model).predict_dicts(
            [{"TotalC": 2, "TotalH": 6, "TotalO": 1, "TotalN": 0}], ["007"]
        )
        assert_alike([{"id": "007", **results["007"]["models"][model]}], [expected])


def test_the_beam_pipeline_gives_the_same_answers(stream, counts_model):
    stream.send(*sample_records(30), "CCO ethanol\nC1CC open", b"\xff\xfe")
    with stream.predictor(counts_model, "--runner", "BundleBasedDirectRunner") as predictor:
        results, rejections = stream.predictions(31), stream.rejections(2)
        assert "loses messages in a crash" in predictor.said
    frame = package.load(counts_model).predict([*sample_records(30), "CCO"])
    found = [by_id(results)[id_]["predictions"][0] for id_ in [*range(1, 31), "ethanol"]]
    assert found == pytest.approx(list(frame.select_dtypes("floating").iloc[:, 0]), rel=1e-5)
    assert {own.get("id") for own in rejections} == {"open", None}


WALKTHROUGH = """
import sys
import apache_beam as beam
from apache_beam.options.pipeline_options import PipelineOptions
from molecules import pubchem
from predict import run

model_dir, subscription, topic = sys.argv[1:]
source = beam.io.ReadFromPubSub(subscription=subscription)
sink = beam.io.WriteToPubSub(topic=topic)
run(model_dir, pubchem.SimpleFeatureExtraction(source), sink, PipelineOptions([], streaming=True))
"""


def test_the_walkthroughs_run_takes_pubsub_as_source_and_sink(stream, counts_work):
    stream.send(*sample_records(5))
    arguments = [counts_work, stream.route.inputs.subscription, stream.route.outputs.path]
    with started([sys.executable, "-c", WALKTHROUGH, *arguments], cwd=ROOT):
        assert_alike(stream.predictions(5), json_lines(counts_work / "predictions")[:5])


def test_the_publisher_fails_unless_all_was_accepted(stream, tmp_path):
    write(tmp_path / "a.csv", 'id,smiles\na,CCO\nb,CC,surplus\nc,"C\nC"\n"d\te",CCN\n')
    write(tmp_path / "b.sdf", sd_record("C", "huge", Notes="x" * 9_000_000))
    said = refused("publish", *stream.flags("inputs"), "--inputs-dir", tmp_path)
    assert "3 records could not be sent" in said
    assert all(why in said for why in ("more cells", "line break", "over the limit"))
    assert sorted(stream.take(stream.route.inputs)) == [b"CCN\td e\n", b"CCO\ta\n"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_a_stopped_publisher_fails_and_says_how_many_it_sent(stream, tmp_path, how):
    stream.send()
    inputs = ["--inputs-dir", write(tmp_path / "a.smi", "CCO\n" * 1_000_000)]
    with running("publish", *stream.flags("inputs"), *inputs, "--molecules-per-message", 64) as own:
        arrived = stream.take(stream.route.inputs, 60)
        assert own.stop(how) != 0
        while more := stream.take(stream.route.inputs):
            arrived += more
        assert f" {b''.join(arrived).count(b'CCO'):,} molecules sent" in own.said


def test_the_publisher_fails_when_nothing_answers(sample_sdf, monkeypatch):
    monkeypatch.setenv("PUBSUB_EMULATOR_HOST", f"127.0.0.1:{free_port()}")
    flags = ["--project", "any", "--topic", "inputs", "--inputs-dir", sample_sdf, "--timeout", 1]
    assert "Pub/Sub cannot be reached" in refused("publish", *flags)


def test_missing_credentials_are_explained(tmp_path, monkeypatch):
    monkeypatch.delenv("PUBSUB_EMULATOR_HOST", raising=False)
    absent = {"GOOGLE_APPLICATION_CREDENTIALS": str(tmp_path / "absent.json")}
    said = refused("subscribe", "--project", "any", "--topic", "outputs", env=os.environ | absent)
    assert "PUBSUB_EMULATOR_HOST" in said


def test_a_subscription_to_another_topic_is_not_taken_over(stream):
    stream.send("CCO")
    said = refused("subscribe", *stream.flags("outputs"), "--subscription", "inputs-backlog")
    assert "delete that subscription" in said
    assert stream.take(stream.route.inputs) == [b"CCO"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (TOPICS, "needs --project"),
        (["--project", "any", *TOPICS, "--rejections-topic", "inputs"], "its own answers"),
        (["--project", "any", *TOPICS, "--inputs-topic", "a/b"], "not a short Pub/Sub name"),
        (["--project", "any", *TOPICS], "no trained model"),
    ],
)
def test_mistaken_flags(flags, message, tmp_path, monkeypatch):
    monkeypatch.setenv("PUBSUB_EMULATOR_HOST", f"127.0.0.1:{free_port()}")
    assert message in refused("predict", "--work-dir", tmp_path, "stream", *flags)
