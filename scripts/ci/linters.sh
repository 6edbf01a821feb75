#!/bin/sh
# Install the outside tools that the tests run, at the versions in their data files, into .tools/bin.
# Needs diffproof installed for `python`, npm and micromamba. Clippy comes from rustup.
set -eu
cd "$(dirname "$0")/../.."
exec python -m diffproof.analyzers.outside.install .tools
