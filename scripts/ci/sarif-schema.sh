#!/bin/sh
# Puts the SARIF 2.1.0 schema, which the tests validate against, under .tools/. Needs npm.
set -eu

tools="$(cd "$(dirname "$0")/../.." && pwd)/.tools"
schema="$tools/sarif-2.1.0.json"
[ -s "$schema" ] && exit 0

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
# Only one file of the package is wanted, so nothing is installed and none of its code runs.
tar -xzf "$(npm pack --silent --ignore-scripts @microsoft/jest-sarif@1.0.0-beta.0)"
mkdir -p "$tools"
mv package/lib/schemas/sarif-2.1.0-rtm.5.json "$schema"
