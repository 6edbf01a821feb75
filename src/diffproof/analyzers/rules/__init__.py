"""Syntax-aware rules. They are data: see rules.toml."""
