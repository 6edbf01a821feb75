#!/bin/sh
# Puts what the stand-in GitHub is checked against under .tools/github: the REST description, the
# GraphQL schema and example webhook payloads. Needs npm and python3.
set -eu

packages="@octokit/openapi@24.0.0 @octokit/graphql-schema@16.0.0 @octokit/webhooks-examples@7.6.1"
target="$(cd "$(dirname "$0")/../.." && pwd)/.tools/github"
[ "$(cat "$target/packages" 2>/dev/null)" = "$packages" ] && exit 0

work="$(mktemp -d)"
trap 'rm -rf "$work"' EXIT
cd "$work"
# Installed whole, these take 400 MB, so only three files are unpacked.
# shellcheck disable=SC2086
npm pack --silent $packages >/dev/null
tar -xzf octokit-openapi-*.tgz package/generated/api.github.com.json
tar -xzf octokit-graphql-schema-*.tgz package/schema.graphql
tar -xzf octokit-webhooks-examples-*.tgz package/api.github.com/index.json

mkdir -p "$target"
cp package/schema.graphql "$target/"
python3 - "$target" <<'PYTHON'
import json
import sys
from pathlib import Path

PROSE = ("description", "summary", "title", "example", "examples", "externalDocs")


def plain(node, names=False):
    """Without prose, and with OpenAPI's `nullable` spelt as JSON Schema."""
    if isinstance(node, list):
        return [plain(item) for item in node]
    if not isinstance(node, dict):
        return node
    kept = {
        key: plain(value, not names and key in ("properties", "schemas", "parameters"))
        for key, value in node.items()
        if names or not (key in PROSE or key.startswith("x-"))
    }
    if not names and kept.pop("nullable", False):
        return {"anyOf": [kept, {"type": "null"}]}
    if not names and "oneOf" in kept:  # GitHub's alternatives overlap.
        kept.setdefault("allOf", []).append({"anyOf": kept.pop("oneOf")})
    return kept


target = Path(sys.argv[1])
rest = json.loads(Path("package/generated/api.github.com.json").read_bytes())
(target / "rest.json").write_text(json.dumps(plain({k: rest[k] for k in ("paths", "components")})))
hooks = json.loads(Path("package/api.github.com/index.json").read_bytes())
(target / "payloads.json").write_text(json.dumps({h["name"]: h["examples"] for h in hooks}))
PYTHON
echo "$packages" >"$target/packages"
