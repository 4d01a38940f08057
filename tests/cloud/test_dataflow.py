"""The Dataflow commands that docs/cloud.md shows, which are the walkthrough's."""

import json
import os
import re
import signal
import sys
from pathlib import Path

import pytest

from molecules import storage
from molecules.errors import MoleculesError
from molecules.inference.streaming.broker import Route, Topic
from tests.background import started, wait_for
from tests.cloud.loopback.cloud import PROJECT, REGION
from tests.cloud.support import WHERE, predictions_in, upload
from tests.patterns.support import toy_work
from tests.streaming.conftest import emulator_host, stream  # noqa: F401
from tests.support import ROOT, in_process, json_lines

BLOCKS = re.findall(r"```sh\n(.*?)```", (ROOT / "docs/cloud.md").read_text(), re.DOTALL)


def documented(cloud, words):
    """Start the one Dataflow command that has these words."""
    [block] = [block for block in BLOCKS if words in block and "DataflowRunner" in block]
    variables = {
        "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
        "PROJECT": PROJECT,
        "CLOUDSDK_COMPUTE_REGION": REGION,
        "WORK_DIR": cloud.work,
        "MODEL_DIR": f"{cloud.work}/model",
    }
    return started(["bash", "-c", f"exec {block}"], cwd=ROOT, env=os.environ | variables)


def succeeds(cloud, words):
    with documented(cloud, words) as program:
        assert program.process.wait(600) == 0, program.said


@pytest.fixture
def trained_bucket(connected, counts_work):
    for folder in ("data", "model"):
        upload(counts_work / folder, f"{connected.work}/{folder}")
    return connected


def test_preprocess_and_batch(trained_bucket, machine, counts_work):
    (cloud := trained_bucket).machine = machine
    succeeds(cloud, "preprocess.py")
    succeeds(cloud, " batch ")

    dataset = json.loads(storage.read(f"{cloud.work}/dataset.json"))
    local = json.loads((counts_work / "dataset.json").read_bytes())
    assert dataset == local | {"extraction": dataset["extraction"]}  # That depends on the paths.
    expected = json_lines(counts_work / "predictions")
    assert predictions_in(cloud, f"{cloud.work}/predictions") == expected
    for job in cloud.dataflow.jobs.values():
        assert "workflow.tar.gz" in cloud.dataflow.artifacts(job)


def test_a_stream_and_ctrl_c(trained_bucket, machine, stream):  # noqa: F811
    cloud, names = trained_bucket, ("inputs", "predictions", "predictions-rejected")
    with documented(cloud, " stream ") as program:
        program.wait_to_say("console.cloud.google.com")
        assert program.stop(signal.SIGINT) == 130
        [job] = cloud.dataflow.jobs.values()
        cancel = f"gcloud dataflow jobs cancel {job.id} --project {PROJECT} --region {REGION}"
        assert f"still running. To cancel it: {cancel}" in program.said
    assert job.type_.name == "JOB_TYPE_STREAMING"

    stream.route = Route(*(Topic(PROJECT, f"molecules-{name}") for name in names))
    stream.send("CCO ethanol\nC1CC open")
    cloud.machine = machine
    cloud.dataflow.run(job)
    assert not cloud.dataflow.errors
    assert [row["id"] for row in stream.predictions(1)] == ["ethanol"]
    assert [row["id"] for row in stream.rejections(1)] == ["open"]


def test_a_runinference_example(connected, machine, once):
    connected.machine = machine
    upload(toy_work(once), connected.work)
    succeeds(connected, "pattern4_parallel.py")

    rows = {row["key"]: row for row in predictions_in(connected, f"{connected.work}/parallel")}
    answers = [rows["a"][model][0]["predictions"][0] for model in ("first", "second")]
    assert answers == pytest.approx([100, 200], rel=0.01)


def test_a_failed_job_fails_the_command_and_keeps_the_old_output(trained_bucket, counts_work):
    cloud = trained_bucket
    outputs = upload(counts_work / "predictions", f"{cloud.work}/predictions")
    with documented(cloud, " batch ") as program:
        [job] = wait_for(lambda: list(cloud.dataflow.jobs.values()))
        program.wait_to_say(job.id)
        cloud.dataflow.fail(job, "Traceback:\nMemoryError: no room")
        assert program.process.wait(120) == 1
        ending = program.said[program.said.index("error: ") :]
    assert f"Its logs: https://console.cloud.google.com/dataflow/jobs/{REGION}/{job.id}" in ending
    assert f"Dataflow job {job.id} ended as FAILED" in ending
    assert predictions_in(cloud, outputs) == json_lines(counts_work / "predictions")


def test_a_local_path_is_refused_before_a_job_starts(trained_bucket, sample_sdf):
    flags = ["--work-dir", trained_bucket.work, "batch", "--inputs-dir", sample_sdf, *WHERE]
    with pytest.raises(MoleculesError, match=r"cannot reach .*sample\.sdf"):
        in_process("predict", *flags, "--runner", "DataflowRunner")
    assert not trained_bucket.dataflow.jobs
