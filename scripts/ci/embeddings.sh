#!/bin/sh
# Puts the default embedding model under .tools, so that the tests of code search download nothing.
set -eu

root="$(cd "$(dirname "$0")/../.." && pwd)"
"$root/.venv/bin/python" - "$root/.tools/embedding-model" <<'PYTHON'
import sys
from pathlib import Path

from diffproof.llm.local_embeddings import LocalEmbedder

model = LocalEmbedder("", offline=False)
model.folder = Path(sys.argv[1])
model.fetch()
PYTHON
