"""The three jobs of the workflow in a `diffproof-runner` repository."""
