"""Plays a drill through a real terminal: completion, history, Ctrl-C, a kill, and going on after each."""

import json
import os
import re
import signal
from pathlib import Path

import pexpect

PROMPT = r"\[(\d\d:\d\d:\d\d)\] \$ $"
UP = "\x1b[A"


def start(*arguments: str) -> pexpect.spawn:
    terminal = pexpect.spawn(
        "rackcast", ["drill", *arguments], encoding="utf-8", timeout=120, env={**os.environ, "TERM": "xterm"}
    )
    terminal.expect("Every command is saved in")
    terminal.expect(PROMPT)
    return terminal


def enter(terminal: pexpect.spawn, keys: str) -> tuple[str, str]:
    """Returns what was shown, and the time in the next prompt."""
    terminal.send(keys + "\r")
    terminal.expect(r"\n(.*?)" + PROMPT)
    return str(terminal.match.group(1)), str(terminal.match.group(2))


def logged(folder: Path) -> list[str]:
    moves = [json.loads(line) for line in (folder / "actions.jsonl").read_text().splitlines()[2:]]
    return [str(move["line"]) for move in moves]


def finish(terminal: pexpect.spawn) -> str:
    terminal.expect(pexpect.EOF)
    terminal.close()
    assert terminal.exitstatus == 0, terminal.before
    return str(terminal.before)


def main() -> None:
    terminal = start("gpu-off-bus", "--seed", "5")
    (folder,) = Path("drills").iterdir()
    shown, time = enter(terminal, "dme\t")
    found = re.search(r"(rack\d)/(tray\d+): .* 79,", shown)
    assert found and time == "00:43:10", shown
    rack, tray = found.groups()
    shown, time = enter(terminal, "drian x")
    assert 'did you mean "drain"' in shown and time == "00:43:10", shown
    terminal.send(f"dra\t{rack}/\t")
    terminal.expect(r"tray17.*nvswitch8")
    enter(terminal, f"t\t{tray[len('tray'):]}")
    assert "Xid" in enter(terminal, UP * 3)[0]
    assert logged(folder) == ["dmesg", "drian x", f"drain {rack}/{tray}", "dmesg"], logged(folder)

    terminal.send("power-cycle rack*")
    terminal.expect_exact("rack*")
    terminal.sendintr()
    terminal.expect(PROMPT)
    enter(terminal, "restart")
    terminal.sendintr()
    assert f"rackcast drill {folder}" in finish(terminal)
    assert json.loads((folder / "summary.json").read_text())["drill"]["score"] == 40

    terminal = start(str(folder))
    shown, time = enter(terminal, f"nvidia-smi {rack}/{tray}")
    gpu = re.search(r"handle for (\S+):", shown)
    assert gpu and time == "00:43:50", shown
    terminal.kill(signal.SIGKILL)
    terminal.expect(pexpect.EOF)

    terminal = start(str(folder))
    assert enter(terminal, f"diagnose {gpu.group(1)} do\t")[1] == "00:44:00"
    terminal.sendeof()
    finish(terminal)

    terminal = start(str(folder))
    terminal.send("end\r")
    assert "Score: 100 of 100" in finish(terminal)
    assert "power-cycle rack*" not in logged(folder) and (folder / "debrief.html").exists()


main()
