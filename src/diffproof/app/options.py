"""How a caller wants a review run."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from msgspec import Struct

if TYPE_CHECKING:
    from diffproof.llm.ledger import Ledger
    from diffproof.store.access import Store

# The flags that promise no model, whatever the config adds to other modes.
QUICK = {"mode": "quick", "enhance": False, "prove": False}


class Options(Struct, frozen=True, kw_only=True):
    flags: dict[str, Any] = {}  # Settings that beat all others.
    config_file: Path | None = None  # Read in place of the repository's config.
    interface: str = "cli"  # "hook", "action", "server", "mcp", "ship", "eval"
    # Whether the report lists what the change alters. That takes a search of the repository.
    lists_impact: bool = True

    repository: str | None = None  # "owner/name" on GitHub, for a review outside a user's checkout.
    pull_request: int | None = None
    insider: bool = False  # Its author has write access, so its notes need not wait for a merge.

    # A service passes these for each job, in place of its own user's config and variables.
    operator: dict[str, Any] | None = None
    keys: Mapping[str, str] | None = None
    ledger: "Ledger | None" = None
    store: "Store | None" = None  # Written to as the review runs, in place of the user's own.
    review_id: str | None = None  # To record it under. A retry gives the same one.
