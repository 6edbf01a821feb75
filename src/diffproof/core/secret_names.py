"""Secrets that are known by the name that they are given."""

import re

from diffproof.core.credentials import (
    NAME_LENGTH,
    SAMPLE_LENGTH,
    Certainty,
    Pattern,
    is_random,
    judge_password,
    judge_token,
    secret_of,
    text_before,
)
from diffproof.core.secret_places import is_env_file

# Files in which a value needs no quotes.
CONFIG = (
    r"(?i)\.(ya?ml|ini|cfg|conf|cnf|properties|(ba|z)?sh|txt|md|rst|log|service)$"
    r"|(^|/)(\.?[\w-]+|dockerfile[^/]*)$"
)
WORDS = ("pass", "pwd", "secret", "token", "key")
NAME = r"(?i:(pass(?:word|wd|phrase)?|pwd|secret|token|key)(?:[_-]?(?:\d|base|prod|live|value))?)"
ASSIGNMENT = NAME + (
    r"""(?:\\?["']\]?)?(?:(?:: ?&?(?:'static )?| )(?i:str(?:ing)?))?"""  # A quote, or a type.
    r"[ \t\xa0]{0,40}(:=|=>|=|:)(?![=:])"
    r"""(?:[\s\xa0]{0,80}[bru]?\\?(["'`])((?:(?!\3)[^\\\s])++)(?=\\?\3|$)"""
    r"""|[ \t\xa0]{0,40}((?:[^\s"'`\\;&,]|[;&,](?![\w ]{1,24}[=:]|\s|$))++))"""
)
KEY_NAME = (
    r"(api|access|secret|private|auth|client|signing|encryption|account|master|app|subscription"
    r"|licen[sc]e|service|admin|jwt|hmac|aes|consumer|storage)[_.-]?$"
)
PUBLIC_NAME = r"hash|digest|public|csrf|xsrf|page|next|continuation|sync|idempoten|encrypted"
# What else leads from a name to its value. A match is judged by the name of its group.
LINKS = {
    # env.KEY || "a", var("KEY").unwrap_or("a"), KEY = []byte("a")
    "fallback": r"""["']?[\])]{0,2}\s{0,40}+(?:(?:\|\||\?\?|\?:?|or)=?\s{0,40}+"""
    r"|\.(?:unwrap_or|orElse)\w{0,5}\((?:\|_?\| )?|\{ ?(?=.{8,99}\})"
    r"|:?= ?(?:\[\]byte|Secret\w{0,6}|(?:Buffer\.|String::)from|Some|new String)\()b?(?=[\"'])",
    # name: KEY, value: a. In Terraform, variable "key" { default = "a" }.
    "pair": r"""\\?["']?(?:,?\s{0,80}+\\?["']?(?:Parameter)?[vV]alue\\?["']? ?[:=] ?"""
    r"""| \{[^{}]{0,200}?default {1,20}+= (?="))""",
    "element": r"""(?:</\w{1,9}>\s{0,80}+<(?:value|string)|")?>(?=[^<\s]{6,200}+</)""",
    "block": r": [>|]-?\r?\n {1,40}+",
    "argument": r"""\\?["'],\s{0,40}+(?:default(?:_value)? ?[=:] ?)?b?(?=\\?["'])""",
    "call": r"""\(\s{0,40}+b?(?=\\?["'])""",
    "space": r"[ \t]{1,40}+",
}
VALUE = r"""(\\?["'])?((?(element)[^<\s]++|[^\s"'`\\]++))"""
LINKED = f"{NAME}(?:{'|'.join(f'(?P<{name}>{link})' for name, link in LINKS.items())}){VALUE}"
# What must stand before the name where the link alone says little.
INTRODUCTIONS = {
    "argument": r"""(?i)(env\w*|config|define|property|fetch|put|set\w*)(\.\w+)?\(\s*\\?["']\Z""",
    "space": r"(?m)(^[ +-]*(ENV|ARG)|\bsetenv|\bsetx|\blogin\s+\S+|configure set)\s+\Z",
}
SETTER = r"(?i)(\w*\.)*(set|with)|\w*\.$"
EXPRESSION = r"^[\w:]+[.(\[<]\D|^[A-Z_\d]+\W*$|[,;:.)]$"  # Or a word in a sentence.
NAME_LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
RULE = "assignment", "Password or key"


