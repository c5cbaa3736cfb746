"""A loopback server that speaks OpenAI's and Anthropic's protocols, and misbehaves on demand.

It rejects what `provider_rules` says that the real ones reject.
"""

import json
import socket
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.provider_rules import anthropic_complaint, openai_complaint


@dataclass
class Answer:
    text: str | None = "{}"
    finish: str = "stop"
    """In the provider's own words, such as `length` or `max_tokens`."""
    thinking: int = 0
    """Tokens spent on thinking first. Like real ones, they count against the call's limit."""
    refusal: str | None = None


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def provider(behave):
    """`behave` maps a request's body to a text, an `Answer`, a whole response as a dict, or a
    tuple of a status, a complaint and perhaps headers.

    `url` is the base for OpenAI's protocol, and `root` for the others.
    """

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            http.calls.append(body)
            complain, respond = _PROTOCOLS.get(self.path, (lambda _: None, None))
            result = (400, complaint) if (complaint := complain(body)) else behave(body)
            if isinstance(result, tuple):
                status, message, *headers = result
                self._send(status, {"type": "error", "error": {"message": message}}, *headers)
            elif isinstance(result, dict):
                self._send(200, result)
            else:
                answer = result if isinstance(result, Answer) else Answer(result)
                self._send(200, respond(body, answer, cached))

        def do_GET(self):
            http.fetched.append(self.path)
            self._send(*((200, b"picture") if self.path == "/cat.png" else (404, {})))

        def _send(self, status, content, headers=None):
            is_image = isinstance(content, bytes)
            payload = content if is_image else json.dumps(content).encode()
            with suppress(OSError):  # the client may have given up
                self.send_response(status)
                self.send_header("Content-Type", "image/png" if is_image else "application/json")
                self.send_header("Content-Length", str(len(payload)))
                for name, value in (headers or {}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(payload)

        def log_message(self, *_):
            pass

    cached = set()
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        http.calls, http.fetched, http.root = [], [], f"http://127.0.0.1:{http.server_port}"
        http.url = f"{http.root}/v1"
        threading.Thread(target=http.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield http
        finally:
            http.shutdown()


def _completion(body, answer, _):
    limit = body.get("max_tokens") or body["max_completion_tokens"]
    text, finish = ("", "length") if answer.thinking >= limit else (answer.text, answer.finish)
    message = {"role": "assistant", "content": text, "refusal": answer.refusal}
    written = min(answer.thinking + 10, limit)
    usage = {
        "prompt_tokens": 100,
        "completion_tokens": written,
        "total_tokens": 100 + written,
        "completion_tokens_details": {"reasoning_tokens": min(answer.thinking, limit)},
    }
    choice = {"index": 0, "finish_reason": finish, "message": message}
    return {"id": "1", "object": "chat.completion", "choices": [choice], "usage": usage}


def _message(body, answer, cached):
    """A marked system prompt of 4,096 tokens or more is cached, along with the answer's schema."""
    system = body.get("system") or []
    tokens = sum(len(block["text"]) // 4 for block in system)
    usage = {"input_tokens": 100 + tokens, "output_tokens": 10}
    if tokens >= 4096 and "cache_control" in system[-1]:
        prefix = json.dumps([system, body.get("output_format"), body.get("tools")])
        kind = "read" if prefix in cached else "creation"
        usage |= {"input_tokens": 100, f"cache_{kind}_input_tokens": tokens}
        cached.add(prefix)
    return {
        "id": "msg_1",
        "type": "message",
        "role": "assistant",
        "model": body["model"],
        "content": [{"type": "text", "text": answer.text}],
        "stop_reason": "end_turn" if answer.finish == "stop" else answer.finish,
        "usage": usage,
    }


_PROTOCOLS = {
    "/v1/chat/completions": (openai_complaint, _completion),
    "/v1/messages": (anthropic_complaint, _message),
}
