"""Writes the compile commands for clang-tidy, from those of a unity build.

usage: tidy_commands.py BUILD OUT
"""

import json
import re
import sys
from pathlib import Path

Command = dict[str, str]


def tidy_commands(commands: list[Command], out: Path) -> list[Command]:
    """A source that is built in several ways is checked in the first."""
    by_text: dict[str, Command] = {}
    for each in commands:
        source = Path(each["directory"], each["file"])
        text = source.read_text()
        if "subprojects" in each["file"] or text in by_text:
            continue
        # Tests have checks of their own. The analyzer follows a file's includes only under this name.
        folder = out / ("tests" if each["output"].startswith("tests") else "source")
        copy = folder / f"UnifiedSource{len(by_text)}{source.suffix}"
        folder.mkdir(parents=True, exist_ok=True)
        copy.write_text(text.replace(">\n", "> // NOLINT(bugprone-suspicious-include)\n"))
        command = each["command"].replace(f" -c {each['file']}", f" -iquote {source.parent} -c {copy}")
        command = re.sub(r" --param=\S+", "", command)  # only GCC knows these
        by_text[text] = {**each, "file": str(copy), "command": command}
    return list(by_text.values())


def main() -> None:
    build, out = (Path(each).resolve() for each in sys.argv[1:])
    commands = json.loads((build / "compile_commands.json").read_text())
    (out / "compile_commands.json").write_text(json.dumps(tidy_commands(commands, out)))


if __name__ == "__main__":
    main()
