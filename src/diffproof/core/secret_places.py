"""Secrets that are known by where they stand: in a login, on a command line, in a file of them."""

import re
from collections.abc import Iterator

from diffproof.core.credentials import (
    Certainty,
    Pattern,
    is_random,
    judge_password,
    judge_token,
    secret_of,
    text_before,
)
from diffproof.core.private_keys import Span

QUOTED = r"""\\?["']([^\s"'\\]++)\\?["']"""
ARGUMENT = r"""(?:[^,()\n]{1,120}+,\s{0,40}+)"""
LOGIN = (
    r"(?i:(?:auth(?:entication)?|login|credentials?|userpassword|getconnection)(?: ?[=:] ?)?)"
    rf"\(\s{{0,40}}+{ARGUMENT}{{1,2}}(?:Some\()?{QUOTED}(?=\s{{0,40}}+[).])"
)
SIGNING = (
    r"(?:jwt\.(?:sign|verify|encode|decode)|createHmac)"
    rf"\((?:\{{[^{{}}]{{0,200}}+\}}, ?|{ARGUMENT}){QUOTED}"
)
SQL = rf"(?i:identified (?:with \w{{1,40}} )?by|(?:with|encrypted|login) password ?=?) ?N?{QUOTED}"
OPTION = (
    r""" (?:(-[uU]|--(?:proxy-)?user)[ =]?\\?["']?[\w.@${}-]{0,60}+:|(-[pPaw] ?)\\?["']?)"""
    r"""([^\s"'`\\;|]{6,}+)"""
)
# The programs for which an option is a password.
PROGRAMS = {
    **dict.fromkeys(["-u", "-U", "--user", "--proxy-user"], r"curl"),
    "-p": r"mysql\w*|mariadb[\w-]*|sshpass|7za?",
    "-p ": r"sshpass|mongo\w*|(docker|podman|az|oc|cf|registry) login",
    "-P ": r"sqlcmd|bcp|zip|unzip|mosquitto_\w+",
    "-a ": r"redis-cli",
    "-w ": r"ldap\w+",
}
COMMAND_LENGTH = 300
ENV_LINE = r"(?m)^[ \t#+-]*+(?:export +)?([\w.-]++)[ \t]*+=[ \t]*+(\S.*)"
ENV_NAME = r"(?i)key|secret|token|pass|pwd|credential|auth(?!or)|salt|dsn|private|webhook"
PGPASS_LINE = r"(?m)^(?!#)(?:[^:\n]++:){4}(\S[^\r\n]*+)"
NETRC_FIELD = r"""\b(?:password|account)[ \t]++"?([^\s"]++)"""
# A file that holds one value and nothing else.
LONE_NAME = r"(pass(word|wd)?|secret|token|(api|master|secret)[._-]?key)(\.txt)?$"


def _password(match: re.Match[str], path: str) -> Certainty:
    return judge_password(secret_of(match))


def _login(match: re.Match[str], path: str) -> Certainty:
    """A call with such a name may as well take a host, a role or a method."""
    value = secret_of(match)
    name = re.fullmatch(
        r"[a-z\d]+([_.:/-][a-z\d]+)+|[A-Za-z_.:/-]+|[A-Z\d_-]+|.*@.*\.\w+", value[:100]
    )
    return Certainty.NONE if name and not is_random(value) else judge_password(value)


def _option(match: re.Match[str], path: str) -> Certainty:
    option = match[1] or match[2]
    command = text_before(match, COMMAND_LENGTH).replace("\r", "").replace("\\\n", " ")
    program = PROGRAMS.get(option)
    # In `docker run mysql -p 80:80` and `sshpass -f a ssh -p 2222` it is a port.
    port = re.fullmatch(r"[\d:.]+(/\w+)?", secret_of(match))
    if port or not (program and re.search(rf"\b({program})( [^\n|;&]*)?\Z", command)):
        return Certainty.NONE
    return judge_password(secret_of(match))


PATTERNS = (
    Pattern(
        "login",
        "Password in a call",
        (
            "auth(",
            "auth=(",
            "auth = (",
            "auth: (",
            "authentication(",
            "login(",
            "credential(",
            "credentials(",
            "userpassword(",
            "getconnection(",
        ),
        LOGIN,
        _login,
        any_case=True,
    ),
    Pattern("signing-key", "Signing key in a call", ("jwt.", "createHmac("), SIGNING, _login),
    Pattern(
        "sql-password",
        "Password in SQL",
        (
            "identified by",
            "identified with",
            "with password",
            "encrypted password",
            "login password",
        ),
        SQL,
        _password,
        any_case=True,
    ),
    Pattern(
        "command-line",
        "Password on a command line",
        (" -u", " -U", " --user", " --proxy-user", " -p", " -P ", " -a ", " -w "),
        OPTION,
        _option,
    ),
)


def is_env_file(path: str) -> bool:
    name = path.rpartition("/")[2].lower()
    return name.startswith((".env.", ".env-", ".envrc")) or name.endswith(".env")


def in_file_of_secrets(text: str, path: str) -> Iterator[tuple[Span, Certainty]]:
    """Some files exist to hold secrets, so their values get no benefit of the doubt."""
    name = path.rpartition("/")[2].lower()
    if is_env_file(path):
        yield from _env_values(text)
    elif name.endswith(("netrc", "pgpass", "pgpass.conf")):
        for match in re.finditer(NETRC_FIELD if name.endswith("netrc") else PGPASS_LINE, text):
            yield match.span(1), max(judge_password(match[1]), Certainty.UNLIKELY)
    elif name and re.search(LONE_NAME, name) and (lone := re.fullmatch(r"\s*+(\S++)\s*+", text)):
        yield lone.span(1), max(judge_token(lone[1]), Certainty.UNLIKELY)


def _env_values(text: str) -> Iterator[tuple[Span, Certainty]]:
    for match in re.finditer(ENV_LINE, text):
        value = match[2].rstrip()
        harmless = re.fullmatch(r"""(?i)["']?(true|false|\d{0,5}|\$\{\w+\})["']?""", value)
        if not harmless and (re.search(ENV_NAME, match[1]) or is_random(value)):
            yield (match.start(2), match.start(2) + len(value)), Certainty.UNLIKELY
