"""The first fault in a JSON, YAML or TOML file, allowing for the dialects in common use."""

import re

from msgspec import Struct

from diffproof.core.limits import has_deep_key

JSONC_NAME = (
    r"(?i)(^|/)([tj]sconfig[^/]*|\.?devcontainer|deno|turbo|biome|tslint|typedoc|api-extractor"
    r"|rush|nx|\.?cspell|\.\w+rc|\.markdownlint|renovate|language-configuration|appsettings[^/]*"
    r"|launchSettings|wrangler|pyrightconfig|[^/]*[.-]tsconfig)\.json$"
    r"|(^|/)\.(vscode|zed|devcontainer)/|\.jsonc$"
)
STRICT_NAME = r"(^|/)(package|composer)\.json$"
STRING = r'"(?:[^"\\\n]|\\.)*+"?'
JSON_COMMENT = rf"({STRING})|//.*|/\*(?s:.*?)(?:\*/|\Z)"
TRAILING_COMMA = rf"({STRING})|,(?=\s*+[\]}}])"
# A template's tag outside any quoted string. ${{ }} is GitHub's, and is plain YAML.
TEMPLATE_TAG = r"""(?m)^[^"'#\n]*?((?<!\$)\{\{|\{%|<%|[ =]@[\w.-]+@)"""
# What a template may put where JSON or TOML has a value.
TEMPLATE_VALUE = r"""(?m)^(?:[^"\n]|"[^"\n]*+")*?(\{\{[ \w.-]|\{%|<%|\$\{?[A-Za-z_])"""
MAX_DEPTH = 200


class Fault(Struct, frozen=True):
    line: int
    reason: str
    sure: bool = True


def json_fault(text: str, path: str, old: str | None) -> Fault | None:
    """`old` is the file at base: one that was plain JSON has readers that expect plain JSON."""
    fault = _strict_json_fault(text)
    if not fault or re.search(TEMPLATE_VALUE, text) or _is_json_lines(text):
        return None
    bare = _blank(JSON_COMMENT, text)
    was_lenient = _strict_json_fault(old) if old else bare != text
    if re.search(JSONC_NAME, path) or (was_lenient and not re.search(STRICT_NAME, path)):
        return _strict_json_fault(_blank(TRAILING_COMMA, bare))
    return fault


def json_lines_fault(text: str) -> Fault | None:
    for number, line in enumerate(text.split("\n"), 1):
        if fault := _strict_json_fault(line):
            return Fault(number, fault.reason)
    return None


def _is_json_lines(text: str) -> bool:
    return not json_lines_fault(text)


def _blank(expression: str, text: str) -> str:
    """Remove what matches outside strings, keeping its line breaks."""
    return re.sub(expression, lambda found: found[1] or "\n" * found[0].count("\n"), text)


def _strict_json_fault(text: str) -> Fault | None:
    import json

    try:
        json.loads(text if text.strip() else "null", parse_int=str)
    except json.JSONDecodeError as error:
        return Fault(error.lineno, error.msg.removesuffix(" at"))
    except RecursionError:
        return None
    return None


def toml_fault(text: str) -> Fault | None:
    import tomllib

    if has_deep_key(text):
        return None
    try:
        tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        if re.search(TEMPLATE_VALUE, text) or _is_newer_toml(text):
            return None
        reason, _, place = str(error).rpartition(" (at ")
        line = re.match(r"line (\d+)", place)
        return Fault(int(line[1]) if line else text.count("\n") + 1, reason)
    except (RecursionError, ValueError):  # Too deep, or a number too long, for Python.
        return None
    return None


def _is_newer_toml(text: str) -> bool:
    """TOML 1.1 lets an inline table span lines, which tomllib does not know."""
    import tomlkit

    try:
        tomlkit.parse(text)
    except (tomlkit.exceptions.TOMLKitError, RecursionError):
        return False
    return True


def yaml_fault(text: str, path: str) -> Fault | None:
    import yaml

    try:
        return _alias_fault(text)
    except yaml.MarkedYAMLError as error:
        templated = re.search(TEMPLATE_TAG, text) or ("templates/" in path and "{{" in text)
        # YAML 1.2 allows more in an anchor's name than this parser does.
        newer = re.search(r"[&*]\w[\w-]*[^\w\s,\]}-]", text) and "alphabetic" in str(error.problem)
        if templated or newer or "depth" in str(error.problem) or not error.problem_mark:
            return None
        return Fault(error.problem_mark.line + 1, f"{error.context or ''} {error.problem}".strip())
    except yaml.YAMLError:  # A character that the parser will not read, so it cannot tell.
        return None


def _alias_fault(text: str) -> Fault | None:
    """Reads events and builds nothing, so tags mean nothing and aliases are never expanded."""
    import yaml

    anchors, depth = set(), 0
    for event in yaml.parse(text, Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        depth += isinstance(event, yaml.CollectionStartEvent)
        depth -= isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:  # The parser slows down with the square of the depth.
            break
        if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
            # Some tools join files before they parse them.
            line = event.start_mark.line + 1 if event.start_mark else 1
            return Fault(line, f"the anchor '{event.anchor}' is not defined above", sure=False)
        anchors.add(getattr(event, "anchor", None))
    return None
