"""The real osv-scanner on a local database, and the real npm on a loopback registry."""

import json
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from support.repos import need


def advisory(number, ecosystem, package, details="", **affected):
    ranges = [{"type": "SEMVER" if ecosystem == "Go" else "ECOSYSTEM"}]
    ranges[0]["events"] = [{"introduced": "0"}, {"fixed": "9.0.0"}]
    return {
        "id": f"TEST-{number}",
        "modified": "2026-01-01T00:00:00Z",
        "aliases": [f"CVE-2099-{number}"],
        "summary": "A hole",
        "details": details,
        "severity": [{"type": "CVSS_V3", "score": "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N"}],
        "affected": [
            {"package": {"ecosystem": ecosystem, "name": package}, "ranges": ranges, **affected}
        ],
    }


@pytest.fixture
def osv(tmp_path, programs):
    symbols = {"imports": [{"path": "example.com/zip/read", "symbols": ["Reader.Open"]}]}
    records = [
        advisory(1, "PyPI", "pyyaml", "`yaml.load()` runs code."),
        advisory(2, "PyPI", "requests", "`rebuild_auth()` leaks."),
        advisory(3, "PyPI", "unused"),
        advisory(4, "PyPI", "deep"),
        advisory(5, "Go", "example.com/zip", ecosystem_specific=symbols),
    ]
    for record in records:
        folder = tmp_path / "db/osv-scanner" / record["affected"][0]["package"]["ecosystem"]
        folder.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(folder / "all.zip", "a") as archive:
            archive.writestr(f"{record['id']}.json", json.dumps(record))
    real = need("osv-scanner")
    programs(
        "osv-scanner",
        f"shift 2; OSV_SCANNER_LOCAL_DB_CACHE_DIRECTORY={tmp_path}/db"
        f' exec {real} scan source --offline "$@"',
    )


def test_reachability_orders_findings_and_hides_none(repo, analyse, osv):
    repo.commit(
        {
            "app.py": "import os, yaml\nfrom requests import get\n\nyaml.load(os.environ)\n",
            "pyproject.toml": 'dependencies = ["PyYAML", "requests", "unused>=1"]\n',
        }
    )
    pins = "deep==1.0\n    # via requests\nPyYAML==1.0\nrequests==1.0\nunused==1.0\n"
    repo.write({"requirements.txt": pins})
    found = sorted(analyse("osv-scanner").findings, key=lambda finding: -finding.confidence)
    assert [(f.line, f.title.rpartition(" [")[2]) for f in found] == [
        (3, "called]"),
        (4, "imported]"),
        (1, "unknown]"),
        (5, "not imported]"),
    ]
    assert all(f.confidence >= 0.6 and f.severity == "high" for f in found)
    assert (found[0].rule, found[0].evidence[-1].line) == ("osv-scanner/CVE-2099-1", 4)
    assert "Fixed in 9.0.0" in found[0].message


def test_a_go_advisory_names_its_symbols(repo, analyse, osv):
    repo.commit({"a.go": 'package a\nimport "example.com/zip/read"\nvar f = read.New().Open()\n'})
    repo.write({"go.mod": "module a\n\nrequire example.com/zip v1.0.0\n"})
    [finding] = analyse("osv-scanner").findings
    assert finding.line == 3 and finding.title.endswith("[called]")


def test_an_advisory_that_base_had_is_not_new_after_an_upgrade(repo, analyse, osv):
    repo.commit({"requirements.txt": "deep==1.0\nsafe==1.0\n"})
    repo.write({"requirements.txt": "safe==1.0\ndeep==2.0\n"})
    analysis = analyse("osv-scanner")
    assert (analysis.tools, analysis.findings) == (("osv-scanner",), ())


def test_a_lock_file_without_packages_is_clean(repo, analyse, osv):
    repo.write({"requirements.txt": "# none yet\n"})
    assert analyse("osv-scanner").tools == ("osv-scanner",)


def test_a_networked_tool_runs_only_when_enabled_and_never_offline(repo, analyse, programs, home):
    programs("osv-scanner", f"touch {home}/ran")
    repo.write({"requirements.txt": "deep==1.0\n"})
    assert not analyse("osv-scanner", asked=False).tools
    assert "offline" in analyse("osv-scanner", offline=True).gaps[0].reason
    assert not (home / "ran").exists()


class Registry(BaseHTTPRequestHandler):
    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        found = {"id": 1, "url": "https://example.com/GHSA-test", "title": "A hole"}
        self.reply({"holey": [found | {"severity": "moderate", "vulnerable_versions": "<2.0.0"}]})

    def do_GET(self):
        self.reply({"name": "holey", "versions": {"1.0.0": {"name": "holey", "version": "1.0.0"}}})

    def reply(self, body):
        self.send_response(self.server.status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *args):
        pass


@pytest.fixture
def registry(repo, home):
    need("npm")
    root = {"name": "app", "dependencies": {"holey": "1.0.0"}}
    packages = {"": root, "node_modules/holey": {"version": "1.0.0"}}
    lock = json.dumps({"lockfileVersion": 3, "packages": packages}, indent=2)
    repo.commit({"web/a.js": 'require("holey/sub");\n', "web/package.json": json.dumps(root)})
    with ThreadingHTTPServer(("127.0.0.1", 0), Registry) as server:
        server.status = 200
        address = f"http://127.0.0.1:{server.server_port}"
        (home / ".npmrc").write_text(f"registry={address}\nfetch-retries=0\n")
        # Were the repository's own setting used, npm would refuse it.
        repo.write({"web/package-lock.json": lock, "web/.npmrc": "registry=nowhere:\n"})
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


def test_npm_audit_asks_the_users_registry(analyse, registry):
    [finding] = analyse("npm-audit").findings
    assert (finding.path, finding.line, finding.severity) == ("web/package-lock.json", 10, "medium")
    assert finding.title.endswith("[imported]")


def test_a_registry_outage_is_a_gap(analyse, registry):
    registry.status = 503
    assert [gap.what for gap in analyse("npm-audit").gaps] == ["npm-audit"]
