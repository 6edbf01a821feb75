"""Use cases. The only place where packages are wired together."""
