"""Model review: recipes over shared stages."""
