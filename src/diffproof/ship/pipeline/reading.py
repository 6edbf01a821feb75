"""Read a pipeline, and find every mistake in it before anything runs."""

import re
from collections.abc import Collection
from pathlib import Path

import yaml
from msgspec import Struct
from yaml import (
    CollectionEndEvent,
    CollectionStartEvent,
    MappingNode,
    Node,
    ScalarNode,
    SequenceNode,
)

from diffproof.app.setup.configuration import read_file
from diffproof.core.errors import UsageError, not_utf8, unknown_name
from diffproof.ship.pipeline import conditions

MAX_BYTES = 200_000
MAX_STEPS = 200
MAX_DEPTH = 20
MAX_ITEMS = 100  # Of one mapping or list, which an alias can repeat in every step.
MAX_MISTAKES = 50
KEYS = ("name", "run", "uses", "with", "if", "timeout", "heal", "continue_on_error")
# Each built-in step, with what it takes under `with`.
BUILT_IN: dict[str, tuple[str, ...]] = {
    "review": ("all",),
    "branch": ("message", "all"),
    "commit": ("message", "all"),
    "push": (),
    "pull-request": (),
    "checks": ("require",),
    "merge": ("require",),
    "ship": ("message", "all", "require"),
    "reviewers": (),
    "labels": (),
    "deploy": ("workflow", "release", "ref", "inputs"),
}
HEALABLE = ("", "checks", "merge", "ship")
UNITS = {"": 1, "s": 1, "m": 60, "h": 3600}
TRUTHS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class Step(Struct, frozen=True, kw_only=True):
    name: str
    run: str
    uses: str
    texts: dict[str, str]  # From `with`.
    everything: bool
    require: tuple[str, ...]
    inputs: dict[str, str]
    when: str
    condition: conditions.Condition
    timeout: float | None
    heal: bool
    optional: bool


def read_pipeline(file: Path) -> list[Step]:
    if file.stat().st_size > MAX_BYTES:
        raise UsageError(f"{file} is over {MAX_BYTES // 1000} kB.", "Move long scripts into files.")
    if "\0" in (text := read_file(file)):
        raise not_utf8(str(file))
    try:
        _check_depth(file, text)
        # Nodes keep their lines, and every value stays the text that was typed.
        root = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # A bad \U too.
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", "")
        where = f"{file}:{mark.line + 1}" if mark else file
        remedy = "Indent with spaces, and quote a value that holds `: ` or starts with a symbol."
        raise UsageError(f"{where}: Not valid YAML: {problem or 'bad text'}.", remedy) from None
    reader = Reader()
    steps = reader.pipeline(root)
    if reader.mistakes:
        listed = [f"{file}:{line}: {said}" for line, said in sorted(set(reader.mistakes))]
        raise UsageError("\n".join(listed[:MAX_MISTAKES]), "No step was run.")
    return steps


