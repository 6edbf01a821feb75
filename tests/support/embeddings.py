"""The real local embedding model, and a stand-in for a provider's."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from diffproof.llm.local_embeddings import LocalEmbedder

MODEL = Path(__file__).parents[2] / ".tools/embedding-model"


def downloaded():
    """Put the default model where `diffproof index` would have."""
    if not (MODEL / "onnx").exists():
        pytest.skip("The embedding model is missing; run scripts/ci/embeddings.sh")
    folder = LocalEmbedder("", offline=True).folder
    folder.parent.mkdir(parents=True)
    folder.symlink_to(MODEL)


def by_letters(texts):
    """An answer in OpenAI's form, out of order as its `index` allows."""
    vectors = [[1 + text.count(letter) for letter in "aeiouz"] for text in texts]
    return 200, {"data": [{"index": n, "embedding": v} for n, v in enumerate(vectors)][::-1]}


@contextmanager
def provider(answer=by_letters):
    """Gives its base URL, and a list that gains the path, key and texts of each request."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            texts = json.loads(self.rfile.read(int(self.headers["content-length"])))["input"]
            requests.append((self.path, self.headers["authorization"], texts))
            status, body = answer(texts)
            self.send_response(status)
            self.send_header("retry-after", "0")
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/v1", requests
        server.shutdown()
