"""Reviewers, labels and CODEOWNERS."""