def _check_depth(file: Path, text: str) -> None:
    """The parser's time for each token grows with the depth."""
    depth = 0
    for event in yaml.parse(text, yaml.SafeLoader):
        depth += isinstance(event, CollectionStartEvent) - isinstance(event, CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise UsageError(
                f"{file} is nested too deeply.", "Write `steps:`, and a list under it."
            )


class Reader:
    """Notes each mistake and carries on, so that all are told at once."""

    def __init__(self) -> None:
        self.mistakes: list[tuple[int, str]] = []

    def pipeline(self, root: Node | None) -> list[Step]:
        listed = self.mapping(root, ("name", "steps")).get("steps")
        if not (isinstance(listed, SequenceNode) and 0 < len(listed.value) <= MAX_STEPS):
            self.wrong(listed or root, f"Write `steps:`, and a list of 1 to {MAX_STEPS} under it.")
            return []
        steps: list[Step] = []
        for node in listed.value:
            if len(self.mistakes) >= MAX_MISTAKES:
                break
            steps.append(self.step(node, [step.name for step in steps]))
        return steps

    def step(self, node: Node, earlier: list[str]) -> Step:
        given = {"uses": node} if isinstance(node, ScalarNode) else self.mapping(node, KEYS)
        run, uses = self.text(given.get("run")), self.text(given.get("uses")).lower()
        if bool(run) == bool(uses):
            self.wrong(node, "Give a step either `run: COMMAND` or `uses: BUILT-IN`.")
        elif uses and uses not in BUILT_IN:
            self.wrong(given["uses"], str(unknown_name("built-in step", uses, BUILT_IN)))
        name = self.text(given.get("name"))
        if name and name in earlier:
            self.wrong(given["name"], f"Two steps are named '{name}'. Rename one.")
        name = name or uses or run.partition("\n")[0]
        settings = self.mapping(given.get("with"), BUILT_IN.get(uses, None if uses else ()))
        if "release" in settings and settings.keys() & {"workflow", "inputs"}:
            self.wrong(settings["release"], "A release takes no workflow or inputs. Remove one.")
        heal = self.truth(given.get("heal"), default=bool(uses))
        if heal and "heal" in given and uses not in HEALABLE:
            self.wrong(given["heal"], f"`{uses}` cannot be healed. Remove `heal`.")
        inputs = self.mapping(settings.pop("inputs", None), None)
        return Step(
            name=f"{name} (step {len(earlier) + 1})" if name in earlier else name,
            run=run,
            uses=uses,
            everything=self.truth(settings.pop("all", None)),
            require=self.names(settings.pop("require", None)),
            inputs={key: self.text(value) for key, value in inputs.items()},
            texts={key: self.text(value) for key, value in settings.items()},
            when=self.text(given.get("if")),
            condition=self.condition(given.get("if"), earlier),
            timeout=self.seconds(given.get("timeout")),
            heal=heal,
            optional=self.truth(given.get("continue_on_error")),
        )

    def mapping(self, node: Node | None, valid: Collection[str] | None) -> dict[str, Node]:
        if not isinstance(node, MappingNode):
            if node:
                self.wrong(node, "Write `key: value` lines here.")
            return {}
        found: dict[str, Node] = {}
        if len(node.value) > MAX_ITEMS:
            self.wrong(node, f"Give at most {MAX_ITEMS} keys here.")
            return {}
        for key, value in node.value:
            name = self.text(key) if valid is None else self.text(key).lower().replace("-", "_")
            if name in found:
                self.wrong(key, f"`{name}` is given twice. Keep one.")
            elif valid is None or name in valid:
                found[name] = value
            else:
                none = f"This step takes no `{name}`. Remove it."
                self.wrong(key, str(unknown_name("key", name, valid)) if valid else none)
        return found

    def text(self, node: Node | None) -> str:
        if not isinstance(node, ScalarNode):
            if node:
                self.wrong(node, "Write one value here, in quotes if it has brackets.")
            return ""
        if self._negated(node):
            self.wrong(node, "YAML drops a leading `!`. Put the value in quotes.")
        if re.search(r"[\0\ud800-\udfff]", node.value):
            self.wrong(node, "An escape here stands for no text. Use single quotes.")
            return "?"
        return str(node.value).strip()

    def names(self, node: Node | None) -> tuple[str, ...]:
        items = node.value if isinstance(node, SequenceNode) else [node]
        if len(items) > MAX_ITEMS:
            self.wrong(node, f"Give at most {MAX_ITEMS} names here.")
        return tuple(filter(None, map(self.text, items[:MAX_ITEMS])))

    def truth(self, node: Node | None, default: bool = False) -> bool:
        if node and self.text(node).lower() not in TRUTHS:
            self.wrong(node, "Write true or false.")
        return TRUTHS.get(self.text(node).lower(), default)

    def seconds(self, node: Node | None) -> float | None:
        found = re.fullmatch(r"([0-9]{1,6}(?:\.[0-9]+)?) ?([smh]?)", self.text(node).lower())
        if found and 0 < (seconds := float(found[1]) * UNITS[found[2]]) <= 24 * 3600:
            return seconds
        if node:
            self.wrong(node, "Write a time-out as 90s, 10m or 1h, up to 24h.")
        return None

    def condition(self, node: Node | None, earlier: list[str]) -> conditions.Condition:
        try:
            return conditions.parse(self.text(node), earlier) if node else []
        except ValueError as error:
            self.wrong(node, f"Bad `if`: {error}. {conditions.FORMS}")
            return []

    def wrong(self, node: Node | None, said: str) -> None:
        self.mistakes.append((node.start_mark.line + 1 if node else 1, said))

    @staticmethod
    def _negated(node: ScalarNode) -> bool:
        """`run: ! grep x` would run without its `!`, and so pass where it should fail."""
        mark = node.start_mark
        return bool(mark.buffer) and str(mark.buffer)[mark.pointer or 0] == "!"
