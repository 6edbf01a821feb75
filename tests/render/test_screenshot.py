import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

SCRIPT = Path(__file__).parents[2] / "scripts/screenshot.py"


def test_it_draws_what_a_terminal_is_left_showing(tmp_path):
    program, picture = tmp_path / "show.py", tmp_path / "out.svg"
    program.write_text(r"import os; print(f'wait\r\x1b[K\x1b[31m<{os.isatty(1)}>\x1b[0m')")
    command = [sys.executable, SCRIPT, picture, "--", sys.executable, program.name]
    subprocess.run(command, cwd=tmp_path, check=True)
    *typed, shown = ElementTree.parse(picture).iterfind("{*}text")
    assert [part.text for part in typed] == ["$", f"{Path(sys.executable).name} show.py"]
    assert (shown.text, shown.get("fill")) == ("<True>", "#f47067")
