"""An HTTPS proxy that leads Google's host names to servers on loopback, and refuses all others."""

import select
import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler


class Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        host = self.path.partition(":")[0]
        if host not in self.server.routes:
            self.send_error(403)
            return
        address = "127.0.0.1", self.server.routes[host]
        with socket.create_connection(address) as upstream, suppress(OSError):
            self.send_response(200)
            self.end_headers()
            relay(self.connection, upstream)

    def log_message(self, *_):
        pass


def relay(first, second):
    other = {first: second, second: first}
    for end in other:
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    while True:
        for end in select.select(other, [], [])[0]:
            if not (data := end.recv(1 << 16)):
                return
            other[end].sendall(data)


@contextmanager
def serving(handler, **attributes):
    """Serve on a free loopback port, which is yielded."""
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), handler) as server:
        vars(server).update(attributes, daemon_threads=True, block_on_close=False)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield server.server_address[1]
        server.shutdown()
