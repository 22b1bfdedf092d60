"""Presses Tab in bash, zsh and fish, in a real terminal, and reads the line that each then runs."""

import os
import pathlib
import shutil

import pexpect

SCRIPTS = pathlib.Path(__file__).resolve().parents[3] / "packaging" / "completion"
SHELLS = {
    "bash --norc": "source /usr/share/bash-completion/bash_completion; source rackcast.bash",
    "zsh -f": "bindkey -e; fpath=($PWD $fpath); autoload compinit; compinit -u -D",
    "fish --no-config": "source rackcast.fish",
}
LINES = {
    "dri\tgpu-o\t--sol\t": "drill gpu-off-bus --solution",
    "collective sce\t--op all_g\t": "collective scenario.json --op all_gather",
    "run --set jobs.big.checkp\tinte\t1h": "run --set jobs.big.checkpoint.interval=1h",
    "run --solver=sim\t": "run --solver=simgrid",
    "report res\tx": "report results/x",
}

for script in SCRIPTS.iterdir():
    shutil.copy(script, ".")
os.rename("rackcast.zsh", "_rackcast")
os.mkdir("results")
for name in ("scenario.json", "result.txt"):
    pathlib.Path(name).touch()
# Ctrl-A goes to the start of the line, where "show" then takes the completed words.
pathlib.Path("show").write_text('#!/bin/sh\necho "<<$*>>"\n')
os.chmod("show", 0o755)

for command, setup in SHELLS.items():
    environment = {"PATH": os.environ["PATH"], "HOME": os.getcwd(), "TERM": "xterm", "LANG": "C.UTF-8"}
    shell = pexpect.spawn(command, env=environment, encoding="utf-8", timeout=120, dimensions=(24, 200))
    shell.sendline(f"{setup}; ./show ready")
    shell.expect("<<ready>>")
    for typed, completed in LINES.items():
        shell.sendline(f"rackcast {typed}\x01./show ")
        shell.expect("<<rackcast (.*)>>")
        assert shell.match[1] == completed, f"{command}: {typed!r} became {shell.match[1]!r}"
    shell.close(force=True)
