"""Read the reports of the scanners that look for vulnerable dependencies."""

import re
from collections.abc import Iterator
from typing import Any

from diffproof.analyzers.outside.grading import Advisory, Result

SCORES = ((9, "critical"), (7, "high"), (4, "medium"))
# Outside Go and Rust, an advisory names a function only in its text: `load()`.
QUOTED_CALL = re.compile(r"`(?:[\w.]+\.)?(\w{3,})\(\)`")
TRIVY_ECOSYSTEMS = {"pypi": "PyPI", "npm": "npm", "golang": "Go", "cargo": "crates.io"}


def _osv(report: Any) -> Iterator[Result]:
    for source in report["results"] or ():
        for entry in source["packages"]:
            package = entry["package"]
            records = {record["id"]: record for record in entry.get("vulnerabilities", ())}
            # A group is one vulnerability under the names that several databases gave it.
            for group in entry.get("groups", ()):
                same = [records[name] for name in group["ids"]]
                affected = [
                    item
                    for record in same
                    for item in record.get("affected", ())
                    if item["package"]["name"].lower() == package["name"].lower()
                ]
                events = [e for a in affected for r in a.get("ranges", ()) for e in r["events"]]
                text = " ".join(record.get("details", "") for record in same)
                score = float(group.get("max_severity") or 5)
                yield _result(
                    source["source"]["path"],
                    _best_known([*group["ids"], *(group.get("aliases") or ())]),
                    next((level for least, level in SCORES if score >= least), "low"),
                    next((record["summary"] for record in same if record.get("summary")), ""),
                    ", ".join(dict.fromkeys(e["fixed"] for e in events if "fixed" in e)),
                    Advisory(
                        ecosystem=package["ecosystem"],
                        package=package["name"],
                        version=package["version"],
                        symbols=tuple(_symbols(affected)) or tuple(QUOTED_CALL.findall(text)),
                    ),
                )


def _symbols(affected: list[Any]) -> Iterator[str]:
    for item in affected:
        facts = item.get("ecosystem_specific") or {}
        names = [name for module in facts.get("imports", ()) for name in module.get("symbols", ())]
        names += (facts.get("affects") or {}).get("functions", ())
        yield from (re.split(r"\.|::", name)[-1] for name in names)


def _npm(report: Any) -> Iterator[Result]:
    for name, entry in report["vulnerabilities"].items():
        # A name in `via` only says that the package depends on a vulnerable one.
        for via in (via for via in entry["via"] if isinstance(via, dict)):
            title = f"{via['title']} (affects {via['range']})"
            advisory = Advisory(
                ecosystem="npm", package=name, symbols=tuple(QUOTED_CALL.findall(title))
            )
            rule = via["url"].rpartition("/")[2]
            yield _result("package-lock.json", rule, via["severity"], title, "", advisory)


def _trivy(report: Any) -> Iterator[Result]:
    if report["SchemaVersion"] != 2:
        raise ValueError("another version of the report")
    for target in report.get("Results") or ():
        for found in target.get("Vulnerabilities") or ():
            kind = found.get("PkgIdentifier", {}).get("PURL", "").partition("/")[0]
            yield _result(
                target["Target"],
                found["VulnerabilityID"],
                found["Severity"].lower(),
                found.get("Title", ""),
                found.get("FixedVersion", ""),
                Advisory(
                    ecosystem=TRIVY_ECOSYSTEMS.get(kind.removeprefix("pkg:"), kind),
                    package=found["PkgName"],
                    version=found["InstalledVersion"],
                    symbols=tuple(QUOTED_CALL.findall(found.get("Description", ""))),
                ),
            )


def _best_known(names: list[str]) -> str:
    return min(names, key=lambda name: (not name.startswith("CVE-"), name))


def _result(path: str, rule: str, level: str, title: str, fix: str, advisory: Advisory) -> Result:
    package = f"{advisory.package} {advisory.version}".strip()
    message = f"{package} has {rule}" + (f": {title.rstrip('.')}." if title else ".")
    message += f"\nFixed in {fix}." if fix else ""
    return Result(path=path, rule=rule, level=level, message=message, advisory=advisory)


READERS = {"osv": _osv, "npm": _npm, "trivy": _trivy}
