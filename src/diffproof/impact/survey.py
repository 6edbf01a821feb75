"""Answers on the code around a change."""

import re
from collections.abc import Callable, Sequence

from diffproof.core.chat import estimate_tokens
from diffproof.core.impact import Altered, Context, Impact
from diffproof.core.review import Analysis
from diffproof.workspace.opening import Workspace


class Survey:
    def __init__(self, workspace: Workspace, excluded: Callable[[str], str | None]) -> None:
        self._workspace = workspace
        self._excluded = excluded

    def analysis(self) -> Analysis:
        return Analysis(tools=("impact",))

    def altered(self) -> tuple[Altered, ...]:
        return ()

    def impact(self, paths: Sequence[str], tokens: int) -> Impact:
        return Impact()

    def references(self, name: str, tokens: int) -> Impact:
        head = self._workspace.head
        context = []
        for path, line, _ in head.search(rf"\b{re.escape(name)}\b"):
            if self._excluded(path):
                continue
            excerpt = head.excerpt(path, line - 1, line + 1)
            tokens -= estimate_tokens("\n".join([path, *excerpt.lines])) + 20
            if tokens < 0:
                break
            context.append(Context(excerpt=excerpt, relation="use", name=name, why=f"uses {name}"))
        return Impact(context=tuple(context))

    def fan_in(self, path: str) -> int:
        return 0
