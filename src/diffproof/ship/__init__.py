"""The only package that commits, pushes or merges."""
