"""Names that a module may get only as it runs."""

import re

from diffproof.core.patterns import lazy

DYNAMIC = lazy(
    r"\b(globals|locals|vars)\(\)(\.update|\.setdefault|\[[^\n]*\] *=[^=])|= *(globals|vars)\(\)"
    r"|\(globals\(\)|, globals\(\)|sys\.modules\[|\bexec\(|__path__|sys\.meta_path|global_enum"
)
GETATTR = lazy(r"(?m)^def __getattr__\(\s*(\w+)(.*(?:\n(?:[ \t)#].*)?$)*)")
# One that is bound in another way, such as under an `if`.
OTHER_GETATTR = lazy(r"(?m)^[ \t]+def __getattr__\((?!\s*(self|cls)\b)|^\w.*\b__getattr__\b(?!\()")


def has_getattr(text: str) -> bool:
    return "__getattr__" in text and bool(GETATTR.search(text) or OTHER_GETATTR.search(text))


def may_replace(was: str, now: str, name: str) -> bool:
    """Whether a module may still have a name whose definition a change took away."""
    if len(DYNAMIC.findall(now)) > len(DYNAMIC.findall(was)) or OTHER_GETATTR.search(now):
        return True
    if not (hook := GETATTR.search(now)):
        return False
    asked, code = hook.groups()
    # Unless it only compares the name with literals and reports it, it may answer to any.
    rest = re.sub(rf"{asked} (==|!=|in (?=[(\[{{])) ?\W|\{{{asked}\b|Error\({asked}\)", "", code)
    return "AttributeError" not in code or bool(re.search(rf"\b({asked}|{name})\b", rest))
