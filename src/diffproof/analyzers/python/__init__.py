"""What ruff and ty find at head and not at base."""
