"""Decide whether a diagnostic is a finding, a lead or nothing."""

import re
import sys
from collections.abc import Collection
from posixpath import dirname

from diffproof.analyzers.python import harm
from diffproof.analyzers.python.calls import Callees
from diffproof.analyzers.python.causes import QUOTED, Causes, subject_of, unawaited
from diffproof.analyzers.python.dynamic import DYNAMIC, has_getattr, may_replace
from diffproof.analyzers.python.intent import Intent, foreseen
from diffproof.analyzers.python.interface import Altered
from diffproof.analyzers.python.modules import SAMPLES, Modules, location_of
from diffproof.analyzers.python.rules import RULES, SYNTAX, Verdict
from diffproof.analyzers.python.scanning import WORD
from diffproof.analyzers.python.tools import Diagnostic
from diffproof.analyzers.python.typos import Typos
from diffproof.analyzers.python.unbound import surely_unbound
from diffproof.core.path_kinds import is_among_tests, is_test
from diffproof.core.patterns import lazy
from diffproof.workspace.opening import Workspace

OWN_CLASS = lazy(r"(\bcls|\btype\(self\)|\bself\.__class__)\(")
# Names that Python 2, a platform or an interactive shell provides.
PROVIDED = {
    *("unicode", "basestring", "long", "xrange", "unichr", "raw_input", "reload", "cmp", "buffer"),
    *("execfile", "file", "reduce", "intern", "StandardError", "get_ipython", "display"),
}


