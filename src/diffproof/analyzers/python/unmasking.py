"""Take from ty's view of head what would make it miss a name that is gone."""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from diffproof.analyzers.python.interface import Altered


def unmasked(texts: Mapping[str, str], altered: "Sequence[Altered]") -> dict[str, str]:
    shown = {path: _without_getattr(text) for path, text in texts.items()}
    for each in altered:
        stub = f"{each.path}i"  # Ty believes it, though Python runs the source beside it.
        gone = each.removed and not each.owner and each.name.isidentifier()
        if gone and stub in shown and "import *" not in shown.get(each.path, ""):
            heading = rf"(?m)^((async )?def|class) {each.name}\b"
            shown[stub] = re.sub(heading, r"\g<0>_0", shown[stub])
    return shown


def _without_getattr(text: str) -> str:
    """With a `__getattr__`, ty would take a module to have every name."""
    return f"\n{text}".replace("\ndef __getattr__(", "\ndef __getattr_0(")[1:]
