"""Runs the ```console blocks of the manual, and checks that they show what the program prints.

The "$ " lines of a page run in order, with bash, in a scratch copy of the examples and scenarios. An example runs in its
own folder. "$ cat FILE" makes a file that does not exist from the lines shown. In an output, the line "..." stands for
any number of lines, and the others must be printed as they stand. A command shown without output must only succeed.
"""

import argparse
import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
GAP = "..."
ALL_OUTPUT = ["?"]  # --update replaces this with all that the command prints
FIGURE = re.compile(r"\d(?:[\d,.]*\d)?")


@dataclass
class Command:
    text: str
    line: int  # the index of the first line of its output, in the page
    shown: list[str] = field(default_factory=list)


def read_commands(lines: list[str]) -> list[Command]:
    commands: list[Command] = []
    in_block = False
    for index, line in enumerate(lines):
        if line.startswith("```"):
            in_block = line == "```console"
        elif not in_block:
            continue
        elif line.startswith("$ "):
            commands.append(Command(line[2:], index + 1))
        elif not commands or commands[-1].line + len(commands[-1].shown) != index:
            raise ValueError(f'line {index + 1}: a console block must start with "$ "')
        elif commands[-1].text.endswith("\\"):
            commands[-1].text += "\n" + line
            commands[-1].line += 1
        else:
            commands[-1].shown.append(line)
    return commands


def matches(shown: list[str], printed: list[str]) -> bool:
    pattern = "".join(r"(?:.*\n)*?" if line == GAP else re.escape(line) + r"\n" for line in shown)
    return re.fullmatch(pattern, "".join(line + "\n" for line in printed)) is not None


def likeness(first: list[str], second: list[str]) -> float:
    """From 0 to 1, by the words alone: the figures are what is expected to have changed."""
    words = [FIGURE.sub("0", " ".join(lines)).split() for lines in (first, second)]
    return difflib.SequenceMatcher(None, words[0], words[1], autojunk=False).ratio()


def fitness(piece: list[str], printed: list[str], span: tuple[int, int]) -> float:
    """A span of the piece's own length is preferred, so that a line which was reworded is kept."""
    start, end = span
    return likeness(piece, printed[start:end]) - 0.5 * abs(end - start - len(piece)) / len(piece)


def refreshed(shown: list[str], printed: list[str]) -> list[str]:
    """The excerpt of what was printed that is most like the one shown."""
    if GAP not in shown:
        return printed
    pieces = [piece.strip("\n").split("\n") for piece in re.split(r"^\.\.\.$", "\n".join(shown), flags=re.MULTILINE)]
    excerpt: list[str] = []
    position = 0
    for piece in (piece for piece in pieces if piece != [""]):
        spans = [
            (start, start + length)
            for start in range(position, len(printed))
            for length in range(max(1, len(piece) - 2), len(piece) + 3)
            if start + length <= len(printed) and printed[start] and printed[start + length - 1]
        ]
        if not spans:
            break
        start, end = max(spans, key=partial(fitness, piece, printed))
        excerpt += [GAP] * (start > position) + printed[start:end]
        position = end
    return excerpt + [GAP] * (position < len(printed))


def make_workplace(page: Path, scratch: Path) -> Path:
    for name in ("examples", "scenarios"):
        shutil.copytree(ROOT / name, scratch / name)
    return scratch / page.parent.relative_to(ROOT) if ROOT / "examples" in page.parents else scratch


def run(command: Command, folder: Path) -> tuple[int, list[str]]:
    defined = re.fullmatch(r"cat ([\w./-]+)", command.text)
    if defined and not (folder / defined[1]).exists():
        (folder / defined[1]).parent.mkdir(parents=True, exist_ok=True)
        (folder / defined[1]).write_text("\n".join(command.shown) + "\n", encoding="utf-8")
    program = Path(os.environ.get("RACKCAST", ROOT / "build/rackcast")).resolve()
    done = subprocess.run(
        ["bash", "-c", command.text],
        cwd=folder,
        env={**os.environ, "PATH": f"{program.parent}:{os.environ['PATH']}"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    return done.returncode, [line.rstrip() for line in done.stdout.splitlines()]


def figures_left_in_prose(lines: list[str], old: list[str], new: list[str]) -> list[str]:
    gone = set(FIGURE.findall(" ".join(old))) - set(FIGURE.findall(" ".join(new)))
    prose = re.sub(r"```.*?```", "", "\n".join(lines), flags=re.DOTALL)
    return sorted(figure for figure in gone & set(FIGURE.findall(prose)) if len(figure) > 1)


def check_page(page: Path, update: bool, times: bool) -> tuple[bool, list[str]]:
    """Whether the page is right, or has been made so, and what to tell the reader."""
    lines = page.read_text(encoding="utf-8").splitlines()
    right = True
    remarks: list[str] = []
    changes: list[tuple[Command, list[str]]] = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = make_workplace(page, Path(scratch))
        for command in read_commands(lines):
            place = f"{page.relative_to(ROOT)}:{command.line}"
            before_s = os.times().children_user
            status, printed = run(command, folder)
            if times:
                remarks.append(f"{os.times().children_user - before_s:6.2f} s  {place}")
            if not command.shown and status != 0:
                right = False
                remarks += [f"{place}: {command.text}: status {status}", *printed]
            elif command.shown and not matches(command.shown, printed):
                new = printed if command.shown == ALL_OUTPUT else refreshed(command.shown, printed)
                right = right and update
                changes.append((command, new))
                remarks.append(f"{place}: {command.text}")
                remarks += list(difflib.unified_diff(command.shown, new, lineterm="", n=0))[2:]
                for figure in figures_left_in_prose(lines, command.shown, new):
                    remarks.append(f"{place}: the text may quote the old figure {figure}")
    if update and changes:
        for command, new in reversed(changes):
            lines[command.line : command.line + len(command.shown)] = new
        page.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return right, remarks


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pages", nargs="*", type=Path, help="by default the README, the manual and the examples")
    parser.add_argument("--update", action="store_true", help="rewrite what is shown from what is printed")
    parser.add_argument("--times", action="store_true", help="print the processor time of each command")
    options = parser.parse_args()
    pages = [page.resolve() for page in options.pages] or [
        ROOT / "README.md",
        *sorted(ROOT.glob("examples/*/*.md")),
        *sorted(ROOT.glob("docs/*.md")),
    ]
    all_right = True
    with ProcessPoolExecutor() as pool:
        for right, remarks in pool.map(partial(check_page, update=options.update, times=options.times), pages):
            all_right = all_right and right
            sys.stdout.writelines(remark + "\n" for remark in remarks)
    if not all_right:
        print('If the program is right, "scripts/transcripts --update" brings the pages up to date.')
    return 0 if all_right else 1


if __name__ == "__main__":
    sys.exit(main())
