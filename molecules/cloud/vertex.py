"""Training as a Vertex AI custom job."""

import logging
import os
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from google.api_core.exceptions import GoogleAPIError
from google.api_core.retry import Retry
from google.cloud.aiplatform_v1 import CustomJob, JobServiceClient, JobState

from molecules import storage
from molecules.cloud.jobs import Job
from molecules.cloud.location import Location
from molecules.cloud.logs import JobLog
from molecules.cloud.package import build_package, package_name
from molecules.errors import MoleculesError
from molecules.storage.publication import BOOKKEEPING
from molecules.workdir import WorkDir

_PYTHON_IMAGE = f"python:{sys.version_info.major}.{sys.version_info.minor}"
# Paths and flags are the shell's arguments, so it never reads them as code.
_INSTALL_AND_RUN = 'pip install --quiet "$0" && exec molecules "$@"'
_SECONDS_BETWEEN_POLLS = 5
_ENDED = {
    JobState.JOB_STATE_SUCCEEDED,
    JobState.JOB_STATE_FAILED,
    JobState.JOB_STATE_CANCELLED,
    JobState.JOB_STATE_EXPIRED,
}

log = logging.getLogger(__name__)


def job_client(location: Location) -> JobServiceClient:
    endpoint = f"{location.region}-aiplatform.googleapis.com"
    return JobServiceClient(client_options={"api_endpoint": endpoint})


def parent(location: Location) -> str:
    return JobServiceClient.common_location_path(location.project, location.region)


def training_job(work: WorkDir, flags: Sequence[str], machine: str, image: str | None) -> CustomJob:
    """`molecules train`, in a prebuilt image or else in Python's own, after installing it."""
    # Every custom job sees the buckets below /gcs.
    package = _package_url(work).replace("gs://", "/gcs/", 1)
    container = {
        "image_uri": image or _PYTHON_IMAGE,
        "command": ["molecules"] if image else ["sh", "-c", _INSTALL_AND_RUN, package],
        "args": ["train", f"--work-dir={work.root}", *flags],
    }
    pool = {"machine_spec": {"machine_type": machine}, "replica_count": 1}
    return CustomJob(
        display_name="molecules-train",
        job_spec={"worker_pool_specs": [pool | {"container_spec": container}]},
    )


def stage_package(work: WorkDir) -> None:
    with tempfile.TemporaryDirectory() as folder:
        storage.write(_package_url(work), Path(build_package(folder)).read_bytes())


def run(request: CustomJob, location: Location) -> None:
    """Submit the job, and show its output until it ends."""
    client = job_client(location)
    try:
        created = client.create_custom_job(parent=parent(location), custom_job=request)
        job = _describe(os.path.basename(created.name), location)
        with job.watched():
            ended = _follow(client, created, location)
    except GoogleAPIError as error:
        raise MoleculesError(f"Vertex AI: {error}") from error
    if ended.state != JobState.JOB_STATE_SUCCEEDED:
        raise job.failure(ended.state.name.removeprefix("JOB_STATE_"), ended.error.message)


def _follow(client: JobServiceClient, job: CustomJob, location: Location) -> CustomJob:
    output = JobLog(location.project, os.path.basename(job.name), job.create_time)
    while job.state not in _ENDED:
        job = client.get_custom_job(name=job.name, retry=Retry())
        time.sleep(_SECONDS_BETWEEN_POLLS)  # Even after the end, as the last lines lag behind.
        for line in output.new_lines():
            log.info("| %s", line)
    return job


def _package_url(work: WorkDir) -> str:
    return work / f"{BOOKKEEPING}/{package_name()}.tar.gz"


def _describe(job_id: str, location: Location) -> Job:
    project, region = location.project, location.region
    console = "https://console.cloud.google.com/agent-platform"
    return Job(
        f"Vertex AI job {job_id}",
        page=f"{console}/locations/{region}/training/{job_id}?project={project}",
        cancel=f"gcloud ai custom-jobs cancel {job_id} --project {project} --region {region}",
    )
