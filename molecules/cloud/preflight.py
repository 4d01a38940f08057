"""Free checks, made before anything that costs money. Each failure says what to do."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from urllib.parse import urlparse

import google.auth
from google.api_core import exceptions
from google.auth.exceptions import GoogleAuthError
from google.auth.transport.requests import Request
from google.cloud import aiplatform_v1, dataflow_v1beta3
from google.cloud.aiplatform.constants.base import SUPPORTED_REGIONS
from google.cloud.storage import Client

from molecules.cloud import logs, vertex
from molecules.cloud.location import Location
from molecules.errors import MoleculesError
from molecules.storage.buckets import no_credentials

SCOPE = "https://www.googleapis.com/auth/cloud-platform"
# TensorFlow and Beam look at the bucket itself before they write to it.
PERMISSIONS = [
    "storage.buckets.get",
    *(f"storage.objects.{verb}" for verb in ("create", "delete", "get", "list")),
]


def check_credentials() -> None:
    try:
        credentials, _ = google.auth.default(scopes=[SCOPE])
        credentials.refresh(Request())
    except GoogleAuthError as error:
        raise no_credentials(error) from error


def check_bucket(url: str, location: Location) -> None:
    name = urlparse(url).netloc
    create = f"gcloud storage buckets create gs://{name} --location {location.region}"
    with _advising(f"the bucket gs://{name} cannot be used", f"If it is new, run: {create}"):
        granted = Client(location.project).bucket(name).test_iam_permissions(PERMISSIONS)
    if missing := sorted(set(PERMISSIONS) - set(granted)):
        raise MoleculesError(
            f"you lack {', '.join(missing)} on gs://{name}; "
            "ask its owner for the role roles/storage.admin, or use a bucket of your own"
        )


def check_dataflow(location: Location) -> None:
    request = {"project_id": location.project, "location": location.region, "page_size": 1}
    with _calling("Dataflow", "dataflow.googleapis.com", location):
        dataflow_v1beta3.JobsV1Beta3Client().list_jobs(request)


def check_vertex(location: Location) -> None:
    # The region is part of the host name, so a wrong one would only time out.
    if location.region not in (regions := sorted(SUPPORTED_REGIONS - {"global"})):
        raise MoleculesError(
            f"Vertex AI has no region {location.region}; give --region one of: {', '.join(regions)}"
        )
    request = aiplatform_v1.ListCustomJobsRequest(parent=vertex.parent(location), page_size=1)
    with _calling("Vertex AI", "aiplatform.googleapis.com", location):
        vertex.job_client(location).list_custom_jobs(request)
    with _calling("Cloud Logging", "logging.googleapis.com", location):
        logs.JobLog(location.project, job_id="0", start=datetime.now(UTC)).new_lines()


@contextmanager
def _calling(service: str, api: str, location: Location) -> Iterator[None]:
    problem = f"{service} cannot be used in project {location.project}, region {location.region}"
    enable = f"gcloud services enable {api} --project {location.project}"
    with _advising(problem, f"Check both names and your roles. If the API is off, run: {enable}"):
        yield


@contextmanager
def _advising(problem: str, advice: str) -> Iterator[None]:
    try:
        yield
    except exceptions.GoogleAPIError as error:
        raise MoleculesError(f"{problem}: {error}\n{advice}") from error
