"""The patterns that drive both the detection of secrets and their redaction.

An expression is compiled and tried only where one of its literal starts stands in the text. Each
either fails within a bounded distance or consumes what it read, so the time is linear.
"""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from diffproof.core import credentials
from diffproof.core.credentials import Certainty, judge_login, judge_password, judge_token
from diffproof.core.finding import Severity
from diffproof.core.path_kinds import is_example, is_test
from diffproof.core.private_keys import Span, private_keys

Judge = Callable[[re.Match[str], str], Certainty]


class Pattern(NamedTuple):
    name: str
    what: str
    starts: tuple[str, ...]  # Literals that a match begins with; in small letters if `any_case`.
    expression: str  # The secret is the last group that matched, or else the whole match.
    judge: Judge | None = None  # Given the match and the path. None: the format is proof enough.
    any_case: bool = False


class Candidate(NamedTuple):
    name: str
    what: str
    spans: list[Span]
    certainty: Certainty


class Secret(NamedTuple):
    """Where a secret is, and never what it is."""

    name: str  # "aws-access-key"
    what: str  # "AWS access key"
    severity: Severity
    line: int
    end_line: int
    digest: int  # Equal for equal secrets, within one process.


SEVERITY: dict[Certainty, Severity] = {
    Certainty.POSSIBLE: "medium",
    Certainty.LIKELY: "high",
    Certainty.CERTAIN: "critical",
}
SHORTEST = 7  # Of a text that can hold a secret.
NAME_LENGTH = 40
# The end of an escape or of a terminal colour, after which a token may start.
ESCAPE = r"(\\[nrt]|%[\dA-F]{2}|[\[;]\d{1,3}m)$"
LOCAL_HOST = (
    r"(?i)([\w-]*|localhost|127\..*|0\.0\.0\.0|(.*\.)?example(\.\w+)?|.*\.(test|invalid|local))$"
)
THROWAWAY_KEY = r"(?i)(localhost|snakeoil|dummy|(?<![a-z])test)[^/]*$"
# Files in which a value needs no quotes.
CONFIG = (
    r"(?i)\.(ya?ml|ini|cfg|conf|cnf|properties|(ba|z)?sh|txt|md|rst|log|service)$"
    r"|(^|/)(\.?[\w-]+|dockerfile[^/]*)$"
)
ASSIGNMENT = (
    r"(?i:(pass(?:word|wd|phrase)?|pwd|secret|token|key)(?:[_-]?(?:\d|base|prod|live|value))?)"
    r"""(?:\\?["']\]?)?(?:(?:: ?&?(?:'static )?| )(?i:str(?:ing)?))?"""  # A quote, or a type.
    r"[ \t\xa0]{0,40}(:=|=>|=|:)(?![=:])"
    r"""(?:[\s\xa0]{0,80}[bru]?\\?(["'`])((?:(?!\3)[^\\\s])++)(?=\\?\3|$)"""
    r"""|[ \t\xa0]{0,40}((?:[^\s"'`\\;&,]|[;&,](?![\w ]{1,24}[=:]|\s|$))++))"""
)
KEY_NAME = (
    r"(api|access|secret|private|auth|client|signing|encryption|account|master|app|subscription"
    r"|licen[sc]e|service|admin)[_.-]?$"
)
PUBLIC_NAME = r"hash|digest|public|csrf|xsrf|page|next|continuation|sync|idempoten|encrypted"
ENV_LINE = r"(?m)^[ \t#+-]*+(?:export +)?([\w.-]++)[ \t]*+=[ \t]*+(\S.*)"
ENV_NAME = r"(?i)key|secret|token|pass|pwd|credential|auth(?!or)|salt|dsn|private|webhook"


def _secret(match: re.Match[str]) -> str:
    return match[match.lastindex or 0]


def _jwt(match: re.Match[str], path: str) -> Certainty:
    if match[0].count(".") < 2:
        return Certainty.UNLIKELY if "." in match[0] else Certainty.NONE
    signed = len(match[0].rpartition(".")[2]) >= 20 and not credentials.is_made_up(match[0])
    return Certainty.LIKELY if signed else Certainty.UNLIKELY


