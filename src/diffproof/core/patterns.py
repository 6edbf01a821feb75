"""Expressions that cost nothing to import, for the many that most reviews never try."""

import re
from typing import Any, AnyStr, cast


class _Lazy:
    def __init__(self, source: Any, flags: int) -> None:
        self._given = source, flags

    def __getattr__(self, name: str) -> Any:
        found = getattr(re.compile(*self._given), name)
        setattr(self, name, found)
        return found


def lazy(source: AnyStr, flags: int = 0) -> re.Pattern[AnyStr]:
    """Compiled when one of its methods is first wanted. The functions of `re` do not take it."""
    return cast(re.Pattern[AnyStr], _Lazy(source, flags))
