#!/usr/bin/env bash
# The built wheel must review a change with no extras, away from this checkout.
set -euo pipefail
cd "$(dirname "$0")/.."
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT

python3 -m venv "$folder/venv"
"$folder/venv/bin/pip" wheel --quiet --no-deps --wheel-dir "$folder" .
"$folder/venv/bin/pip" install --quiet "$folder"/diffproof-*.whl
cp examples/demo.py "$folder"
cd "$folder"
export HOME="$folder"
venv/bin/diffproof --help >/dev/null
venv/bin/python demo.py | grep -F 'shop/cart.py:5' >/dev/null
echo "The wheel reviews a change with no extras."
