"""Names that code loses though their definitions stay, or never existed."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property

from diffproof.analyzers.python.interface import Altered, outline
from diffproof.analyzers.python.mirror import base_words, needed
from diffproof.analyzers.python.modules import Modules, bases_in
from diffproof.core.change import FileChange
from diffproof.core.patterns import lazy
from diffproof.workspace.bodies import stripped
from diffproof.workspace.tree import Tree

NAMED = lazy(r"""["'](\w+)["']""")
EXPORTS = lazy(r"\n__all__\b[^=\n]*=\s*[\[(][^\])]*")


def indirect(
    base: Tree, head: Modules, files: Sequence[FileChange], altered: Sequence[Altered]
) -> list[Altered]:
    """Each counts as removed, and ty finds out whether that matters."""
    found = [each for file in files for each in _unlisted(base, head.tree, file)]
    if classes := [each for each in altered if each.lost_bases and not each.imported]:
        found += _disinherited(base, head, classes)
    known = {(each.path, each.owner, each.name) for each in altered if each.removed}
    return [each for each in found if (each.path, each.owner, each.name) not in known]


def _unlisted(base: Tree, head: Tree, file: FileChange) -> Iterator[Altered]:
    """What a module no longer offers through `__all__` or `__getattr__`."""
    if not file.old_path or file.status == "deleted":
        return
    was, now = f"\n{base.text(file.old_path)}", f"\n{head.text(file.path)}"
    old, new = ("\n__all__" in text and EXPORTS.search(text) for text in (was, now))
    lost = []
    if "\ndef __getattr__(" in was and "__getattr__" not in now:
        lost = list(NAMED.finditer(was))
    elif old and new:
        kept = set(NAMED.findall(new[0]))
        lost = [each for each in NAMED.finditer(was, *old.span()) if each[1] not in kept]
    for each in lost:
        line = was.count("\n", 0, each.start())
        yield Altered(each[1], "", file.path, line, file.old_path, removed=True)


def _disinherited(base: Tree, head: Modules, classes: Sequence[Altered]) -> Iterator[Altered]:
    """The members that classes had from a base that they no longer have."""
    before = _Family(Modules(base), {each.old_path for each in classes})
    after = _Family(head, {each.path for each in classes})
    for each in classes:
        old = _heading(base, each.old_path, each.name)
        if old and (had := before.members(bases_in(old[0]))):
            line = old.string.count("\n", 0, old.start()) + 1
            lost = sorted(had - after.members([each.name]))
            yield from (Altered(n, each.name, each.path, line, each.old_path, True) for n in lost)


class _Family:
    """The classes that some files can inherit from. All those of one name count as one."""

    def __init__(self, modules: Modules, paths: Collection[str]) -> None:
        self._modules, self._paths, tree = modules, paths, modules.tree
        self._outline = cache(lambda p: outline(stripped(tree.text(p) or "", tree.bodies(p))))

    def members(self, names: Collection[str]) -> set[str]:
        """Those of some classes and of their bases. The class stands for its special methods."""
        found, pending, seen = set[str](), list(names), set(names)
        while pending:
            name = pending.pop()
            for path in self._files:
                if heading := _heading(self._modules.tree, path, name):
                    found |= {member for owner, member in self._outline(path) if owner == name}
                    pending += set(bases_in(heading[0])) - seen
                    seen.update(pending)
        return {member for member in found if not member.startswith("__")}

    @cached_property
    def _files(self) -> set[str]:
        texts = (self._modules.tree.text(path) or "" for path in self._paths)
        return needed(self._modules, (), self._paths, base_words("".join(texts)))


def _heading(tree: Tree, path: str, name: str) -> re.Match[str] | None:
    text = tree.text(path) or ""
    return re.search(rf"(?m)^[ \t]*class {name}\b[^:]*", text) if f"class {name}" in text else None
