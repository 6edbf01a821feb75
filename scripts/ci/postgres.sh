#!/bin/sh
# Puts PostgreSQL with pgvector, which the tests start for themselves, under .tools/. Needs micromamba.
set -eu

prefix="$(cd "$(dirname "$0")/../.." && pwd)/.tools/postgres"
[ -x "$prefix/bin/postgres" ] && [ -f "$prefix/share/extension/vector.control" ] && exit 0

rm -rf "$prefix" # What an interrupted run left.
micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
    postgresql pgvector
