"""How much harm a mistake in a file could do, computed from its path and its changed code."""

import re

from diffproof.core.change import FileChange
from diffproof.engine.brief import Brief

MAX_RISK = 10
# Matched against whole words, after names are split at underscores and capitals.
SIGNALS = {
    "auth": (
        3,
        r"o?auth[nz]?|authenticat\w+|authori[sz]\w+|log ?in|passw(or)?ds?|permissions?|credentials?"
        r"|jwt|csrf|rbac|acl|saml|sso|is admin|api key|(access|refresh|session) token",
    ),
    "payments": (
        3,
        r"payments?|billing|invoices?|refunds?|stripe|paypal|payouts?|charges?|credit card",
    ),
    "crypto": (
        3,
        r"crypto\w*|(en|de)crypt\w*|ciphers?|hmac|hashlib|[bs]crypt|argon|aes|rsa|nonce|tls|ssl"
        r"|private key",
    ),
    "concurrency": (
        2,
        r"thread(s|ing)?|mutex|r?lock|semaphore|atomic|synchronized|multiprocessing|concurrent"
        r"|go func|wait group|asyncio|promise all|spawn",
    ),
    "database": (
        2,
        r"sql\w*|db|database|migrations?|transaction|rollback|cursor execute|insert into"
        r"|delete from|(alter|create|drop) table|select( \w+){0,9} from|redis|mongo\w*|prisma",
    ),
    "outside calls": (
        2,
        r"requests (get|post|put|patch|delete)|httpx|aiohttp|urlopen|fetch|axios|reqwest|grpc"
        r"|http (client|get|post|new request)|socket|subprocess|exec command"
        r"|smtp\w*|boto|webhooks?",
    ),
}
FAN_IN = ((10, 2), (3, 1))  # So many files that use it, so many points.


def assess(brief: Brief, file: FileChange) -> tuple[int, tuple[str, ...]]:
    """A score from 0 to 10, with its reasons."""
    head = brief.workspace.head.shown(file.path)
    base = brief.workspace.base.shown(file.old_path or file.path)
    lines = [file.path]
    for hunk in file.hunks:
        lines += head[max(hunk.new_start - 4, 0) : hunk.new_end + 2]
        lines += base[hunk.old_start - 1 : hunk.old_end - 1]
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", "\n".join(lines))).lower()
    points = {
        name: weight
        for name, (weight, pattern) in SIGNALS.items()
        if re.search(rf" (?:{pattern})\b", f" {words}")  # A literal start is found far sooner.
    }
    users = brief.surveyor.fan_in(file.path)
    if weight := next((weight for least, weight in FAN_IN if users >= least), 0):
        points[f"used by {users} files"] = weight
    reasons = tuple(f"{name} (+{weight})" for name, weight in points.items())
    return min(sum(points.values()), MAX_RISK), reasons
