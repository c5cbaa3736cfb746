"""An MCP server over HTTP, of the revision that has sessions. It answers as it is told to."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@contextmanager
def session_server(schema=None, result=None):
    """It has one tool, `look`. Clear `sessions` to end them, after which it answers `lost`."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            session, method = self.headers["Mcp-Session-Id"], asked["method"]
            if method == "initialize":
                http.begun += 1
                http.sessions.add(session := str(http.begun))
            if session not in http.sessions:
                return self._send(http.lost if session else 400)
            if "id" not in asked:
                return self._send(202)
            http.calls += method == "tools/call"
            answer = {"jsonrpc": "2.0", "id": asked["id"], "result": results[method]}
            return self._send(200, json.dumps(answer).encode(), session)

        def do_GET(self):
            self._send(405)

        do_DELETE = do_GET

        def _send(self, status, body=b"", session=None):
            self.send_response(status)
            if body:
                self.send_header("Content-Type", "application/json")
                self.send_header("Mcp-Session-Id", session)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "old", "version": "1"}}
    results = {
        "initialize": {"protocolVersion": "2025-06-18", **about},
        "tools/list": {"tools": [{"name": "look", "inputSchema": schema or {"type": "object"}}]},
        "tools/call": result or {"content": [{"type": "text", "text": "seen"}]},
    }
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.sessions, http.begun, http.calls, http.lost = set(), 0, 0, 404
        http.url = f"http://127.0.0.1:{http.server_port}/mcp"
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield http
        finally:
            http.shutdown()
