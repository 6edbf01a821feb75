"""The code index: building it and searching it."""
