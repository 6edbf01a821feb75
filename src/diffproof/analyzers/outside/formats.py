"""Read what tools print. Output of another shape raises ValueError, LookupError or TypeError."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec import json
from msgspec.structs import replace

from diffproof.analyzers.outside.grading import Result
from diffproof.analyzers.outside.tool import Tool
from diffproof.core.errors import ToolError
from diffproof.core.redaction import redact


def read(tool: Tool, output: str, exit_code: int) -> list[Result]:
    if tool.finds_advisories:
        from diffproof.analyzers.outside.advisories import READERS

        return list(READERS[tool.format](json.decode(output)))
    if tool.format == "lines":
        results = list(_rows(tool.row, output))
        if not results and (exit_code or output.strip()):
            raise ValueError("neither silence nor a result")
    else:
        results = list({"sarif": _sarif, "cargo": _cargo, "cpd": _cpd}[tool.format](output))
        if tool.row:
            results = [inner for result in results for inner in _unpacked(tool.row, result)]
    for result in results if tool.fatal else ():
        if re.search(tool.fatal, f"{result.rule} {result.message}"):
            said = " ".join(redact(result.message).split())[:200].rstrip(".")
            raise ToolError(f"It could not load the project: {said}.")
    return results


def _rows(pattern: str, output: str) -> Iterator[Result]:
    for match in re.finditer(pattern, output, re.MULTILINE):
        row = match.groupdict("")
        line = int(row["line"] or 1)
        yield Result(
            path=row["path"],
            line=line,
            end_line=line,
            rule=row.get("rule", "limit"),
            level=row.get("level", ""),
            message=row["message"],
        )


def _unpacked(pattern: str, result: Result) -> list[Result]:
    """The results that one result's message quotes, or else that result."""
    return [replace(row, rule=result.rule) for row in _rows(pattern, result.message)] or [result]


def _sarif(output: str) -> Iterator[Result]:
    for run in json.decode(output)["runs"]:
        if any(call.get("executionSuccessful") is False for call in run.get("invocations", ())):
            raise ValueError("the run did not succeed")
        rules = run.get("tool", {}).get("driver", {}).get("rules") or []
        by_id = {rule.get("id"): rule for rule in rules}
        for result in run.get("results") or ():
            index = result.get("ruleIndex", -1)
            rule = by_id.get(result.get("ruleId")) or (rules[index] if index >= 0 else {})
            open_ = not result.get("suppressions") and result.get("kind", "fail") != "pass"
            if open_ and result.get("locations"):
                yield _sarif_result(run, result, rule)


def _sarif_result(run: Any, result: Any, rule: Any) -> Result:
    place = result["locations"][0].get("physicalLocation", {})
    file = place.get("artifactLocation", {})
    if "uri" not in file and "index" in file:
        file = run["artifacts"][file["index"]]["location"]
    region = place.get("region", {})
    line = int(region.get("startLine", 1))
    level = result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning")
    name = result.get("ruleId") or rule.get("id") or "result"
    return Result(
        path=file.get("uri", ""),
        line=line,
        end_line=int(region.get("endLine", line)),
        rule="-".join(name.split()),
        level=" ".join([level, *rule.get("properties", {}).get("tags", ())]),
        message=result["message"].get("text") or result["message"].get("markdown") or name,
    )


def _cargo(output: str) -> Iterator[Result]:
    events = [json.decode(line) for line in output.split("\n") if line.startswith("{")]
    messages = [event["message"] for event in events if event["reason"] == "compiler-message"]
    [finished] = [event for event in events if event["reason"] == "build-finished"]
    if not finished["success"] and not any(message["level"] == "error" for message in messages):
        raise ValueError("the build failed before the code was checked")
    for message in messages:
        for span in [span for span in message["spans"] if span["is_primary"]][:1]:
            yield Result(
                path=span["file_name"],
                line=span["line_start"],
                end_line=span["line_end"],
                rule=(message["code"] or {}).get("code", "compile").removeprefix("clippy::"),
                level=message["level"],
                message=message["message"] + (f": {span['label']}" if span["label"] else ""),
            )


def _cpd(output: str) -> Iterator[Result]:
    from xml.etree import ElementTree

    try:
        report = ElementTree.fromstring(output)
    except ElementTree.ParseError as error:
        raise ValueError("not XML") from error
    for duplication in report.iterfind("{*}duplication"):
        copies = [file.attrib for file in duplication.iterfind("{*}file")]
        for index, copy in enumerate(copies):
            other = copies[index - 1]
            yield Result(
                path=copy["path"],
                line=int(copy["line"]),
                end_line=int(copy["endline"]),
                rule="duplicate",
                message=f"{duplication.get('lines')} lines repeat {other['path']}:{other['line']}",
            )
