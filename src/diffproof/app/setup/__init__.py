"""Settings and tools: where they come from and what is missing."""
