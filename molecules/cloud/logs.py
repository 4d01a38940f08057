"""A Vertex AI job's output, as it arrives in Cloud Logging."""

from datetime import datetime, timedelta

from google.cloud.logging_v2.services.logging_service_v2 import LoggingServiceV2Client
from google.cloud.logging_v2.types import LogEntry

# Entries can arrive out of order, so each reading goes back over this much.
OVERLAP = timedelta(minutes=1)


class JobLog:
    def __init__(self, project: str, job_id: str, start: datetime) -> None:
        self._client = LoggingServiceV2Client()
        self._project = project
        self._filter = f'resource.type="ml_job" AND resource.labels.job_id="{job_id}"'
        self._latest = start
        self._seen: set[str] = set()

    def new_lines(self) -> list[str]:
        entries = [entry for entry in self._recent() if entry.insert_id not in self._seen]
        self._seen.update(entry.insert_id for entry in entries)
        self._latest = max([self._latest, *(entry.timestamp for entry in entries)])
        return [_text(entry).rstrip() for entry in entries]

    def _recent(self) -> list[LogEntry]:
        request = {
            "resource_names": [f"projects/{self._project}"],
            "filter": f'{self._filter} AND timestamp>="{(self._latest - OVERLAP).isoformat()}"',
            "order_by": "timestamp asc",
            "page_size": 1000,
        }
        return list(self._client.list_log_entries(request))


def _text(entry: LogEntry) -> str:
    return entry.json_payload.get("message", "") if "json_payload" in entry else entry.text_payload
