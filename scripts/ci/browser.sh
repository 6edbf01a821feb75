#!/bin/sh
# Puts axe-core, which the dashboard's tests run in Chromium, under .tools/. Needs npm.
set -eu

version=4.14.1
script="$(cd "$(dirname "$0")/../.." && pwd)/.tools/axe.min.js"
grep -qs "axe v$version" "$script" && exit 0

scratch="$(mktemp -d)"
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
tar -xzf "$(npm pack --silent --ignore-scripts "axe-core@$version")" package/axe.min.js
mkdir -p "$(dirname "$script")"
mv package/axe.min.js "$script"
