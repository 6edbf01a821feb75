#!/usr/bin/env bash
# Installs the Debian packages that the tests need, where their programs are missing.
set -euo pipefail

declare -A packages=([make]=make [git]=git [bwrap]=bubblewrap [npm]=npm [chromium]=chromium
  [cc]=gcc [cargo-clippy]=rust-clippy)
missing=()
for program in "${!packages[@]}"; do
  command -v "$program" >/dev/null || missing+=("${packages[$program]}")
done
python3 -c 'import ensurepip' 2>/dev/null || missing+=(python3-venv)
if [ "${#missing[@]}" -gt 0 ]; then
  root=()
  [ "$(id -u)" = 0 ] || root=(sudo)
  "${root[@]}" apt-get update -qq
  "${root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${missing[@]}"
fi

# Debian 12 has no package for it. PostgreSQL, Ollama and several linters come through it.
command -v micromamba >/dev/null || {
  echo "micromamba is missing. Install it from your package manager, and run this again." >&2
  exit 1
}
