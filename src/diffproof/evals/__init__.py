"""Measure review quality on changes with known defects."""
