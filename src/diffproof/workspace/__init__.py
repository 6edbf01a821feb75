"""Git, processes, syntax trees, the cache and the sandbox."""
