"""Linters and scanners that the user has installed. Each is one data file in tools/."""
