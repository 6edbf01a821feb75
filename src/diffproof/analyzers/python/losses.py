"""Names that code loses though their definitions stay, or never existed."""

import re
from collections.abc import Collection, Iterator, Sequence
from functools import cache, cached_property

from msgspec.structs import replace

from diffproof.analyzers.python.interface import Altered, outline
from diffproof.analyzers.python.mirror import needed
from diffproof.analyzers.python.modules import Modules
from diffproof.analyzers.python.scanning import base_words, bases_in, words_in
from diffproof.core.change import FileChange
from diffproof.core.patterns import lazy
from diffproof.workspace.bodies import stripped
from diffproof.workspace.tree import Tree

NAMED = lazy(r"""#.*|["'](\w+)["']""")
# A statement that adds to `__all__`, up to its closing bracket.
EXPORTS = lazy(r"__all__\b[^\n\[(]{0,100}(?:\[str\] *= *)?[\[(](?:[^\])#]|#.*)*+")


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
    lost = []
    if "\ndef __getattr__(" in was and "__getattr__" not in now:
        kept = words_in([now])
        lost = [each for each in NAMED.finditer(was) if each[1] and each[1] not in kept]
    # A decorator can add a name to the list.
    elif "__all__" in was and "__all__" in now and now.count("\n@") <= was.count("\n@"):
        kept = {each[1] for each in _exports(now)}
        lost = [each for each in _exports(was) if each[1] not in kept]
    for each in lost:
        line = was.count("\n", 0, each.start())
        yield Altered(each[1], "", file.path, line, file.old_path, removed=True)


def _exports(text: str) -> Iterator[re.Match[str]]:
    for statement in EXPORTS.finditer(text):
        yield from (each for each in NAMED.finditer(text, *statement.span()) if each[1])


def _disinherited(base: Tree, head: Modules, classes: Sequence[Altered]) -> Iterator[Altered]:
    """The members that classes had from a base that they no longer have."""
    before = _Family(Modules(base), {each.old_path for each in classes})
    after = _Family(head, {each.path for each in classes})
    for each in classes:
        old = _heading(base, each.old_path, each.name)
        if old and (had := before.members(bases_in(old[0]))):
            line = old.string.count("\n", 0, old.start()) + 1
            lost = sorted(had - after.members([each.name]))
            gone = Altered("", each.name, each.path, line, each.old_path, True, inherited=True)
            yield from (replace(gone, name=name) for name in lost)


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
    pattern = rf"(?m)^[ \t]*class {name}\b(?:[^:#]|#.*)*+"
    return re.search(pattern, text) if f"class {name}" in text else None
