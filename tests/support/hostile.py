"""Text that tries to be more than text."""

from hypothesis import strategies as st

PIECES = [
    *"`*_~|\\[]()<>!#@&$:-+= \t\n\r\x1b\x07\x9b\x85\u202e\u2028\udcff",
    *["``", "```", "\n```\n", "~~~", "word", "1. ", "---", "\r\n", "    ", "&#64;me"],
    *["@octocat", "#12", "GH-7", "https://example.com", "www.example.com", "![a](b)", "[a]: b"],
    *["<!--", "<!-- diffproof id -->", "<img src=x>", "</details>"],
    *["::error::x", "##[error]x", "\x1b[2J", "\x1b]0;title\x07"],
]
hostile = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