def _url(match: re.Match[str], path: str) -> Certainty:
    password = _secret(match)
    if not credentials.is_literal(password) or re.fullmatch(r"(?i)pass(word)?|pwd?", password):
        return Certainty.NONE
    certainty = max(judge_password(password), Certainty.UNLIKELY)
    host = re.split(r"[^\w.-]", match.string[match.end() : match.end() + 100])[0]
    if re.match(LOCAL_HOST, host):
        return Certainty.POSSIBLE if certainty == Certainty.LIKELY else Certainty.UNLIKELY
    return Certainty.LIKELY if certainty == Certainty.POSSIBLE else certainty


def _assignment(match: re.Match[str], path: str) -> Certainty:
    before = match.string[max(0, match.start() - NAME_LENGTH) : match.start()]
    prefix = re.split(r"[^\w.-]", before)[-1]
    word, value = match[1].lower(), _secret(match)
    if word == "key" and not re.search(KEY_NAME, prefix.lower()):
        return Certainty.NONE
    if word == "pass" and prefix[-1:].isalpha() and not match[1].istitle():  # bypass
        return Certainty.NONE
    if match[5] and not _is_bare_literal(match, before.removesuffix(prefix), path):
        return Certainty.NONE
    chosen = word not in ("token", "key") or "secret" in prefix.lower()
    certainty = judge_password(value) if chosen else judge_token(value)
    # A `secret` is as often the name of one, and a `pass` a compiler's.
    vague = word in ("secret", "pass", "key") and certainty == Certainty.POSSIBLE
    if vague or re.search(PUBLIC_NAME, prefix.lower()):
        return min(certainty, Certainty.UNLIKELY)
    return certainty


def _is_bare_literal(match: re.Match[str], before_name: str, path: str) -> bool:
    """Whether a value without quotes is text, and not an expression."""
    value = match[5][: credentials.SAMPLE_LENGTH]
    if re.match(r"[&*!]?[A-Za-z_$][\w:?!.-]*+[(\[<{]|[&*]\w+$|![01]", value):
        return False
    if is_env_file(path) or re.search(CONFIG, path):
        return True
    if re.fullmatch(r"[A-Za-z_]\w*+(\??\.[A-Za-z_]\w*+)++\W*", value):
        return credentials.is_random(value) and len(value) > 40
    tight = match[2] == "=" and match.end(2) == match.start(5)
    in_string = before_name.endswith(("?", "&", ";", "--"))
    shell = match[1].isupper() and not re.fullmatch(r"[A-Z_\d]+\W*|[a-z_]+\W*", value)
    if tight and (in_string or shell):
        return True
    name = re.fullmatch(r"\W*(?:[A-Za-z_.]++\d{0,3}+){1,2}\W*", value)
    return credentials.is_random(value) or not (path or name)


def _provider(name: str, what: str, starts: str, rest: str) -> Pattern:
    literals = tuple(starts.split())
    return Pattern(name, what, literals, f"(?:{'|'.join(map(re.escape, literals))}){rest}")


