"""From the names in the settings to where each model is, and what may be sent there."""

import re
from collections.abc import Mapping
from ipaddress import ip_address
from typing import get_args
from urllib.parse import urlsplit

from msgspec import Struct

from diffproof.core.chat import Role
from diffproof.core.errors import ModelError, UsageError, unknown_name
from diffproof.core.model_settings import ModelSettings, RoleSettings
from diffproof.core.settings import Settings
from diffproof.llm.addresses import is_allowed
from diffproof.llm.providers import PROVIDERS, Provider, Wire

Keys = Mapping[str, str]

# Among the keys, this marks a tenant's models: the only private hosts that they may be on.
PRIVATE_HOSTS = "private hosts"
ISSUED_BY_OPENAI = re.compile(r"^sk-(proj|svcacct|admin)-|T3BlbkFJ")
OLLAMA_CLOUD = (":cloud", "-cloud")  # Tags that a local Ollama relays to ollama.com.
ROUTES = re.compile(r"/(chat/completions|responses|messages|api/chat)$")


class Endpoint(Struct, frozen=True, kw_only=True):
    name: str  # "provider:model"
    provider: str
    model: str
    wire: Wire
    url: str  # Empty for a program.
    key: str
    key_variable: str  # Where the key is, or should be.
    settings: ModelSettings
    public_only: bool = False

    def __repr__(self) -> str:
        return f"Endpoint({self.name})"

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def relayed(self) -> bool:
        ollama = self.provider == "ollama"
        return ollama and (self.model.endswith(OLLAMA_CLOUD) or self.host == "ollama.com")

    @property
    def self_hosted(self) -> bool:
        return PROVIDERS[self.provider].self_hosted and not self.relayed

    @property
    def on_this_machine(self) -> bool:
        return is_loopback(self.url) and not self.relayed

    @property
    def at_vendor(self) -> bool:
        return self.provider == "azure" or _is_vendors(self.url, PROVIDERS[self.provider])

    @property
    def metered(self) -> bool:
        free = self.on_this_machine or self.model.endswith(":free")  # As OpenRouter marks them.
        return PROVIDERS[self.provider].metered and self.at_vendor and not free

    @property
    def key_remedy(self) -> str:
        return (
            f"Export {self.key_variable}, put it in a file and pass --env-file FILE, or name the "
            f'variable that holds it in `api_key_env` under [models."{self.name}"] in your config.'
        )


def chains(settings: Settings, keys: Keys) -> dict[Role, tuple[Endpoint, ...]]:
    """Each role's models, in the order to try them."""
    described = {_full_name(name): facts for name, facts in settings.models.items()}
    fallbacks = [_endpoint(name, settings, described, keys) for name in settings.fallback_models]
    found: dict[Role, tuple[Endpoint, ...]] = {}
    for role in get_args(Role):
        name = settings.roles.get(role, RoleSettings()).model
        if name := name or (None if role == "local" else settings.model):
            first = _endpoint(name, settings, described, keys)
            rest = [e for e in fallbacks if role != "local" or e.self_hosted or e.on_this_machine]
            found[role] = tuple({e.name: e for e in [first, *rest]}.values())
    return found


