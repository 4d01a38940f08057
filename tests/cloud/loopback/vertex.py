"""Vertex AI's custom jobs, whose command really runs, and Cloud Logging, which has its output."""

import re
import subprocess
import tempfile
import threading
from datetime import UTC, datetime
from pathlib import Path

from google.cloud import aiplatform_v1 as api
from google.cloud.logging_v2 import types as logging_api

from tests.cloud.loopback.rpc import require
from tests.support import write

LOG_FILTER = re.compile(
    r'resource\.type="ml_job" AND resource\.labels\.job_id="(\d+)" AND timestamp>="(.+)"'
)


class Vertex:
    def __init__(self, cloud):
        self.cloud = cloud
        self.jobs, self.logs = {}, {}
        self.services = {
            "google.cloud.aiplatform.v1.JobService": {
                "CreateCustomJob": (self.create, api.CreateCustomJobRequest),
                "GetCustomJob": (lambda request: self.jobs[request.name], api.GetCustomJobRequest),
                "ListCustomJobs": (self.list, api.ListCustomJobsRequest),
            },
            "google.logging.v2.LoggingServiceV2": {
                "ListLogEntries": (self.entries, logging_api.ListLogEntriesRequest),
            },
        }

    def require_access(self, parent):
        names = api.JobServiceClient.parse_common_location_path(parent)
        self.cloud.require_access("aiplatform", names["project"], names["location"])

    def list(self, request):
        self.require_access(request.parent)
        return api.ListCustomJobsResponse(custom_jobs=[*self.jobs.values()])

    def create(self, request):
        self.require_access(request.parent)
        job = request.custom_job
        [pool] = job.job_spec.worker_pool_specs
        require(pool.replica_count == 1 and pool.machine_spec.machine_type, "Bad first worker pool")
        job.name = f"{request.parent}/customJobs/{len(self.jobs) + 1}"
        job.create_time, job.state = datetime.now(UTC), api.JobState.JOB_STATE_RUNNING
        self.jobs[job.name] = job
        if self.cloud.machine:
            threading.Thread(target=self.run, args=[job, pool.container_spec], daemon=True).start()
        return job

    def entries(self, request):
        require(found := LOG_FILTER.fullmatch(request.filter), "Unknown filter")
        since = datetime.fromisoformat(found[2])
        entries = [entry for entry in self.logs.get(found[1], []) if entry.timestamp >= since]
        return logging_api.ListLogEntriesResponse(entries=entries)

    def log(self, job, line):
        entries = self.logs.setdefault(job.name.rpartition("/")[2], [])
        # A container's lines come in both forms.
        payload = (
            {"json_payload": {"message": line}} if len(entries) % 2 else {"text_payload": line}
        )
        entries.append(
            logging_api.LogEntry(
                insert_id=str(len(entries)), timestamp=datetime.now(UTC), **payload
            )
        )

    def run(self, job, container):
        with (
            tempfile.TemporaryDirectory() as folder,
            subprocess.Popen(
                [self.mounted(word, folder) for word in (*container.command, *container.args)],
                cwd=folder,
                env=self.cloud.machine.environment(self.cloud.variables),
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            ) as process,
        ):
            for line in process.stdout:
                self.log(job, line)
        if process.returncode:
            job.error = {"code": 3, "message": f"The replica exited with {process.returncode}."}
        job.state = "JOB_STATE_FAILED" if process.returncode else "JOB_STATE_SUCCEEDED"

    def mounted(self, word, folder):
        """A job sees the buckets below /gcs. Here it gets a copy of each file that it names."""
        if not word.startswith("/gcs/"):
            return word
        content = self.cloud.buckets.read(word.replace("/gcs/", "gs://", 1))
        return write(Path(folder + word), content)
