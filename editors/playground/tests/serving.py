"""Serves the built playground, from a subfolder as a course's site would."""

import threading
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from editors.playground.build import SITE


class _Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        """A line for each request would bury a failure."""


@contextmanager
def served():
    """Gives the page's address."""
    assert (SITE / "index.html").exists(), "build the playground first: python -m editors.playground.build"
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Handler, directory=SITE.parent)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/{SITE.name}/"
        finally:
            server.shutdown()
