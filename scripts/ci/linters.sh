#!/bin/sh
# Install the outside tools that the tests run, at the versions in their data files, into .tools/bin.
# Needs npm and micromamba. Clippy comes from system.sh or rustup.
set -eu
cd "$(dirname "$0")/../.."

# markdownlint needs Node 20, and Debian 12 has 18. The tests look in .tools/bin first.
if [ ! -x .tools/bin/node ] && [ "$(node --print 'parseInt(process.versions.node)')" -lt 20 ]; then
    rm -rf .tools/node
    micromamba create --yes --quiet --prefix "$PWD/.tools/node" --override-channels \
        --channel conda-forge 'nodejs>=20'
    mkdir -p .tools/bin
    ln -sf ../node/bin/node .tools/bin/node
fi
exec .venv/bin/python -m diffproof.analyzers.outside.install .tools
