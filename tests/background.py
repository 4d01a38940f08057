"""Commands and servers that run until they are stopped."""

import contextlib
import json
import signal
import socket
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from tests.support import command


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Program:
    def __init__(self, arguments, folder, **options):
        self._out, self._err = Path(folder, "out"), Path(folder, "err")
        with self._out.open("wb") as out, self._err.open("wb") as err:
            self.process = subprocess.Popen(arguments, stdout=out, stderr=err, **options)

    @property
    def stdout(self):
        return self._out.read_text()

    @property
    def said(self):
        return self.stdout + self._err.read_text()

    def wait_to_say(self, text):
        wait_for(lambda: text in self.said or self.process.poll() is not None)
        assert text in self.said, self.said
        return self

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        return self.process.wait(60)


@contextlib.contextmanager
def started(arguments, **options):
    """A process that does not outlive the block."""
    with tempfile.TemporaryDirectory() as folder:
        program = Program(arguments, folder, **options)
        try:
            yield program
        finally:
            program.stop(signal.SIGKILL)


def running(verb, *arguments, **options):
    return started(command(verb, *arguments), **options)


@contextlib.contextmanager
def json_server(respond):
    """Gives the URL of a server whose `respond(path, headers, body)` gives a status and JSON."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, content = respond(self.path.partition("?")[0], self.headers, body)
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps(content).encode())

        do_GET = do_POST  # noqa: N815

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