ALNUM = "[A-Za-z0-9]"
PATTERNS = (
    _provider("aws-access-key", "AWS access key", "AKIA ASIA", rf"[A-Z0-9]{{16}}(?!{ALNUM})"),
    # Installation tokens are ghs_APPID_JWT, of any length.
    _provider("github-token", "GitHub token", "ghs_", r"(?=[\w.-]{30})[\w.-]*[\w-]"),
    _provider("github-token", "GitHub token", "ghp_ gho_ ghu_ ghr_ github_pat_", r"\w{30,}"),
    _provider("gitlab-token", "GitLab token", "glpat- glrt- gldt-", r"[\w-]{20}(?:[\w.-]*\w)?"),
    _provider("anthropic-key", "Anthropic key", "sk-ant-", r"[\w-]{20,}"),
    _provider("openrouter-key", "OpenRouter key", "sk-or-v1-", r"\w{32,}"),
    _provider("openai-key", "OpenAI key", "sk-proj- sk-svcacct- sk-admin-", r"[\w-]{20,}"),
    _provider("openai-key", "OpenAI-style key", "sk-", rf"{ALNUM}{{32,}}"),
    _provider("google-key", "Google API key", "AIza", r"[\w-]{35,}"),
    _provider("google-oauth", "Google OAuth secret", "GOCSPX- ya29.", r"(?:c\.)?[\w-]{24,}"),
    _provider("slack-token", "Slack token", "xoxb- xoxp- xoxa- xoxr- xoxs- xapp-", r"\d[\w-]{16,}"),
    _provider("stripe-key", "Stripe key", "sk_live_ rk_live_ whsec_", rf"{ALNUM}{{20,}}"),
    _provider("sendgrid-key", "SendGrid key", "SG.", r"[\w-]{22}\.[\w-]{43,}"),
    _provider("npm-token", "npm token", "npm_", rf"{ALNUM}{{36,}}"),
    _provider("pypi-token", "PyPI token", "pypi-AgE", r"[\w-]{50,}"),
    _provider("huggingface-token", "Hugging Face token", "hf_", rf"{ALNUM}{{34,}}"),
    _provider("groq-key", "Groq key", "gsk_", rf"{ALNUM}{{48,}}"),
    _provider("xai-key", "xAI key", "xai-", rf"{ALNUM}{{70,}}"),
    _provider("digitalocean-token", "DigitalOcean token", "dop_v1_", r"\w{64,}"),
    _provider("shopify-token", "Shopify token", "shpat_ shpss_", r"\w{32,}"),
    _provider("docker-token", "Docker Hub token", "dckr_pat_", r"[\w-]{27,}"),
    _provider("vault-token", "Vault token", "hvs.", r"(?:CAES[\w-]{20,}|[A-Za-z0-9]{24}\b)"),
    _provider("age-key", "age secret key", "AGE-SECRET-KEY-1", r"\w{58,}"),
    Pattern(
        "webhook-url",
        "Slack or Discord webhook",
        ("hooks.slack.com/", "discord.com/api/webhooks/"),
        r"[a-z.]+/(?:services|workflows|triggers|api/webhooks)/([\w/-]{30,})",
    ),
    Pattern(
        "stripe-test-key",
        "Stripe test key",
        ("sk_test_",),
        rf"sk_test_{ALNUM}{{20,}}",
        lambda m, _: Certainty.POSSIBLE if credentials.is_random(m[0]) else Certainty.UNLIKELY,
    ),
    Pattern("jwt", "JSON Web Token", ("eyJ",), r"eyJ[\w-]{8,}+(?:\.[\w-]{2,}+){0,4}", _jwt),
    Pattern(
        "url-credentials",
        "Password in a URL",
        ("://",),
        r"""://[^\s:/"'<>\\\[]{0,100}+:([^\s/"'<>\\`,]{1,400})@(?=[\w\[${])""",
        _url,
    ),
    Pattern(
        "signed-url",
        "Signature in a URL",
        ("sig=", "X-Amz-Signature="),
        r"(?<=[?&;])[\w-]+=([\w%+/=-]{32,})",
        lambda m, _: min(judge_token(m[1]), Certainty.POSSIBLE),
    ),
    Pattern(
        "bearer-token",
        "Bearer token",
        ("bearer ", "authorization: token "),
        r"(?i:bearer|authorization: token) ([\w.~+/-]{16,}=*)",
        lambda m, _: judge_token(m[1]),
        any_case=True,
    ),
    Pattern(
        "base64-credentials",
        "Base64 credentials",
        ("basic ", 'auth"', "_auth"),
        r"""(?i:basic |auth": ?"|_auth ?= ?"?)([A-Za-z0-9+/]{8,}=*)""",
        lambda m, _: judge_login(m[1]),
        any_case=True,
    ),
    Pattern(
        "assignment",
        "Password or key",
        ("password>",),
        r"(?i:password)>([^<\s]{6,200}+)</",
        lambda m, _: judge_password(m[1]),
        any_case=True,
    ),
    Pattern(
        "assignment",
        "Password or key",
        ("pass", "pwd", "secret", "token", "key"),
        ASSIGNMENT,
        _assignment,
        any_case=True,
    ),
)
STARTS = [(start, pattern) for pattern in PATTERNS for start in pattern.starts]


