"""Failures that we expect and can explain. Anything else is a bug."""

from collections.abc import Iterable


class DiffproofError(Exception):
    """States the problem, then what cures it."""

    def __init__(self, problem: str, remedy: str = "") -> None:
        super().__init__(f"{problem} {remedy}".strip())
        self.problem = problem
        self.remedy = remedy


class UsageError(DiffproofError):
    """The user's flags, settings or input are wrong."""


class ToolError(DiffproofError):
    """A program that we ran is missing, failed or timed out."""


class ModelError(DiffproofError):
    """No usable answer came from a model."""


class BudgetError(ModelError):
    """A call was not made because it could have exceeded a cap."""


def unknown_name(kind: str, name: str, valid: Iterable[str], where: str = "") -> UsageError:
    """An error that offers the nearest valid name, or all of them when none is near."""
    from difflib import get_close_matches

    names = sorted(valid)
    nearest = get_close_matches(name.lower(), names, n=1)
    remedy = f"Did you mean '{nearest[0]}'?" if nearest else f"Choose from: {', '.join(names)}."
    return UsageError(f"Unknown {kind} '{name}'{f' in {where}' if where else ''}.", remedy)


def not_utf8(name: str) -> UsageError:
    return UsageError(f"{name} is not UTF-8.", "Save it as UTF-8.")


def needs_extra(what: str, extra: str) -> tuple[str, str]:
    """The problem and the remedy when an optional dependency is missing."""
    return f"{what} needs the `{extra}` extra.", f"Install diffproof[{extra}]."
