"""The settings that describe one model, and the model of one role."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

Effort = Literal["low", "medium", "high"]
Price = Annotated[float, Meta(ge=0)]


class ModelSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    base_url: str | None = None
    api_key_env: str | None = None  # The variable that holds the key, if not the provider's usual.
    window: Annotated[int, Meta(ge=1024)] | None = None
    max_output_tokens: Annotated[int, Meta(ge=16)] | None = None
    input_price: Price | None = None  # Dollars for a million tokens.
    output_price: Price | None = None
    tools: bool | None = None  # Whether it can call tools.


class RoleSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    model: str | None = None
    effort: Effort | None = None
