"""Handing analysis and CI jobs to the owner's `diffproof-runner` repository."""
