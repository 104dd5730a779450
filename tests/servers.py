"""A web server on the loopback interface, whose every answer a test decides."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append((self.path, self.headers))
        answer = self.server.answers.get(self.path, lambda handler: handler.answer(status=404))
        with suppress(ConnectionError):
            answer(self) if callable(answer) else self.answer(answer)

    def answer(self, body=b"", *, status=200, sized=True, cut_at=None, **headers):
        self.send_response(status)
        if sized:
            self.send_header("Content-Length", str(len(body)))
        for name, value in headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        self.wfile.write(body[:cut_at])

    def log_message(self, *_):
        pass


@contextmanager
def serving():
    """It has `url`, `requests` and `answers`: by path, bytes or a function of a handler."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.answers, server.requests = {}, []
        server.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.shutdown()


def redirect(url):
    return lambda handler: handler.answer(status=302, Location=url)


def asked(server):
    return [path for path, _ in server.requests]
