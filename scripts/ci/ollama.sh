#!/bin/sh
# Puts Ollama and a tiny real model under .tools, for tests/llm/test_real_ollama.py. The model finds
# no bugs: it shows that requests, schemas and limits work on a real server. Needs micromamba.
set -eu

tools="$(cd "$(dirname "$0")/../.." && pwd)/.tools"
[ -x "$tools/ollama/bin/ollama" ] && [ -f "$tools/ollama-model/Modelfile" ] && exit 0

rm -rf "$tools/ollama"
micromamba create --yes --quiet --prefix "$tools/ollama" --override-channels --channel conda-forge \
    'ollama=*=cpu*' huggingface_hub
"$tools/ollama/bin/python" - "$tools/ollama-model" <<'PYTHON'
import sys

from huggingface_hub import snapshot_download

snapshot_download(
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    local_dir=sys.argv[1],
    allow_patterns=["config.json", "tokenizer*.json", "special_tokens_map.json", "model.safetensors"],
)
PYTHON
# Written last, so that an interrupted run starts again.
cat >"$tools/ollama-model/Modelfile" <<'MODELFILE'
FROM .
TEMPLATE """{{ range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}<|im_end|>
{{ end }}<|im_start|>assistant
"""
PARAMETER stop <|im_end|>
PARAMETER temperature 0
PARAMETER num_thread 1
MODELFILE
