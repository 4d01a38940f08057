"""Beam's real BigQuery connector, against a loopback server that speaks the REST calls it makes.

The connector has BigQuery export the table to Avro files, then reads and deletes them.
"""

import json
from pathlib import Path

import fastavro
import pytest
from apache_beam.internal.gcp import auth
from apache_beam.io.gcp import gce_metadata_util
from google.auth.credentials import AnonymousCredentials

from tests.background import json_server
from tests.patterns.support import rows_from

TABLE = {"projectId": "test-project", "datasetId": "maths", "tableId": "numbers"}
ROWS = [{"key": "007", "x": 20.0}, {"key": "eight", "x": 40.0}]
AVRO_SCHEMA = {
    "type": "record",
    "name": "Root",
    "fields": [
        {"name": "key", "type": ["null", "string"]},
        {"name": "x", "type": ["null", "double"]},
    ],
}


class BigQuery:
    def __init__(self):
        self.job = None

    def __call__(self, path, headers, body):
        project = "/bigquery/v2/projects/test-project"
        if path == f"{project}/datasets/maths/tables/numbers":
            fields = [{"name": "key", "type": "STRING"}, {"name": "x", "type": "FLOAT"}]
            return 200, {"tableReference": TABLE, "numBytes": "32", "schema": {"fields": fields}}
        if path == f"{project}/jobs":
            self.job = json.loads(body) | {"status": {"state": "DONE"}}
            self._export(self.job["configuration"]["extract"]["destinationUris"][0])
            return 200, self.job
        if self.job and path == f"{project}/jobs/{self.job['jobReference']['jobId']}":
            return 200, self.job
        return 404, {"error": {"code": 404, "message": "Not found"}}

    def _export(self, pattern):
        for shard, row in enumerate(ROWS):
            path = Path(pattern.replace("*", f"{shard:012}"))
            path.parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                fastavro.writer(file, AVRO_SCHEMA, [row])


def test_keys_come_from_a_bigquery_table(toys, tmp_path, monkeypatch):
    bigquery = BigQuery()
    with json_server(bigquery) as url:
        # Given no credentials at all, the connector would search the network for some.
        anonymous = auth._ApitoolsCredentialsAdapter(AnonymousCredentials())
        monkeypatch.setattr(auth, "get_service_credentials", lambda options: anonymous)
        # The connector asks a metadata server for a job id, whatever NO_GCE_CHECK says.
        monkeypatch.setattr(gce_metadata_util, "BASE_METADATA_URL", f"{url}/metadata/")
        flags = ["--project", "test-project", "--temp_location", tmp_path]
        table = ["--table", "test-project:maths.numbers", "--bigquery_endpoint", url]
        rows = rows_from("pattern3_keys", *toys, *table, *flags)
    assert {row["key"]: row["predictions"] for row in rows} == {
        "007": [pytest.approx(100, rel=1e-3)],
        "eight": [pytest.approx(200, rel=1e-3)],
    }
    extract = bigquery.job["configuration"]["extract"]
    assert (extract["sourceTable"], extract["destinationFormat"]) == (TABLE, "AVRO")
    assert not list(tmp_path.rglob("*dump*"))
