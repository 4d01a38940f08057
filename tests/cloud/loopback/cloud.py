"""All the services together, and the environment variables that lead a process to them."""

import json
import ssl
from contextlib import ExitStack

import grpc
import trustme

from tests.cloud.loopback.dataflow import Dataflow
from tests.cloud.loopback.proxy import Tunnel, serving
from tests.cloud.loopback.rpc import require, serving_grpc
from tests.cloud.loopback.storage import Buckets, StorageHandler
from tests.cloud.loopback.vertex import Vertex
from tests.support import write

PROJECT, REGION, BUCKET = "test-project", "europe-west4", "test-bucket"
HTTP_HOSTS = [f"{name}.googleapis.com" for name in ("oauth2", "storage", "www")]
GRPC_HOSTS = [f"{name}.googleapis.com" for name in ("dataflow", "logging", f"{REGION}-aiplatform")]
FAKE_USER = {"type": "authorized_user", "client_id": "", "client_secret": "x", "refresh_token": "x"}
AUTHORITY = trustme.CA()


class Cloud(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self.machine = None  # Without one, jobs are accepted and stay running.
        self.enabled_apis = {"aiplatform", "dataflow"}
        self.buckets, self.dataflow, self.vertex = Buckets(BUCKET), Dataflow(self), Vertex(self)
        proxy_port = self.serve(AUTHORITY.issue_cert(*HTTP_HOSTS, *GRPC_HOSTS))
        self.variables = variables(folder, f"127.0.0.1:{proxy_port}")

    def serve(self, certificate):
        certificate.configure_cert(tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
        http_port = self.enter_context(serving(StorageHandler, tls=tls, buckets=self.buckets))
        services = self.dataflow.services | self.vertex.services
        grpc_port = self.enter_context(serving_grpc(services, certificate))
        routes = dict.fromkeys(HTTP_HOSTS, http_port) | dict.fromkeys(GRPC_HOSTS, grpc_port)
        return self.enter_context(serving(Tunnel, routes=routes))

    def require_access(self, api, project, region):
        denied = grpc.StatusCode.PERMISSION_DENIED
        require(api in self.enabled_apis, f"The {api} API is disabled.", denied)
        require((project, region) == (PROJECT, REGION), "No such project or location.", denied)


def variables(folder, proxy):
    trusted = str(write(folder / "authority.pem", AUTHORITY.cert_pem.bytes()))
    trust = ("CURL_CA_BUNDLE", "REQUESTS_CA_BUNDLE", "GRPC_DEFAULT_SSL_ROOTS_FILE_PATH")
    return {
        **dict.fromkeys(("https_proxy", "http_proxy"), f"http://{proxy}"),
        **dict.fromkeys(trust, trusted),
        "no_proxy": "localhost,127.0.0.1",
        "GOOGLE_APPLICATION_CREDENTIALS": str(write(folder / "user.json", json.dumps(FAKE_USER))),
        "GOOGLE_AUTH_TOKEN_FOR_TESTING": "loopback",  # TensorFlow's way to take a token.
        "GOOGLE_CLOUD_PROJECT": PROJECT,
        # Nothing may look for a metadata server, or read the user's own gcloud settings.
        "NO_GCE_CHECK": "true",
        **dict.fromkeys(("GCE_METADATA_HOST", "GCE_METADATA_IP", "GCE_METADATA_ROOT"), proxy),
        "CLOUDSDK_CONFIG": str(folder / "gcloud"),
        "CLOUDSDK_CORE_CHECK_GCE_METADATA": "false",
        "CLOUDSDK_CORE_DISABLE_USAGE_REPORTING": "true",
        "CLOUDSDK_COMPONENT_MANAGER_DISABLE_UPDATE_CHECK": "true",
    }
