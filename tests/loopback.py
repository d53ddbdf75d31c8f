"""A real HTTP server on loopback, whose answers each test sets."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        with suppress(ConnectionError):
            self.server.routes.get(self.path, reply(b"<p>Not here</p>", 404))(self)

    def log_message(self, *arguments):
        pass


def reply(body=b"", status=200, **headers):
    def answer(request):
        request.send_response(status)
        for name, value in ({"content_length": len(body)} | headers).items():
            if value is not None:
                request.send_header(name.replace("_", "-"), str(value))
        request.end_headers()
        request.wfile.write(body)

    return answer


@contextmanager
def serving(routes):
    """Yields the server's URL. `routes` maps a path to a function of the request, such as `reply` makes."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.routes = routes
        thread = threading.Thread(target=server.serve_forever, args=(0.005,))
        thread.start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
            thread.join()
