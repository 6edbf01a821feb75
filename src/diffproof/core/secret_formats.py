"""Secrets that are known by their own form."""

import re

from diffproof.core import credentials
from diffproof.core.credentials import (
    Certainty,
    Pattern,
    judge_login,
    judge_password,
    judge_token,
    secret_of,
)

LOCAL_HOST = (
    r"(?i)([\w-]*|localhost|127\..*|0\.0\.0\.0|(.*\.)?example(\.\w+)?|.*\.(test|invalid|local))$"
)


def _key(match: re.Match[str], path: str) -> Certainty:
    key = secret_of(match)
    words = re.fullmatch(r"(?:api\d\d|[a-z_-])++", key)
    return Certainty.UNLIKELY if words or credentials.is_made_up(key) else Certainty.CERTAIN


def _jwt(match: re.Match[str], path: str) -> Certainty:
    if match[0].count(".") < 2:
        return Certainty.UNLIKELY if "." in match[0] else Certainty.NONE
    signed = len(match[0].rpartition(".")[2]) >= 20 and not credentials.is_made_up(match[0])
    return Certainty.LIKELY if signed else Certainty.UNLIKELY


def _url(match: re.Match[str], path: str) -> Certainty:
    password = secret_of(match)
    if not credentials.is_literal(password) or re.fullmatch(r"(?i)pass(word)?|pwd?", password):
        return Certainty.NONE
    certainty = max(judge_password(password), Certainty.UNLIKELY)
    host = re.split(r"[^\w.-]", match.string[match.end() : match.end() + 100])[0]
    if re.match(LOCAL_HOST, host):
        return Certainty.POSSIBLE if certainty == Certainty.LIKELY else Certainty.UNLIKELY
    return Certainty.LIKELY if certainty == Certainty.POSSIBLE else certainty


def _provider(name: str, what: str, starts: str, rest: str) -> Pattern:
    literals = tuple(starts.split())
    return Pattern(name, what, literals, f"(?:{'|'.join(map(re.escape, literals))}){rest}", _key)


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
        _key,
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
)
