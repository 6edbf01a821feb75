"""Pipelines: the steps of shipping and the user's own commands, from a YAML file."""
