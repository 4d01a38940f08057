"""Dataflow's API. A job's staged graph really runs, on a machine with only its staged packages."""

import hashlib
import re
import subprocess
import tempfile
import threading
from pathlib import Path

import grpc
from apache_beam.portability.api import beam_runner_api_pb2 as beam_api
from google.cloud import dataflow_v1beta3 as api

from tests.cloud.loopback.rpc import require
from tests.support import write

RUN_GRAPH = Path(__file__).with_name("run_graph.py")


class Dataflow:
    def __init__(self, cloud):
        self.cloud = cloud
        self.jobs, self.errors = {}, {}
        self.services = {
            "google.dataflow.v1beta3.JobsV1Beta3": {
                "CreateJob": (self.create, api.CreateJobRequest),
                "GetJob": (self.get, api.GetJobRequest),
                "ListJobs": (self.list, api.ListJobsRequest),
            },
            "google.dataflow.v1beta3.MessagesV1Beta3": {
                "ListJobMessages": (self.messages, api.ListJobMessagesRequest),
            },
            "google.dataflow.v1beta3.MetricsV1Beta3": {
                "GetJobMetrics": (lambda _: api.JobMetrics(), api.GetJobMetricsRequest),
            },
        }

    def list(self, request):
        self.cloud.require_access("dataflow", request.project_id, request.location)
        return api.ListJobsResponse(jobs=[*self.jobs.values()])

    def create(self, request):
        self.cloud.require_access("dataflow", request.project_id, request.location)
        job = request.job
        require(re.fullmatch(r"[a-z]([-a-z0-9]{0,1022}[a-z0-9])?", job.name), "Bad job name")
        require(
            job.environment.temp_storage_prefix.startswith("storage.googleapis.com/"), "No temp"
        )
        require(job.environment.worker_pools[0].sdk_harness_container_images, "No image")
        job.id = f"2030-01-01_00_00_00-{len(self.jobs) + 1}"
        job.current_state = api.JobState.JOB_STATE_RUNNING
        self.jobs[job.id] = job
        if self.cloud.machine:
            threading.Thread(target=self.run, args=[job], daemon=True).start()
        return job

    def get(self, request):
        require(request.job_id in self.jobs, "No such job", grpc.StatusCode.NOT_FOUND)
        return self.jobs[request.job_id]

    def messages(self, request):
        return api.ListJobMessagesResponse(job_messages=self.errors.get(request.job_id, []))

    def graph(self, job):
        url = job.environment.sdk_pipeline_options["options"]["pipelineUrl"]
        return beam_api.Pipeline.FromString(self.cloud.buckets.read(url))

    def artifacts(self, job):
        """Each file that was staged for the workers, by the name that they see."""
        [environment] = self.graph(job).components.environments.values()
        files = {}
        for artifact in environment.dependencies:
            source = beam_api.ArtifactUrlPayload.FromString(artifact.type_payload)
            name = beam_api.ArtifactStagingToRolePayload.FromString(artifact.role_payload)
            files[name.staged_name] = content = self.cloud.buckets.read(source.url)
            assert hashlib.sha256(content).hexdigest() == source.sha256
        return files

    def command(self, job, folder):
        """Install what Beam's container would, in its order, and give the command for the graph."""
        files = self.artifacts(job)
        for name in [*files["extra_packages.txt"].decode().split(), "workflow.tar.gz"]:
            if name in files:
                self.cloud.machine.install(files[name])
        graph = write(Path(folder, "graph.pb"), self.graph(job).SerializeToString())
        return [self.cloud.machine.python, "-I", RUN_GRAPH, graph]

    def run(self, job):
        try:
            with tempfile.TemporaryDirectory() as folder:
                environment = self.cloud.machine.environment(self.cloud.variables)
                command = self.command(job, folder)
                subprocess.run(
                    command, cwd=folder, env=environment, capture_output=True, check=True
                )
            job.current_state = api.JobState.JOB_STATE_DONE
        except Exception as error:
            self.fail(job, getattr(error, "stderr", None) or repr(error))

    def fail(self, job, text):
        error = {"message_text": text, "message_importance": "JOB_MESSAGE_ERROR"}
        self.errors[job.id] = [api.JobMessage(error, time={"seconds": 1})]
        job.current_state = api.JobState.JOB_STATE_FAILED
