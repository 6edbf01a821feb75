"""Cut a log down to its failure. Logs are untrusted, and what is left holds no secret."""

import re

from diffproof.core.redaction import redact

MAX_READ = 2_000_000  # Characters, from the end.
MAX_LINES = 80
MAX_WIDTH = 300
NEARBY = 2
TAIL = 30
STAMP = re.compile(r"(?m)^\ufeff?\d{4}-\d\d-\d\dT[\d:.]{8,20}Z ?")
COLOUR = re.compile(r"\x1b\[[0-?]{0,40}[@-~]")
TELLING = re.compile(r"(?i)\b(error|fail(ed|ure)?|fatal|panic(ked)?|traceback)\b|\wError\b|^E  ")
STEP, END, ERROR = "##[group]Run ", "##[endgroup]", "##[error]"
GAP = "[...]"


def excerpt(log: str) -> str:
    """The step that failed: its command, the lines that tell of errors, and its end."""
    text = log if len(log) <= MAX_READ else log[-MAX_READ:].partition("\n")[2]
    text = COLOUR.sub("", STAMP.sub("", text.replace("\r\n", "\n").replace("\r", "\n")))
    # Before lines are dropped or cut, since part of a secret is no longer known for one.
    lines = _failed_step(redact(text).split("\n"))
    lines = [line.removeprefix(ERROR).rstrip()[:MAX_WIDTH] for line in lines if line.strip()]
    if len(lines) <= MAX_LINES:
        return "\n".join(lines)
    kept = {0, *range(len(lines) - TAIL, len(lines))}
    for number, line in enumerate(lines):
        if len(kept) + 2 * NEARBY >= MAX_LINES:
            break
        if TELLING.search(line):
            kept.update(range(max(number - NEARBY, 0), min(number + NEARBY + 1, len(lines))))
    return "\n".join(f"{GAP}\n" * (n > 0 and n - 1 not in kept) + lines[n] for n in sorted(kept))


def _failed_step(lines: list[str]) -> list[str]:
    first = next((n for n, line in enumerate(lines) if line.startswith(ERROR)), None)
    if first is None:
        return lines
    starts = [n for n, line in enumerate(lines) if line.startswith(STEP)]
    start = max((n for n in starts if n < first), default=0)
    end = min((n for n in starts if n > first), default=len(lines))
    last = max(n for n in range(first, end) if lines[n].startswith(ERROR))
    step = lines[start : last + 1]
    if not step[0].startswith(STEP):
        return step
    # The group under a step's heading repeats its script and lists its variables.
    output = step[step.index(END) + 1 :] if END in step[: first - start] else step[1:]
    return [step[0].removeprefix("##[group]"), *output]
