"""Pipelines on Dataflow."""

import logging
import tempfile
from collections.abc import Iterable
from typing import Any

import apache_beam as beam
from apache_beam.options.pipeline_options import (
    GoogleCloudOptions,
    PipelineOptions,
    SetupOptions,
    StandardOptions,
    TestOptions,
    WorkerOptions,
)
from apache_beam.runners.dataflow import dataflow_runner
from apache_beam.runners.runner import PipelineState
from google.api_core.exceptions import GoogleAPIError

from molecules import storage
from molecules.cloud import preflight
from molecules.cloud.jobs import Job
from molecules.cloud.location import locate
from molecules.cloud.package import build_package
from molecules.errors import MoleculesError

log = logging.getLogger(__name__)


def prepare(options: PipelineOptions, paths: Iterable[str], temp_location: str) -> None:
    """Fill in what `options` leave open, and check that a job which uses `paths` can run."""
    cloud = options.view_as(GoogleCloudOptions)
    location = locate(cloud.project, cloud.region)
    cloud.project, cloud.region = location.project, location.region
    cloud.temp_location = cloud.temp_location or temp_location
    # Beam would otherwise make a bucket of its own.
    _require_url(cloud.temp_location, "give a gs:// --work-dir or --temp_location")
    if not options.view_as(TestOptions).dry_run:
        for path in paths:
            _require_url(path, "use a gs:// URL")
        preflight.check_credentials()
        preflight.check_bucket(cloud.temp_location, location)
        preflight.check_dataflow(location)
    options.view_as(StandardOptions).runner = f"{__name__}.{DataflowRunner.__name__}"


class DataflowRunner(dataflow_runner.DataflowRunner):
    """Sends this program along with the job, and tells the user what becomes of the job.

    Beam checks the cloud's options only for a class of this name.
    """

    def run_pipeline(self, pipeline: beam.Pipeline, options: PipelineOptions) -> Any:
        standard = options.view_as(StandardOptions)
        standard.runner = "DataflowRunner"
        result = self._submit(pipeline, options)
        if getattr(result, "has_job", False):
            job = _describe(result.job_id(), options.view_as(GoogleCloudOptions))
            with job.watched():
                if not standard.no_wait_until_finish:
                    _wait(result, job)
        return result

    def _submit(self, pipeline: beam.Pipeline, options: PipelineOptions) -> Any:
        setup = options.view_as(SetupOptions)
        with tempfile.TemporaryDirectory() as folder:
            if not options.view_as(WorkerOptions).sdk_container_image:
                setup.extra_packages = [build_package(folder), *(setup.extra_packages or [])]
            log.info("Submitting to Dataflow")
            try:
                return super().run_pipeline(pipeline, options)
            except GoogleAPIError as error:
                raise MoleculesError(f"Dataflow refused the job: {error}") from error


def _require_url(path: str, advice: str) -> None:
    if not storage.is_url(path):
        raise MoleculesError(f"Dataflow's workers cannot reach {path}; {advice}")


def _describe(job_id: str, cloud: GoogleCloudOptions) -> Job:
    project, region = cloud.project, cloud.region
    return Job(
        f"Dataflow job {job_id}",
        page=f"https://console.cloud.google.com/dataflow/jobs/{region}/{job_id}?project={project}",
        cancel=f"gcloud dataflow jobs cancel {job_id} --project {project} --region {region}",
    )


def _wait(result: Any, job: Job) -> None:
    try:
        result.wait_until_finish()
    except dataflow_runner.DataflowRuntimeException as error:
        if result.state != PipelineState.DRAINED:  # The orderly way to end a stream.
            cause = str(error).strip().splitlines()[-1]  # Of a worker's traceback, if there is one.
            raise job.failure(result.state, "" if cause == "None" else cause) from None
    if result.state not in (PipelineState.DONE, PipelineState.DRAINED):
        raise job.failure(result.state, "")
