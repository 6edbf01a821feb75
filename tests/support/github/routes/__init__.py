"""Each module here registers routes of the stand-in, and is loaded by its file name."""
