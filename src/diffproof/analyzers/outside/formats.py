"""Read what tools print."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from msgspec import convert, json, to_builtins
from msgspec.structs import replace

from diffproof.analyzers.outside.grading import Result
from diffproof.analyzers.outside.tool import Tool
from diffproof.core.errors import ToolError
from diffproof.core.redaction import redact

NO_FAULT = ("pass", "notApplicable")


class Unfinished(ValueError):
    """The tool says that it did not do its work."""


def read(tool: Tool, output: str, exit_code: int) -> list[Result]:
    """Raises ValueError unless the output is a whole report."""
    if tool.exit_codes and exit_code not in tool.exit_codes:
        raise Unfinished
    try:
        # A report can have any type in any place.
        results = convert(to_builtins(list(_results(tool, output))), list[Result])
    except (LookupError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError("a report of another shape") from error
    if exit_code and not results:
        raise Unfinished
    for result in results if tool.fatal else ():
        if re.search(tool.fatal, f"{result.rule} {result.message}"):
            said = " ".join(redact(result.message).split())[:200].rstrip(".")
            raise ToolError(f"It could not load the project: {said}.")
    return results


def _results(tool: Tool, output: str) -> Iterable[Result]:
    if tool.finds_advisories:
        from diffproof.analyzers.outside.advisories import READERS

        return READERS[tool.format](json.decode(output))
    if tool.format == "lines":
        if not (rows := list(_rows(tool.row, output))) and output.strip():
            raise ValueError("neither silence nor a result")
        return rows
    results = {"sarif": _sarif, "cargo": _cargo, "cpd": _cpd}[tool.format](output)
    return (inner for result in results for inner in _unpacked(tool.row, result))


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
    quoted = _rows(pattern, result.message) if pattern else ()
    return [replace(row, rule=result.rule) for row in quoted] or [result]


def _sarif(output: str) -> Iterator[Result]:
    if not (runs := json.decode(output)["runs"]):
        raise ValueError("no run")
    for run in runs:
        if any(call.get("executionSuccessful") is False for call in run.get("invocations", ())):
            raise Unfinished
        rules = run.get("tool", {}).get("driver", {}).get("rules") or []
        by_id = {rule.get("id"): rule for rule in rules}
        # In SARIF, no list of results means that the analysis never began.
        for result in convert(run["results"], list[dict[str, Any]]):
            index = result.get("ruleIndex", -1)
            rule = by_id.get(result.get("ruleId")) or (rules[index] if index >= 0 else {})
            if not result.get("suppressions") and result.get("kind") not in NO_FAULT:
                yield _sarif_result(run, result, rule)


def _sarif_result(run: Any, result: Any, rule: Any) -> Result:
    place = (result.get("locations") or [{}])[0].get("physicalLocation", {})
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
        raise Unfinished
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
    if not report.tag.endswith("pmd-cpd"):
        raise ValueError("another kind of XML")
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