class Judge:
    def __init__(
        self,
        workspace: Workspace,
        head: Modules,
        present: Collection[str],
        causes: Causes,
        found: Collection[Diagnostic],
    ) -> None:
        self._workspace = workspace
        self._head = head
        self._causes = causes
        self._intent = Intent(workspace, head, present)
        self._callees = Callees(head, present)
        self._typos = Typos(head, self._callees, found, causes.altered)
        # A patch alone does not say which other files exist.
        self._partial = any(file.partial for file in workspace.change.files)

    def verdict(self, found: Diagnostic, cause: Altered | None) -> Verdict:
        specimen = self._intent.is_specimen(found.path)
        if found.rule == SYNTAX:
            return "lead" if specimen else "sure"
        # A fixture that is run after all can still be broken by a change to another file.
        unrun = specimen and (is_among_tests(found.path) or "{{" in found.path)
        if unrun and not (cause and cause.path != found.path):
            return None
        kind, written = RULES[found.rule].kind, self._causes.written(found)
        verdict = "sure" if unawaited(found) else self._by_kind(found, cause)
        if (
            verdict
            and (written or not cause or kind == "type")
            and self._intent.silenced(found, written)
        ):
            return None
        if verdict in ("sure", "likely") and foreseen(self._causes.around(found), kind):
            return "lead" if cause else None
        return verdict

    def _by_kind(self, found: Diagnostic, cause: Altered | None) -> Verdict:
        match RULES[found.rule].kind:
            case "name":
                return self._name(found, cause)
            case "unbound":
                sure = surely_unbound(self._causes.around(found), subject_of(found))
                return "sure" if sure else "lead"
            case "module":
                return self._module(found)
            case "member" | "attribute" if found.message.startswith("Module `"):
                return self._member(found, cause)
            case "plain":
                return harm.of_lint(found, self._head.tree, self._causes)
            case "call":
                return self._call(found, cause)
        if cause and cause.inherited and not self._typos.surely_lacks(cause):
            return "lead"
        if not self._is_misuse(found, cause):
            typed = found.rule == "ty/missing-attribute" and self._causes.written(found)
            suspect = typed and not self._partial
            return self._typos.on_self(found, self._causes.around(found)) if suspect else "lead"
        unsure = found.rule == "ty/invalid-await" and not (cause and self._was_async(cause))
        return "likely" if unsure else "sure"

    def _was_async(self, cause: Altered) -> bool:
        """Whether the change took `async` off a function."""
        heading = re.compile(rf"\basync\s+def\s+{re.escape(cause.name)}\b")
        was = self._workspace.base.text(cause.old_path) or ""
        now = self._head.tree.lines(cause.path)[cause.line - 1 : cause.line]
        return bool(heading.search(was)) and not any(map(heading.search, now))

    def _call(self, found: Diagnostic, cause: Altered | None) -> Verdict:
        around = self._causes.around(found)
        if self._callees.are_known(found, around):
            return "likely" if not cause and self._callees.have_rivals(found) else "sure"
        broken = cause and not self._causes.written(found)
        if broken and not self._callees.are_classes(found, around):
            return "sure"
        # It fitted the class's own constructor, though it may only ever make a subclass.
        line = self._head.tree.lines(found.path)[found.line - 1]
        return "likely" if broken and OWN_CLASS.search(line) else "lead"

    def _is_misuse(self, found: Diagnostic, cause: Altered | None) -> bool:
        """Whether a diagnostic that rests on inferred types can be believed."""
        if not cause:
            return harm.is_wrong_scalar(found, self._head.tree)
        # It was sound before, and the change altered only what it uses.
        broken = not self._causes.written(found)
        if RULES[found.rule].kind == "type":
            # Tests pass stand-ins of every type.
            shipped = broken and not is_test(found.path)
            return shipped or harm.is_wrong_scalar(found, self._head.tree)
        ours = broken or cause.owner in WORD.findall(found.message)
        return bool(cause.owner) and ours and "on `None` in" not in found.message

    def _name(self, found: Diagnostic, cause: Altered | None) -> Verdict:
        name = subject_of(found)
        if self._intent.is_builtin(found.path, name):
            return None
        if self._is_open(found.path):
            return "lead"
        if not cause and DYNAMIC.search(self._head.tree.text(found.path) or ""):
            return "lead"
        return "likely" if name in PROVIDED and not cause else "sure"

    def _module(self, found: Diagnostic) -> Verdict:
        module = subject_of(found)
        location = self._head.locate(found.path, module)
        if self._partial or (location is not None and self._head.offers("", location)):
            return None
        if was := self._deleted(found.path, module):
            return None if self._intent.is_built(was) else "sure"
        if location is None:
            return None
        while not self._head.offers("", parent := dirname(location)) and parent:
            location = parent
        # Other distributions can add to a folder with no `__init__.py`.
        closed = self._head.is_package(parent) or module.startswith(".")
        if not closed or self._intent.is_built(location):
            return None
        extended = DYNAMIC.search(self._head.tree.text(f"{parent}/__init__.py") or "")
        return "lead" if extended or location.rpartition("/")[2].startswith("_") else "sure"

    def _deleted(self, importer: str, module: str) -> str | None:
        """Where the module stood that the change took from under an import."""
        tail = "/" + module.lstrip(".").replace(".", "/")
        gone = (
            f.old_path for f in self._workspace.change.files if f.status in ("deleted", "renamed")
        )
        if not any(path and f"/{location_of(path)}".endswith(tail) for path in gone):
            return None
        base = Modules(self._workspace.base)
        location = base.locate(importer, module)
        return location if location in base.files_at else None

    def _member(self, found: Diagnostic, cause: Altered | None) -> Verdict:
        module, name = QUOTED.findall(found.message)[0], subject_of(found)
        if module.partition(".")[0] in sys.stdlib_module_names:
            # Any other name may be there in another version of Python.
            slip = self._typos.in_library(module, name, self._causes.around(found))
            return self._read(name) if slip else "lead"
        location = self._head.locate(found.path, module)
        if location is None or self._partial or self._head.offers(location, name):
            return None
        submodule = self._head.is_package(location) and (not cause or cause.imported)
        if submodule and self._intent.is_built(f"{location}/{name}"):
            return None
        files = self._head.files_at.get(location, [])
        if any(map(self._is_open, files)):
            return "lead"
        text = "\n".join(self._head.tree.text(file) or "" for file in files)
        if cause:
            was = "\n".join(self._workspace.base.text(file) or "" for file in files)
            return "lead" if may_replace(was, text, name) else "sure"
        if has_getattr(text):
            return None
        # The name may be set by `global`, be defined for other versions, or lack only a stub.
        unsure = (
            not files
            or DYNAMIC.search(text)
            or re.search(rf"(global .*|def |class )\b{name}\b", text)
        )
        namesake = "." not in module and SAMPLES.search(location)
        if unsure or namesake or len(files) > 1 or name.startswith("_"):
            return "lead"
        return "sure" if RULES[found.rule].kind == "member" else self._read(name)

    def _read(self, name: str) -> Verdict:
        """A module's attribute exists after all if any file assigns it."""
        assigned = self._head.tree.search(rf"\.{name} *=[^=]|[\"']{name}[\"']", ["*.py"])
        return "lead" if assigned else "sure"

    def _is_open(self, path: str, seen: frozenset[str] = frozenset()) -> bool:
        """Whether a file takes all the names of a module that we cannot see."""
        for each in self._head.imports(path):
            if each.name == "*" and path not in seen:
                files = self._head.files_at.get(self._head.locate(path, each.module) or "", [])
                if self._partial or not files or self._is_open(files[0], seen | {path}):
                    return True
        return False
