"""Checks of a class's people and their marks, over HTTP on loopback. The argument names one."""

import csv
import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from classroom_support import Server, ask, fetch, page_data, play, wait_for

DRILL = ("gpu-off-bus", "--seed", "3", "--port", "0", "--out", "class")
SLOW_GPU = {"kind": "gpu_slow", "target": {"pick": "rack*/tray*/gpu*", "count": 1}, "speed": "50%"}


def marks(server: Server) -> list[tuple[str, ...]]:
    return [(row["round"], row["trainee"], row["team"], row["score"]) for row in server.scores()]


def mend(server: Server, trainee: str, hints: int) -> None:
    """The whole answer, which is worth 100 less 5 for each hint."""
    gpu = server.cause()
    play(trainee, *["hint"] * hints, f"drain {gpu}", "restart", f"diagnose {gpu} down", "end")


def next_round(server: Server) -> None:
    ask(server.instructor + "choose", {"drill": "first", "seed": 3})
    server.control(running=True)


def typed(trainee: str) -> list[str]:
    return [move["line"] for move in ask(trainee + "state")["moves"] if move["kind"] in ("command", "proposal")]


def moves() -> None:
    with Server(*DRILL) as server:
        red, blue = server.team("Red"), server.team("Blue")
        ann, bob, cy = server.join("Ann", red), server.join("Bob"), server.join("Cy")
        server.control(running=True, speed=0)
        mend(server, ann, hints=0)
        mend(server, bob, hints=1)
        play(cy, "alerts")
        dee = server.join("Dee", red)  # Red has handed over, so its 100 is neither hers nor Cy's
        assert ask(dee + "state")["world"] == 0 and fetch(dee + "command", {"line": "alerts"})[0] == 409
        ask(cy + "team", {"team": red.split("/")[-2]})
        ask(bob + "team", {"team": blue.split("/")[-2]})  # and he does not leave his 95 behind
        assert [ask(one + "state")["next_round"] for one in (cy, bob)] == ["with Red", "with Blue"]
        assert fetch(cy + "team", {"team": "0" * 32})[0] == fetch(cy + "team", {"team": ""})[0] == 404
        for body in [{}, {"trainee": 9}, {"trainee": 1.5}, {"trainee": 1, "team": 3}, {"trainee": 1, "team": "Red"}]:
            assert fetch(server.instructor + "move", body)[0] == 404, body

        next_round(server)
        assert ask(dee + "results") == [] and fetch(dee + "debrief?round=1")[0] == 404
        assert page_data(fetch(bob + "debrief?round=1")[1])["trainee"] == "Bob"
        play(bob, "hint", "hint")
        ask(server.instructor + "remove", {"team": 2})
        assert fetch(blue)[0] == 404 and typed(bob) == []
        mend(server, bob, hints=3)
        ask(server.instructor + "move", {"trainee": 1})
        ask(server.instructor + "remove", {"trainee": 3})
        assert fetch(cy + "state")[0] == 404
        mend(server, dee, hints=2)
        mend(server, ann, hints=1)
        ask(server.instructor + "remove", {"trainee": 2})
        next_round(server)
        server.join("Cy")
        expected = [("1", "Ann", "Red", "100"), ("1", "Bob", "", "95"), ("1", "Cy", "", "0")]
        expected += [("2", "Ann", "", "95"), ("2", "Bob", "", "85"), ("2", "Dee", "Red", "90")]
        expected += [("3", "Ann", "", ""), ("3", "Dee", "Red", ""), ("3", "Cy", "", "")]
        assert marks(server) == expected
    with Server("class") as server:
        assert marks(server) == expected and fetch(bob + "state")[0] == fetch(blue)[0] == 404
        assert [world["name"] for world in server.worlds()] == ["Red", "Ann", "Cy"]


def absence() -> None:
    with Server(*DRILL) as server:
        server.team("Empty")
        ann, gone = server.join("Ann"), server.join("Gone")
        server.control(running=True, speed=0, door_closed=True)
        play(gone, "alerts")
        next_round(server)
        mend(server, ann, hints=0)
        assert ask(ann + "state")["score"] == 100 and ask(server.instructor + "state")["round_over"]
        handout = page_data(fetch(server.instructor + "debriefs")[1])
        assert [one["trainee"] for one in handout["debriefs"]] == ["Ann"] and handout["absent"] == ["Gone"]
        next_round(server)
        server.control(debriefs_out=True)
        play(gone, "alerts")
        rows = [(row["score"], row["played"], row["joined_after_debrief"]) for row in server.scores() if row["trainee"] == "Gone"]
        assert rows == [("0", "yes", "no"), ("", "no", "no"), ("", "yes", "yes")]


def teamwork() -> None:
    with Server(*DRILL) as server:
        red = server.team("Red")
        ann, bob = server.join("Ann", red), server.join("Bob", red)
        server.control(running=True, speed=0)
        assert "goes on" in play(ann, "restart", "END") and ask(bob + "state")["awaited"] == "Bob"
        server.control(speed=120)
        wait_for(lambda: any("pretrain is stepping" in move["output"] for move in ask(bob + "state")["moves"]))
        server.control(speed=0)
        assert "stepping" not in play(ann, "tasks")  # it is told once, and she is no longer ready to end
        assert "goes on" in play(bob, "end") and not ask(ann + "state")["over"]
    with Server("class") as server:
        play(ann, "end")
        assert ask(bob + "state")["over"]
    replay = subprocess.run(["rackcast", "drill", "class/round-1/world-1", "--replay", "--json"], capture_output=True, check=True)
    assert json.loads(replay.stdout)["drill"]["replay_identical"]


