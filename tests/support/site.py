"""A documentation site on loopback."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

_KINDS = {"md": "text/markdown", "txt": "text/plain", "xml": "application/xml"}


@contextmanager
def site(pages):
    """By path: a body, a status, a status with a `Location`, or a function that gives one."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.asked.append(self.path)
            given = server.down or pages.get(self.path, 404)
            given = given() if callable(given) else given
            status, location = given if isinstance(given, tuple) else (given, None)
            body = given.replace("SITE", server.url).encode() if isinstance(given, str) else b""
            self.send_response(200 if body else status)
            self.send_header("Content-Type", _KINDS.get(self.path.rpartition(".")[2], "text/html"))
            self.send_header("Content-Length", str(len(body)))
            if location:
                self.send_header("Location", location)
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_): ...

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.url, server.pages = f"http://127.0.0.1:{server.server_port}", pages
        server.asked, server.down = [], None
        server.handle_error = lambda *_: None  # a client that has given up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
