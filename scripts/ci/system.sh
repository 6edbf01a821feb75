#!/usr/bin/env bash
# Installs the Debian packages that the tests need, where their programs are missing.
set -euo pipefail

as_root=()
[ "$(id -u)" = 0 ] || as_root=(sudo)
offered() { [ -n "$(apt-cache search --names-only "^$1\$")" ]; }

declare -A packages=([make]=make [git]=git [bwrap]=bubblewrap [npm]=npm [chromium]=chromium
  [curl]=curl [jq]=jq [openssl]=openssl [cc]=gcc [cargo-clippy]=rust-clippy [micromamba]=micromamba)
for program in "${!packages[@]}"; do
  if command -v "$program" >/dev/null; then unset "packages[$program]"; fi
done
python3 -c 'import ensurepip' 2>/dev/null || packages[venv]=python3-venv
[ "${#packages[@]}" -gt 0 ] || exit 0

"${as_root[@]}" apt-get update -qq
if [ -v 'packages[micromamba]' ] && ! offered micromamba; then
  cat >&2 <<'MESSAGE'
micromamba is missing, and this system has no package for it. Nothing was installed.
The tests get PostgreSQL with pgvector, Ollama and six linters from conda-forge through it.
It is one file. Put it on PATH in one of these ways, then run this again:
  - download it from https://github.com/mamba-org/micromamba-releases/releases
  - brew install micromamba
  - conda install -c conda-forge micromamba
MESSAGE
  exit 1
fi
# Debian 12's usual Rust is too old for `cargo clippy --keep-going`.
if [ -v 'packages[cargo-clippy]' ] && offered rust-web-clippy; then
  packages+=([cargo-clippy]=rust-web-clippy [cargo]=cargo-web)
fi
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq "${packages[@]}"