def twice() -> None:
    """Each action is sent twice at once, and all are sent once more to a server that has been started again."""
    sent: list[tuple[str, dict[str, object]]] = []

    def act(url: str, **body: object) -> Any:
        sent.append((url, {**body, "id": len(sent)}))
        with ThreadPoolExecutor(2) as pool:
            first, second = pool.map(ask, [url] * 2, [sent[-1][1]] * 2)
        assert first.get("path") == second.get("path") and first.get("output") == second.get("output")
        return first

    def standing(server: Server) -> Any:
        state = ask(server.instructor + "state")
        return [state[key] for key in ("round", "running", "debriefs_out")], marks(server), typed(ann)

    with Server(*DRILL) as server:
        act(server.instructor + "team", name="Red")
        act(server.instructor + "team", name="Blue")
        ann = server.root + act(server.join_link + "join", name="Ann")["path"]
        act(server.join_link + "join", name="Bob")
        act(server.instructor + "control", running=True, speed=0)
        act(server.instructor + "end")
        act(server.instructor + "choose", drill="first", seed=3, round=1)
        act(server.instructor + "control", running=True)
        act(ann + "team", team=server.worlds()[0]["team"].split("/")[1])
        act(server.instructor + "move", trainee=1)
        act(server.instructor + "remove", team=2)
        act(server.instructor + "remove", trainee=2)
        for _ in range(2):
            act(server.instructor + "inject", event=SLOW_GPU)
        act(ann + "command", line="hint")
        act(ann + "command", line="hint")
        act(server.instructor + "withdraw", faults=[{"world": 3, "number": 1}])
        act(server.instructor + "control", running=False)
        before = standing(server)
        assert before == ([2, False, False], [("1", "Ann", "", ""), ("1", "Bob", "", ""), ("2", "Ann", "", "")], ["hint"] * 2)
    with Server("class") as server:
        for url, body in reversed(sent):
            ask(url, body)
        assert standing(server) == before and server.scores()[-1]["injected_faults"] == "1"
        for _ in range(2):  # without an id
            ask(server.instructor + "inject", {"event": {"kind": "down", "target": "rack0/tray0"}})
        assert server.scores()[-1]["injected_faults"] == "2"
        assert fetch(server.instructor + "choose", {"drill": "first", "round": 1})[0] == 409


def format_1() -> None:
    """It has two rounds, two teams of which one is empty, and injected faults. class-scores.csv was its export."""
    kept = Path(__file__).parents[2] / "compatibility/format-1"
    shutil.copytree(kept / "class", "class")
    record = json.loads(Path("class/class.json").read_text())
    with (kept / "class-scores.csv").open(encoding="utf-8-sig") as file:
        exported = list(csv.DictReader(file))
    exported.remove(next(row for row in exported if (row["round"], row["trainee"]) == ("1", "Eve")))  # she came in round 2
    for _ in range(2):  # as it was saved, and then as it was migrated
        with Server("class", "--port", "0") as server:
            links = {one["name"]: f"{server.root}trainee/{one['token']}/" for one in record["trainees"]}
            assert record["instructor"] in server.instructor and record["join"] in server.join_link
            assert [world["name"] for world in server.worlds()] == ["Night shift", "Nobody", "Cy", "Dee"]
            for name, world in [("Ann", 1), ("Dee", 4)]:
                log = (kept / f"class/round-2/world-{world}/actions.jsonl").read_text().splitlines()[1:]
                assert ask(links[name] + "state")["moves"] == [move for move in map(json.loads, log) if move["kind"] != "inject"]
            assert [{key: row[key] for key in exported[0]} for row in server.scores()] == [{**row, "format": "2"} for row in exported]
            assert fetch(links["Cy"] + "debrief?round=1")[1] == (kept / "class/round-1/world-3/debrief.html").read_text()
            handout = page_data(fetch(server.instructor + "debriefs?round=1")[1])
            assert [(one["trainee"], one["drill"]["score"]) for one in handout["debriefs"]] == [("Night shift: Ann, Bob", 100), ("Cy", 100)]
            assert ask(server.instructor + "watch?world=3&round=1")["over"]
        assert json.loads(Path("class/class.json").read_text())["format"] == 2
        assert subprocess.run(["diff", "-r", "-x", "class.json", kept / "class", "class"]).returncode == 0
    with Server("class", "--port", "0") as server:
        server.control(running=True)
        play(f"{server.root}trainee/{record['trainees'][0]['token']}/", "restart")
        ask(server.instructor + "end", {})
        assert [row["finished"] for row in server.scores() if row["round"] == "2"] == ["yes", "yes", "no", "yes", "yes"]


def format_2() -> None:
    """Ann's team has handed over, and Bob is still playing. class-scores.csv was its export."""
    kept = Path(__file__).parents[2] / "compatibility/release-0.2.0"
    shutil.copytree(kept / "class", "class")
    record = json.loads(Path("class/class.json").read_text())
    with (kept / "class-scores.csv").open(encoding="utf-8-sig") as file:
        exported = list(csv.DictReader(file))
    with Server("class", "--port", "0") as server:
        assert [{key: row[key] for key in exported[0]} for row in server.scores()] == exported
        bob = f"{server.root}trainee/{record['trainees'][1]['token']}/"
        assert typed(bob) == ["hint", "restart"]
        server.control(running=True)
        play(bob, "drain rack3/tray0", "diagnose rack3/tray0/gpu0 down", "end")
        assert marks(server) == [("1", "Ann", "Red", "100"), ("1", "Bob", "", "95")]


{check.__name__: check for check in [moves, absence, teamwork, twice, format_1, format_2]}[sys.argv[1]]()
