"""The Cloud Storage emulator behind TLS, with the parts of the JSON API that it lacks."""

import io
import re
import socket
import threading
from contextlib import suppress
from http import HTTPStatus
from urllib.parse import unquote

from gcp_storage_emulator.exceptions import NotFound
from gcp_storage_emulator.handlers import buckets, objects
from gcp_storage_emulator.server import Request, RequestHandler, Response, Router
from gcp_storage_emulator.storage import Storage

OBJECT = re.compile(r"(/upload)?/storage/v1/b/(?P<bucket_name>[^/]+)/o(/(?P<name>[^/]+))?")
Request.base_url = "https://storage.googleapis.com"  # For its links, in place of plain HTTP.


class Buckets:
    def __init__(self, *names):
        self.storage = Storage(use_memory_fs=True)
        self.lock = threading.RLock()
        # Tests replace this to make chosen requests fail.
        self.refuses = lambda request_text: False
        for name in names:
            buckets.create_bucket(name, self.storage)

    def read(self, url):
        with self.lock:
            return self.storage.get_file(*url.removeprefix("gs://").split("/", 1))

    def files(self, folder):
        """The content of every object below a folder, by its relative name."""
        bucket, prefix = f"{folder}/".removeprefix("gs://").split("/", 1)
        with self.lock:
            names = [found["name"] for found in self.storage.get_file_list(bucket, prefix)[0]]
            return {
                name.removeprefix(prefix): self.storage.get_file(bucket, name)
                for name in names
                if not name.endswith("/")
            }

    def generation(self, bucket, name):
        try:
            return self.storage.get_file_obj(bucket, name)["generation"]
        except NotFound:
            return "0"


class EmptyUpload(Request):
    """How TensorFlow marks a folder."""

    data = b""


class StorageHandler(RequestHandler):
    protocol_version = "HTTP/1.1"

    def __init__(self, connection, address, server):
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with suppress(OSError), server.tls.wrap_socket(connection, server_side=True) as secure:
            super().__init__(server.buckets.storage, secure, address, server)

    def answer(self):
        # The emulator leaves some bodies unread, which would spoil a kept-alive connection.
        body = self.read_body()
        connection, self.rfile = self.rfile, io.BytesIO(body)
        with self.server.buckets.lock:
            self.route(Request(self, self.command), body)
        self.rfile = connection

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer  # noqa: N815

    def read_body(self):
        if self.headers["Transfer-Encoding"] != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        # TensorFlow sends chunks together with a length, and the emulator would trust the length.
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:size]
        self.rfile.readline()
        del self.headers["Transfer-Encoding"], self.headers["Content-Length"]
        self.headers["Content-Length"] = str(len(body))
        return body

    def route(self, request, body):
        if request.path == "/token":
            self.reply(HTTPStatus.OK, access_token="loopback", expires_in=3600)
        elif request.path.endswith("/storageLayout"):
            self.reply(HTTPStatus.OK, kind="storage#storageLayout")  # No hierarchical namespace.
        elif self.server.buckets.refuses(unquote(f"{self.requestline} {body[:4096]}")):
            self.reply(HTTPStatus.FORBIDDEN, error={"message": "Permission denied."})
        elif not self.precondition_holds(request):
            self.reply(HTTPStatus.PRECONDITION_FAILED, error={"message": "Precondition failed."})
        elif request.query.get("uploadType") == ["media"] and not body:
            upload, response = EmptyUpload(self, self.command), Response(self)
            upload.set_match(re.search(r"/b/(?P<bucket_name>[^/]+)", request.path))
            objects.insert(upload, response, self.storage)
            response.close()
        else:
            Router(self).handle(self.command)

    def precondition_holds(self, request):
        """`ifGenerationMatch`: the object has that generation, where 0 means that it is absent."""
        if "ifGenerationMatch" not in request.query:
            return True
        bucket, name = OBJECT.fullmatch(request.path).group("bucket_name", "name")
        name = unquote(name) if name else request.query.get("name", [None])[0]
        name = name or request.data["meta"]["name"]
        self.rfile.seek(0)
        return request.query["ifGenerationMatch"] == [self.server.buckets.generation(bucket, name)]

    def reply(self, status, **content):
        response = Response(self)
        response.status = status
        response.json(content)
        response.close()

    def send_header(self, keyword, value):
        secure = value.replace("http:", "https:", 1) if keyword == "Location" else value
        super().send_header(keyword, secure)
