import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


@pytest.fixture
def server(tmp_path):
    """Serves tmp_path on loopback. Under /stall/, a file is sent and then the connection hangs."""
    requests, done = [], threading.Event()

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if not self.path.startswith("/stall/"):
                return super().do_GET()
            self.send_response(200)
            self.end_headers()
            self.wfile.write((tmp_path / self.path.removeprefix("/stall/")).read_bytes())
            return done.wait()

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=tmp_path)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(host=f"127.0.0.1:{http.server_port}", requests=requests)
        done.set()
        http.shutdown()
