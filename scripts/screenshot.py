"""Run a command on a pseudo-terminal and draw what it leaves on the screen as an SVG.

    python scripts/screenshot.py docs/review.svg -- diffproof review --staged

The picture refers to nothing outside itself. It knows colours and a line that erases itself,
which is all that diffproof uses.
"""

import argparse
import os
import pty
import re
import shlex
import subprocess
import termios
from contextlib import suppress
from html import escape
from itertools import groupby
from pathlib import Path

# Background, text, then the terminal's red, green, yellow, blue, magenta and cyan.
DARK = ("#16181d", "#d7dae0", "#f47067", "#6bc46d", "#e3b341", "#6cb6ff", "#dcbdfb", "#56d4dd")
LIGHT = ("#ffffff", "#24292f", "#cf222e", "#116329", "#9a6700", "#0969da", "#8250df", "#1b7c83")
BOLD, DIM, UNDERLINE, REVERSE = 1, 2, 4, 7
WIDTH, HEIGHT, MARGIN = 8.4, 19, 20  # Of a character, and around the screen.
FONT = "ui-monospace, Menlo, Consolas, 'DejaVu Sans Mono', monospace"

Style = frozenset[int]
Row = list[tuple[str, Style]]


def capture(command: list[str], columns: int) -> str:
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (50, columns))
    env = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    env |= {"TERM": "xterm-256color", "COLUMNS": str(columns)}
    chunks = []
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env):
        os.close(theirs)
        with suppress(OSError):  # How Linux says that the other end has closed.
            while chunk := os.read(ours, 65536):
                chunks.append(chunk)
    os.close(ours)
    return b"".join(chunks).decode(errors="replace")


def screen(output: str, columns: int) -> list[Row]:
    rows: list[Row] = [[]]
    style: Style = frozenset()
    for codes, command, character in re.findall(r"(?s)\x1b\[([\d;?]*)([A-Za-z])|(.)", output):
        if command == "m":
            for code in (int(part or 0) for part in codes.split(";")):
                style = style | {code} if code else frozenset()
        elif command == "K":
            rows[-1] = []
        elif character == "\n":
            rows.append([])
        elif character >= " ":
            if len(rows[-1]) == columns:
                rows.append([])
            rows[-1].append((character, style))
    return rows if rows[-1] else rows[:-1]


def svg(rows: list[Row], columns: int, palette: tuple[str, ...]) -> str:
    width, height = round(columns * WIDTH) + 2 * MARGIN, len(rows) * HEIGHT + 2 * MARGIN
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="{FONT}" font-size="14">',
        f'<rect width="{width}" height="{height}" rx="8" fill="{palette[0]}"/>',
    ]
    for number, row in enumerate(rows):
        column = 0
        for style, cells in groupby(row, key=lambda cell: cell[1]):
            text = "".join(character for character, _ in cells)
            parts += _run(text, style, MARGIN + column * WIDTH, MARGIN + number * HEIGHT, palette)
            column += len(text)
    return "\n".join([*parts, "</svg>\n"])


def _run(text: str, style: Style, x: float, y: float, palette: tuple[str, ...]) -> list[str]:
    colour = next((palette[code - 29] for code in style if 31 <= code <= 36), palette[1])
    parts = []
    if REVERSE in style:
        size = f'width="{len(text) * WIDTH:.1f}" height="{HEIGHT}"'
        parts.append(f'<rect x="{x:.1f}" y="{y}" {size} rx="3" fill="{colour}"/>')
        colour = palette[0]
    looks = {
        BOLD: 'font-weight="bold"',
        DIM: 'opacity=".65"',
        UNDERLINE: 'text-decoration="underline"',
    }
    look = "".join(f" {attribute}" for code, attribute in looks.items() if code in style)
    # Each stretch is placed and sized, since fonts differ in width and SVG folds spaces.
    for words in re.finditer(r"\S+(?: \S+)*", text):
        where = f'x="{x + words.start() * WIDTH:.1f}" y="{y + 14}"'
        length = f'textLength="{len(words[0]) * WIDTH:.1f}"'
        parts.append(f'<text {where} {length} fill="{colour}"{look}>{escape(words[0])}</text>')
    return parts


def main() -> None:
    parser = argparse.ArgumentParser(description="Draw a command's terminal output as an SVG.")
    parser.add_argument("--columns", type=int, default=100)
    parser.add_argument("--light", action="store_true", help="use a light background")
    parser.add_argument("svg", type=Path)
    parser.add_argument("command", nargs="+")
    args = parser.parse_args()
    typed = shlex.join([Path(args.command[0]).name, *args.command[1:]])
    output = f"\x1b[32m$\x1b[0m {typed}\n{capture(args.command, args.columns)}"
    picture = svg(screen(output, args.columns), args.columns, LIGHT if args.light else DARK)
    args.svg.write_text(picture, encoding="utf-8")


if __name__ == "__main__":
    main()
