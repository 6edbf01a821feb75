"""A code reviewer that sees what a change does to the whole repository."""

__version__ = "0.2.2"
