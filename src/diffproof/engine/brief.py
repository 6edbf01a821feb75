"""Everything that a recipe is given."""

from collections.abc import Callable

from msgspec import Struct

from diffproof.core.finding import Excerpt
from diffproof.core.impact import Surveyor
from diffproof.core.review import Analysis
from diffproof.core.settings import Settings
from diffproof.workspace.opening import Workspace


class Brief(Struct, frozen=True, kw_only=True):
    workspace: Workspace
    settings: Settings
    mode: str
    analysis: Analysis  # The tools' findings and leads.
    surveyor: Surveyor
    excluded: Callable[[str], str | None]  # Why no model may see a file, if that is so.
    notes: tuple[str, ...] = ()  # From project memory and feedback rules.
    search: Callable[[str, int], list[Excerpt]] | None = None  # The code index, if there is one.
