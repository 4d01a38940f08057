"""`run-cloud`, with Google's own clients, against services on loopback."""

import json
import logging
import shlex
import subprocess
from types import SimpleNamespace

import pytest
from packaging.requirements import Requirement

from molecules import manifest
from molecules.cloud import vertex
from molecules.cloud.location import Location
from molecules.cloud.package import pinned_dependencies
from molecules.errors import MoleculesError
from molecules.workdir import WorkDir
from tests.cloud.loopback.cloud import PROJECT, REGION
from tests.cloud.support import WHERE, predictions_in, upload
from tests.support import ROOT, in_process, json_lines, molecules


def test_all_four_steps_run_in_the_cloud(cloud, machine, sample_sdf, counts_work):
    cloud.machine = machine
    flags = ["--work-dir", cloud.work, "--data-sources", sample_sdf, *WHERE, "--workers", 7]
    done = molecules("run-cloud", *flags, env=cloud.environment)

    assert predictions_in(cloud, f"{cloud.work}/predictions") == json_lines(
        counts_work / "predictions"
    )
    pools = [job.environment.worker_pools[0] for job in cloud.dataflow.jobs.values()]
    assert [pool.autoscaling_settings.max_num_workers for pool in pools] == [7, 7]
    assert done.stderr.count("|   Model: gs://") == 1  # The job's own output, each line once.
    leftovers = cloud.buckets.files(f"{cloud.work}/.molecules")
    assert not [name for name in leftovers if name.startswith(("staging", "lock"))]


def test_cloud_machines_get_exactly_the_locked_versions(machine):
    listing = (
        "import importlib.metadata as m; [print(d.name, d.version) for d in m.distributions()]"
    )
    lines = subprocess.check_output([machine.python, "-I", "-c", listing], text=True).splitlines()
    installed = {Requirement(line.replace(" ", "==")) for line in lines if "molecules " not in line}
    locked = map(Requirement, (ROOT / "requirements.txt").read_text().splitlines())
    applying = [each for each in locked if not each.marker or each.marker.evaluate()]
    assert installed == {Requirement(f"{each.name}{each.specifier}") for each in applying}


def test_a_dry_run_shows_every_job_and_touches_nothing(cloud):
    cloud.buckets.refuses = lambda request: pytest.fail(request)
    settings = {"CLOUDSDK_CORE_PROJECT": PROJECT, "CLOUDSDK_COMPUTE_REGION": REGION}
    flags = ["--work-dir", cloud.work, "--label", "log S; $HOME", "--estimator", "--seed", 3]
    shown = molecules("run-cloud", *flags, "--dry-run", env=cloud.environment | settings).stdout

    commands = [shlex.split(line) for line in shown.splitlines() if line.startswith("  molecules")]
    extract, preprocess, predict = commands
    assert "--max-data-files=5" in extract
    assert {"--label=log S; $HOME", f"--project={PROJECT}", f"--region={REGION}"} < set(preprocess)
    assert {"--runner=DataflowRunner", f"--inputs-dir={cloud.work}/data"} < set(predict)
    job, _ = json.JSONDecoder().raw_decode(shown, shown.index("{"))
    container = job["jobSpec"]["workerPoolSpecs"][0]["containerSpec"]
    assert container["args"] == ["train", f"--work-dir={cloud.work}", "--estimator", "--seed=3"]
    assert " ".join(pinned_dependencies()) in shown
    assert not cloud.buckets.files(cloud.work)
    assert not cloud.dataflow.jobs


@pytest.mark.parametrize(
    ("flags", "variables", "disabled", "advice"),
    [
        (["--work-dir", "here"], {}, "", "give --work-dir gs://"),
        (["--region", ""], {}, "", "gcloud config set compute/region"),
        ([], {"GOOGLE_APPLICATION_CREDENTIALS": ""}, "", "gcloud auth application-default login"),
        (["--work-dir", "gs://absent/x"], {}, "", "gcloud storage buckets create gs://absent"),
        (["--region", "europe-west4-a"], {}, "", "give --region one of"),
        ([], {}, "aiplatform", "gcloud services enable aiplatform.googleapis.com"),
        ([], {}, "dataflow", "gcloud services enable dataflow.googleapis.com"),
    ],
)
def test_a_problem_is_found_before_anything_costs_money(
    connected, monkeypatch, sample_sdf, flags, variables, disabled, advice
):
    connected.enabled_apis.discard(disabled)
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    usual = ["--work-dir", connected.work, "--data-sources", sample_sdf, *WHERE]
    with pytest.raises(MoleculesError, match=advice):
        in_process("run-cloud", *usual, *flags)
    assert not connected.buckets.files(connected.work)
    assert not connected.dataflow.jobs


def train_on_vertex(cloud, *flags, image=None):
    job = vertex.training_job(WorkDir(cloud.work), flags, "n2-standard-4", image)
    vertex.run(job, Location(PROJECT, REGION))


def test_the_estimator_trains_on_vertex_ai(connected, machine, estimator_work):
    connected.machine = machine
    upload(estimator_work, connected.work)
    train_on_vertex(connected, "--estimator", "--train-max-steps=50", image="prebuilt")
    training = manifest.read_export(connected.work)[1].training
    assert (training["trainer"], training["settings"]["max_steps"]) == ("estimator", 50)


def test_a_failed_training_job_shows_its_output_and_links_to_its_logs(connected, machine, caplog):
    connected.machine = machine
    caplog.set_level(logging.INFO, "molecules")
    with pytest.raises(MoleculesError, match=r"(?s)ended as FAILED.*https://.*/training/1\?"):
        train_on_vertex(connected, image="prebuilt")
    assert "run preprocess first" in caplog.text


def test_an_interrupted_watch_says_how_to_cancel_the_training_job(connected, monkeypatch, caplog):
    def interrupt(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(vertex, "time", SimpleNamespace(sleep=interrupt))
    with pytest.raises(KeyboardInterrupt):
        train_on_vertex(connected)
    assert f"gcloud ai custom-jobs cancel 1 --project {PROJECT} --region {REGION}" in caplog.text
