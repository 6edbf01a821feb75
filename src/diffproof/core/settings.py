"""Every setting, with its default and its meaning. The reference page is generated from here."""

from pathlib import Path
from typing import Annotated, Literal, get_args

from msgspec import Meta, Struct

from diffproof.core.chat import Role
from diffproof.core.finding import Severity
from diffproof.core.model_settings import ModelSettings, RoleSettings
from diffproof.core.tool_settings import ToolSettings

Level = Literal["soft", "normal", "strict"]
LEVELS: tuple[Level, ...] = get_args(Level)
Names = tuple[str, ...]

# A repository's config cannot set these: they say where code goes and what may run.
USER_ONLY = frozenset(
    {"model", "base_url", "fallback_models", "models", "roles", "trusted", "lens_dir", "offline"}
    | {"concurrency", "model_timeout", "cache_mb", "memory_backend", "engram_url", "engram_timeout"}
    | {"embedding_model"}
)
# A repository's config can lower these and never raise them.
CAPS = frozenset({"budget_usd", "token_cap", "daily_budget_usd"})


class TestSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    command: str | None = None  # With `{target}` for the test file.
    setup: str | None = None  # Installs the project's dependencies.
    timeout: Annotated[float, Meta(gt=0)] = 120


class Settings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    mode: Annotated[
        str | None, Meta(description="How to review. Unset: `verified` with a model, else `quick`.")
    ] = None
    level: Annotated[
        Level,
        Meta(description="`soft` reports high and critical findings only; `strict` adds style."),
    ] = "normal"
    ignore: Annotated[
        Names, Meta(description="Gitignore-style globs for files that get only the secret checks.")
    ] = ()
    enabled_tools: Annotated[
        Names, Meta(description="Tools that must run; if one cannot, the review is incomplete.")
    ] = ()
    disabled_tools: Annotated[Names, Meta(description="Tools that must not run.")] = ()
    tools: Annotated[
        dict[str, ToolSettings], Meta(description="Your own tools that print SARIF, by name.")
    ] = {}
    custom_rules: Annotated[
        Names, Meta(description="Semgrep rule files or folders in the repository.")
    ] = ()

    fail_on: Annotated[
        tuple[Severity, ...], Meta(description="The severities that fail a review.")
    ] = ("critical", "high")
    min_score: Annotated[float, Meta(ge=0, le=10, description="A lower score fails a review.")] = 6
    judge_threshold: Annotated[
        float, Meta(ge=0, le=1, description="A lower mark from the judge asks for a person.")
    ] = 0.6

    model: Annotated[str | None, Meta(description="`PROVIDER:NAME`, or a provider alone.")] = None
    base_url: Annotated[str | None, Meta(description="The server of `model`.")] = None
    fallback_models: Annotated[
        Names, Meta(description="Models to try, in order, when one fails.")
    ] = ()
    models: Annotated[
        dict[str, ModelSettings],
        Meta(description="Facts about a model, under its `PROVIDER:NAME`."),
    ] = {}
    roles: Annotated[
        dict[Role, RoleSettings], Meta(description="The `model` and `effort` of each role.")
    ] = {}
    model_timeout: Annotated[float, Meta(gt=0, description="Seconds that one call may take.")] = 300
    concurrency: Annotated[int, Meta(ge=1, description="Model calls at once.")] = 4
    offline: Annotated[bool, Meta(description="Forbid every call beyond loopback.")] = False

    budget_usd: Annotated[float, Meta(ge=0, description="The most that a review may cost.")] = 0.5
    token_cap: Annotated[
        int, Meta(ge=0, description="The most tokens that a review may send and receive.")
    ] = 1_000_000
    daily_budget_usd: Annotated[
        Annotated[float, Meta(ge=0)] | None,
        Meta(description="The most that all reviews may cost in a day (UTC)."),
    ] = None
    context_tokens: Annotated[
        int, Meta(ge=0, description="Tokens of affected code that go with each part of the diff.")
    ] = 4000
    cache: Annotated[bool, Meta(description="Reuse answers for content already reviewed.")] = True
    cache_mb: Annotated[int, Meta(ge=1, description="The size of a repository's cache.")] = 200

    memory: Annotated[bool, Meta(description="Recall and keep notes on the project.")] = True
    memory_backend: Annotated[
        Literal["sqlite", "engram"], Meta(description="Where notes are kept.")
    ] = "sqlite"
    engram_url: Annotated[str, Meta(description="The Engram server.")] = "http://127.0.0.1:7437"
    engram_timeout: Annotated[float, Meta(gt=0, description="Seconds to wait for Engram.")] = 2

    embedding_model: Annotated[
        str | None,
        Meta(description="For code search: `local` (with the extra), `none` or `PROVIDER:NAME`."),
    ] = None

    conventional_commits: Annotated[
        bool, Meta(description="Commit messages must follow Conventional Commits.")
    ] = False

    lenses: Annotated[Names, Meta(description="The lenses of `fan-out`.")] = ()
    lens_dir: Annotated[str | None, Meta(description="A folder of Markdown lenses.")] = None
    enhance: Annotated[
        bool, Meta(description="Have a model group, explain and prioritise the tools' findings.")
    ] = False
    prove: Annotated[
        bool, Meta(description="Write and run a test for each high or critical finding.")
    ] = False
    tests: Annotated[
        TestSettings, Meta(description="`command`, `setup` and `timeout` for running tests.")
    ] = TestSettings()
    trusted: Annotated[
        Names, Meta(description="Checkouts whose code may run where there is no sandbox.")
    ] = ()


def trusts(settings: Settings, checkout: Path | None) -> bool:
    """A relative entry would match whichever checkout the user stands in, so it matches none."""
    listed = (Path(path).expanduser() for path in settings.trusted)
    return checkout in {path.resolve() for path in listed if path.is_absolute()}


def describe(key: str) -> str:
    return str(Settings.__annotations__[key].__metadata__[0].description)