def find_secrets(text: str, path: str = "") -> list[Secret]:
    """The secrets worth reporting in any text, in order. `path` is its file, if it has one."""
    found = [c for c in candidates(text, path) if c.certainty >= Certainty.POSSIBLE]
    secrets = []
    line, position = 1, 0
    # Of two that overlap, the one that is listed first among the patterns says more.
    taken: dict[int, Candidate] = {}
    for candidate in found:
        taken.setdefault(candidate.spans[0][0], candidate)
    covered = 0
    for start, candidate in sorted(taken.items()):
        value = "".join(text[a:b] for a, b in candidate.spans)
        severity = _severity(candidate, value, path)
        if severity and start >= covered:
            covered = candidate.spans[-1][1]
            line += text.count("\n", position, start)
            position = start
            last = line + text.count("\n", start, covered)
            secrets.append(Secret(*candidate[:2], severity, line, last, hash(value)))
    return secrets


def _severity(candidate: Candidate, value: str, path: str) -> Severity | None:
    """Tests and examples are full of made-up credentials, but a provider's key is real anywhere."""
    if candidate.name == "private-key" and re.search(THROWAWAY_KEY, path):
        return "low"
    if not (is_test(path) or is_example(path)):
        return SEVERITY[candidate.certainty]
    if candidate.name == "private-key":
        return "low"
    if candidate.certainty == Certainty.CERTAIN:
        return None if credentials.is_typed_by_hand(value) else "critical"
    return "low" if credentials.is_random(value) and not is_test(path) else None


def candidates(text: str, path: str = "") -> Iterator[Candidate]:
    """All that may be secret. They can overlap, but no span holds a line break."""
    if len(text) < SHORTEST and not path:
        return
    for spans in private_keys(text):
        whole = sum(end - start for start, end in spans) >= 60
        certainty = Certainty.CERTAIN if whole else Certainty.UNLIKELY
        yield Candidate("private-key", "Private key", spans, certainty)
    # The one letter that grows when lowered would shift every position after it.
    lowered = text.replace("İ", "i").lower()
    for start, pattern in STARTS:
        haystack = lowered if pattern.any_case else text
        if start in haystack:
            yield from _matches(pattern, start, text, haystack, path)
    if is_env_file(path):
        yield from _env_values(text)


def _matches(
    pattern: Pattern, start: str, text: str, haystack: str, path: str
) -> Iterator[Candidate]:
    position = 0
    while (at := haystack.find(start, position)) >= 0:
        position = at + 1
        inside_word = not pattern.any_case and start[0].isalpha() and text[at - 1 : at].isalnum()
        if inside_word and not re.search(ESCAPE, text[max(0, at - 5) : at]):
            continue
        if match := re.compile(pattern.expression, re.ASCII).match(text, at):
            # A value that was no secret may end in the name of one.
            position = max(position, match.end() - NAME_LENGTH)
            if certainty := (pattern.judge or _provider_key)(match, path):
                position, span = match.end(), match.span(match.lastindex or 0)
                yield Candidate(pattern.name, pattern.what, [span], certainty)


def _provider_key(match: re.Match[str], path: str) -> Certainty:
    key = _secret(match)
    words = re.fullmatch(r"(?:api\d\d|[a-z_-])++", key)
    return Certainty.UNLIKELY if words or credentials.is_made_up(key) else Certainty.CERTAIN


def is_env_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name.startswith((".env.", ".env-", ".envrc")) or name.endswith(".env")


def _env_values(text: str) -> Iterator[Candidate]:
    """A .env file exists to hold secrets, so its values get no benefit of the doubt."""
    for match in re.finditer(ENV_LINE, text):
        value = match[2].rstrip()
        harmless = re.fullmatch(r"""(?i)["']?(true|false|\d{0,5}|\$\{\w+\})["']?""", value)
        if not harmless and (re.search(ENV_NAME, match[1]) or credentials.is_random(value)):
            span = match.start(2), match.start(2) + len(value)
            yield Candidate("assignment", "Password or key", [span], Certainty.UNLIKELY)
