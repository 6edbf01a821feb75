"""Work that the server hands to a runner: what the two say to each other, and the work itself."""