def obstacle(endpoint: Endpoint, settings: Settings) -> ModelError | None:
    """Why nothing may be sent to a model, as far as the settings tell."""
    name, provider = endpoint.name, PROVIDERS[endpoint.provider]
    if settings.offline and not endpoint.on_this_machine:
        return ModelError(
            f"{name} is beyond this machine, and `offline` is on.",
            "Use a model on loopback, or unset DIFFPROOF_OFFLINE and `offline`.",
        )
    if endpoint.wire == "agent":
        return None
    if not endpoint.model and not provider.self_hosted:
        return ModelError(f"{name} has no default model.", f"Name one, as in `{name}:NAME`.")
    if not endpoint.url:
        return ModelError(
            f"{name} has no address.", f"Export {provider.url_variable}, or pass --base-url URL."
        )
    if not endpoint.key and (endpoint.settings.api_key_env or endpoint.at_vendor):
        return ModelError(f"{name} needs a key.", endpoint.key_remedy)
    if not re.fullmatch(r"[!-~]*", endpoint.key):
        return ModelError(
            f"{endpoint.key_variable} holds characters that no key has.", "Copy the key again."
        )
    return None


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _full_name(name: str) -> str:
    provider, _, model = (part.strip() for part in name.partition(":"))
    if provider.lower() not in PROVIDERS:
        error = unknown_name("provider", provider, PROVIDERS)
        raise UsageError(error.problem, f"{error.remedy} A model is named PROVIDER:NAME.")
    provider = provider.lower()
    model = model or PROVIDERS[provider].default_model
    return f"{provider}:{model}" if model else provider


def _endpoint(
    given: str, settings: Settings, described: dict[str, ModelSettings], keys: Keys
) -> Endpoint:
    name = _full_name(given)
    provider_name, _, model = name.partition(":")
    provider = PROVIDERS[provider_name]
    own = described.get(name, ModelSettings())
    main = _full_name(settings.model) if settings.model else ""
    # A second model of the same provider stays on that server rather than leave for the vendor's.
    shared = settings.base_url if main.partition(":")[0] == provider_name else None
    chosen = (shared or own.base_url) if name == main else (own.base_url or shared)
    url = _address(name, provider, chosen, keys)
    gateway = provider_name == "openai" and not _is_vendors(url, provider)

    variables = (own.api_key_env,) if own.api_key_env else provider.key_variables or ("",)
    variable = next((v for v in variables if keys.get(v, "").strip()), variables[0])
    key = keys.get(variable, "").strip()
    if gateway and chosen and not own.api_key_env and ISSUED_BY_OPENAI.search(key):
        key = ""  # It was exported for OpenAI, not for whoever runs this server.
    return Endpoint(
        name=name,
        provider=provider_name,
        model=model,
        wire="chat" if gateway else provider.wire,
        url=url,
        key=key,
        key_variable=variable,
        settings=own,
        public_only=PRIVATE_HOSTS in keys and not is_allowed(url, keys[PRIVATE_HOSTS].split(",")),
    )


def _is_vendors(url: str, provider: Provider) -> bool:
    # The last two labels, so that a regional host counts.
    ours, theirs = (
        (urlsplit(address).hostname or "").split(".")[-2:] for address in (url, provider.url or "")
    )
    return ours == theirs and not provider.self_hosted


def _address(name: str, provider: Provider, chosen: str | None, keys: Keys) -> str:
    url = (chosen or keys.get(provider.url_variable or "") or provider.url or "").strip()
    if not url or provider.wire == "agent":
        return ""
    if provider.wire == "ollama":  # OLLAMA_HOST is also what the server listens on.
        if "://" not in url:
            url = f"http://{url}" if re.search(r":\d+/?$", url) else f"http://{url}:11434"
        url = url.replace("//0.0.0.0:", "//127.0.0.1:")
    try:
        parts = urlsplit(url)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        valid = False
    # The URL is not repeated, since it may hold a password.
    if not valid or parts.username or parts.password or re.search(r"[\0- ]", url):
        raise UsageError(
            f"The base URL of {name} is not valid.",
            "Write it as http(s)://HOST[:PORT][/PATH], with no user name or password.",
        )
    path = ROUTES.sub("", parts.path.rstrip("/"))
    if provider.wire in ("anthropic", "ollama"):
        path = path.removesuffix("/v1")
    elif provider.url is None and path in ("", "/openai"):  # As Azure's portal shows it.
        path = "/openai/v1"
    elif not path and (provider.self_hosted or _is_vendors(url, provider)):
        path = urlsplit(provider.url or "").path
    return parts._replace(path=path, fragment="").geturl()