def _name(match: re.Match[str]) -> tuple[str, str]:
    """The text before a name, and the part of the name before its telling word."""
    before = text_before(match, 2 * NAME_LENGTH)
    lead = before.rstrip(NAME_LETTERS)
    return lead, before[len(lead) :][-NAME_LENGTH:]


def _by_name(match: re.Match[str], prefix: str) -> Certainty:
    word, value = match[1].lower(), secret_of(match)
    if word == "key" and not re.search(KEY_NAME, prefix.lower()):
        return Certainty.NONE
    inside = prefix[-1:].isalpha() and not prefix.endswith(("require", "store", "key", "SSH"))
    if word == "pass" and inside and not match[1].istitle():  # bypass
        return Certainty.NONE
    chosen = word not in ("token", "key") or "secret" in prefix.lower()
    certainty = judge_password(value) if chosen else judge_token(value)
    # A `secret` is as often the name of one, and a `pass` a compiler's.
    vague = word in ("secret", "pass", "key") and certainty == Certainty.POSSIBLE
    if vague or re.search(PUBLIC_NAME, prefix.lower()):
        return min(certainty, Certainty.UNLIKELY)
    return certainty


def _assignment(match: re.Match[str], path: str) -> Certainty:
    lead, prefix = _name(match)
    certainty = Certainty.NONE if lead.endswith("${") else _by_name(match, prefix)
    if certainty and match[5] and not _is_bare_literal(match, lead, path):
        return Certainty.NONE
    return certainty


def _expansion(match: re.Match[str], path: str) -> Certainty:
    return _by_name(match, match[0][2 : match.start(1) - match.start()])


def _linked(match: re.Match[str], path: str) -> Certainty:
    value = secret_of(match)
    if len(value) < 8:
        return Certainty.NONE
    lead, prefix = _name(match)
    link = next(name for name in LINKS if match[name] is not None)
    start, end = match.span(match.lastindex or 0)
    quote = match.string[start - 1].strip(" \t>=:")
    if quote and not match.string.startswith((quote, "\\"), end):  # The start of a sentence.
        return Certainty.NONE
    option = link == "space" and prefix.startswith("-") and value[0] != "-"
    introduced = (
        re.match(SETTER, prefix)
        if link == "call"
        else option or re.search(INTRODUCTIONS.get(link, ""), lead)
    )
    if not (quote or link == "element") and re.search(EXPRESSION, value[:SAMPLE_LENGTH]):
        return Certainty.NONE
    if introduced:
        words = re.fullmatch(r"[A-Za-z_.:/-]+", value) and not is_random(value)
        return Certainty.NONE if words else _by_name(match, prefix)
    # With nothing else to go by, only a generated value that is plainly text will do.
    text = quote or (re.search(CONFIG, path) and not lead.rpartition("\n")[2].strip())
    return _by_name(match, prefix) if text and is_random(value) else Certainty.NONE


def _is_bare_literal(match: re.Match[str], before_name: str, path: str) -> bool:
    """Whether a value without quotes is text, and not an expression."""
    value = match[5][:SAMPLE_LENGTH]
    if re.match(r"[&*!]?[A-Za-z_$][\w:?!.-]*+[(\[<{]|[&*]\w+$|![01]", value):
        return False
    if is_env_file(path) or re.search(CONFIG, path):
        return True
    if re.fullmatch(r"[A-Za-z_]\w*+(\??\.[A-Za-z_]\w*+)++\W*", value):
        return is_random(value) and len(value) > 40
    tight = match[2] == "=" and match.end(2) == match.start(5)
    in_string = before_name.endswith(("?", "&", ";", "--"))
    shell = match[1].isupper() and not re.fullmatch(r"[A-Z_\d]+\W*|[a-z_]+\W*", value)
    if tight and (in_string or shell):
        return True
    name = re.fullmatch(r"\W*(?:[A-Za-z_.]++\d{0,3}+){1,2}\W*", value)
    return is_random(value) or not (path or name)


PATTERNS = (
    Pattern(*RULE, WORDS, ASSIGNMENT, _assignment, any_case=True),
    Pattern(*RULE, WORDS, LINKED, _linked, any_case=True),
    # A shell's ${KEY:-a}, and Spring's ${key:a}.
    Pattern(
        *RULE,
        ("${",),
        rf"""\$\{{[\w.-]{{0,40}}?{NAME}(?::?[-=]|:(?![?+]))["']?([^\s"'\\}}]++)""",
        _expansion,
    ),
)
