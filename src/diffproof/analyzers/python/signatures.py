"""What the callers of a function can see of it. A node includes any decorators."""

import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ast_grep_py import SgNode

EXIT = re.compile(r"yield\b|return\b(?: None\b| ?[\[{\"']| )?")
RETURNED = re.compile(r"return\b([^\n(\[{]*|\s*\([^\n(]*)")


def differ(was: "SgNode", now: "SgNode") -> bool:
    """New annotations alone show ty old faults, and break nothing."""
    before, after = ((_texts(_parameters(each)), _contract(each)) for each in (was, now))
    tokens = zip_longest(_unannotated(was), _unannotated(now))
    return before != after and any(old != new for old, new in tokens)


def is_widened(was: "SgNode", now: "SgNode") -> bool:
    """Whether it only gained optional parameters. With no annotation, its result may be new too."""
    unsure = not _is_annotated(now) and re.search(r"\b(return|yield) ", _body(now))
    if unsure or _contract(was) != _contract(now):
        return False
    old, new = _parameters(was), _parameters(now)
    optional = all("default" in p.kind() or p.text().startswith("*") for p in new[len(old) :])
    return optional and _texts(new[: len(old)]) == _texts(old)


def result_of(body: str, annotated: bool) -> object:
    """With no annotation, the form of its `return` and `yield` lines stands for the result."""
    if annotated:
        return "yield" in body
    widths = {found.count(",") for found in RETURNED.findall(body)}
    return frozenset(EXIT.findall(body)), frozenset(widths)


def _contract(function: "SgNode") -> object:
    return header(function), result_of(_body(function), _is_annotated(function))


def _undecorated(whole: "SgNode") -> "SgNode":
    return whole.field("definition") or whole


def _is_annotated(function: "SgNode") -> bool:
    return _undecorated(function).field("return_type") is not None


def _parameters(function: "SgNode") -> "list[SgNode]":
    listed = _undecorated(function).field("parameters")
    return [p for p in listed.named_children() if p.kind() != "comment"] if listed else []


def header(whole: "SgNode") -> str:
    """With its decorators, but not its parameters or comments."""
    node = whole.field("definition")
    parts = [*whole.children()[:-1], *node.children()] if node else whole.children()
    return "".join(_texts(part for part in parts if part.kind() not in ("block", "parameters")))


def _texts(nodes: "Iterable[SgNode]") -> list[str]:
    return ["".join(node.text().split()) for node in nodes if node.kind() != "comment"]


def _body(whole: "SgNode") -> str:
    body = _undecorated(whole).field("body")
    return body.text() if body else ""


def _unannotated(node: "SgNode") -> Iterator[str]:
    if node.kind() not in ("type", "->", ":", ",", "comment"):
        if not (children := node.children()):
            yield node.text()
        for child in children:
            yield from _unannotated(child)
