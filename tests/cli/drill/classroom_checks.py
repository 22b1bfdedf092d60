"""Checks of a classroom's server over HTTP, on loopback. The argument names one."""

import contextlib
import http.client
import json
import os
import re
import resource
import socket
import subprocess
import sys
import threading
import time
import urllib.parse
from collections.abc import Iterator
from pathlib import Path

from classroom_support import Server, ask, fetch, page_data, play, wait_for

DRILL = ("gpu-off-bus", "--seed", "3", "--port", "0", "--out", "class")


def in_terminal(*arguments: str) -> dict[str, object]:
    played = subprocess.run(["rackcast", "drill", *arguments, "--json"], capture_output=True, check=True)
    return dict(json.loads(played.stdout)["drill"])


def same_score() -> None:
    """The clock runs by itself, and the terminal waits until each command's time."""
    with Server(*DRILL) as server:
        trainee, gpu = server.join("Ada"), server.cause()
        server.control(running=True, speed=120, door_closed=True)
        script = []
        for line in ["dmesg", f"drain {gpu}", "restart", "hint", f"diagnose {gpu} down"]:
            then = ask(trainee + "state")["now_s"]
            wait_for(lambda: ask(trainee + "state")["now_s"] >= then + 60)
            script += [time.strftime("wait until %H:%M:%S", time.gmtime(ask(trainee + "command", {"line": line})["at_s"])), line]
        play(trainee, "end")
        Path("moves.txt").write_text("\n".join(script))
        terminal = in_terminal("gpu-off-bus", "--seed", "3", "--script", "moves.txt")
        browser = in_terminal("class/round-1/world-1", "--replay")
        assert browser["replay_identical"] and ask(trainee + "state")["score"] == terminal["score"] != 95
        assert all(browser[key] == terminal[key] for key in ["lost_gpu_s", "diagnose_s", "recover_s"])


def kill() -> None:
    """Four trainees type as fast as they may, and the server is killed three times among them."""
    server = Server(*DRILL)
    trainees = [server.join(f"T{number}") for number in range(4)]
    server.control(running=True, speed=60)
    answered: dict[str, list[object]] = {trainee: [] for trainee in trainees}

    def hammer(trainee: str) -> None:
        try:
            while True:
                answered[trainee].append(ask(trainee + "command", {"line": f"drain rack0/tray{len(answered[trainee]) % 18}"}))
        except (OSError, ValueError, http.client.HTTPException):
            return

    for goal in (5, 15, 25):
        threads = [threading.Thread(target=hammer, args=[trainee]) for trainee in trainees]
        for thread in threads:
            thread.start()
        wait_for(lambda: min(map(len, answered.values())) >= goal)
        server.process.kill()
        server.process.wait()
        for thread in threads:
            thread.join()
        link = server.instructor
        server = Server("class")
        assert server.instructor == link
        for trainee in trainees:
            state = ask(trainee + "state")
            assert state["running"] and all(move in state["moves"] for move in answered[trainee])
    with server:
        assert subprocess.run(["rackcast", "drill", "class", "--serve"], capture_output=True).returncode == 2


def teams_and_rounds() -> None:
    with Server(*DRILL) as server:
        ask(server.instructor + "team", {"name": "=cmd|' /C calc'!A0"})
        team = server.root + server.worlds()[0]["team"]
        ann, bob, solo, gpu = server.join("Ann", team), server.join('Bob "B", Jr.', team), server.join("@Solo"), server.cause()
        assert fetch(solo + "command", {"line": "dmesg"})[0] == 409 and "alerts" not in ask(solo + "state")
        server.control(running=True, speed=0)
        play(ann, f"drain {gpu}")
        play(bob, "restart", f"diagnose {gpu} down")
        assert [move.get("who") for move in ask(ann + "state")["moves"]] == [None, "Ann", 'Bob "B", Jr.', 'Bob "B", Jr.']
        assert len(ask(solo + "state")["moves"]) == 1

        event = {"kind": "gpu_slow", "target": "rack7/tray0/gpu0", "speed": "50%"}
        assert "did you mean" in fetch(server.instructor + "inject", {"event": {**event, "kind": "gpu_slo"}})[1]
        assert ask(server.instructor + "inject", {"event": event, "world": 1})["worlds"] == 1
        assert "rack7/tray0/gpu0 Score=0.5" in play(ann, "wait 8 min", "rewind", "wait 8 min", "stragglers").replace("=0.4", "=0.5")
        assert "gpu_slow" not in fetch(ann + "state")[1] and [world["faults"] for world in server.worlds()] == [2, 1]
        play(solo, "alerts")
        server.control(running=False)
        assert "paused" in fetch(ann + "command", {"line": "dmesg"})[1]

        ask(server.instructor + "choose", {"drill": "leak", "seed": 2})
        assert in_terminal("class/round-1/world-1", "--replay")["replay_identical"]
        server.control(running=True)
        assert fetch(solo + "command", {"line": "dmesg", "round": 1})[0] == 409 and "WET" in play(solo, "racks")
        rows = server.scores()
        assert [(row["round"], row["trainee"], row["finished"]) for row in rows] == [
            (number, name, finished) for number, finished in [("1", "yes"), ("2", "no")] for name in ["Ann", 'Bob "B", Jr.', "'@Solo"]
        ]
        assert rows[0]["team"].startswith("'=") and rows[0]["score"] == rows[1]["score"] != rows[2]["score"] == "0"
        assert [row["injected_faults"] for row in rows] == list("110000")
        assert (rows[-1]["drill"], rows[-1]["seed"]) == ("A coolant leak", "2")

        assert [(result["round"], result["name"], result["score"]) for result in ask(solo + "results")] == [(1, "@Solo", 0)]
        assert len(ask(server.instructor + "results")) == 2 and gpu in fetch(solo + "debrief?round=1")[1]
        assert "gpu_slow" in fetch(server.instructor + "debrief?world=1&round=1")[1]
        assert [fetch(f"{solo}debrief?round={number}")[0] for number in [0, 2, 3, -1]] == [403] * 4
        for number, line in [(1, f"drain {gpu}"), (2, "")]:
            assert ask(f"{server.instructor}watch?world=1&round={number}&step=1")["moves"][-1]["line"] == line
        late = server.join("Late")
        assert ask(late + "results") == [] and fetch(late + "debrief?round=1")[0] == 404
        assert fetch(server.instructor + "watch?world=3&round=1")[0] == 404


def idling() -> None:
    """The model answer cannot mend the injected fault, and so does no better than nothing."""
    with Server(*DRILL) as server:
        trainee = server.join("Ada")
        server.control(running=True, speed=0)
        ask(server.instructor + "inject", {"event": {"kind": "facility_water_loss", "target": {"pick": "cdu[0-0]", "count": 1}}})
        assert [(fault["part"], fault["cause"]) for fault in wait_for(lambda: server.worlds()[0].get("injected"))] == [("cdu0", "facility_water_loss")]
        play(trainee, "wait 11 min")
        ask(server.instructor + "inject", {"event": {"kind": "down", "target": "rack0/tray0"}})  # too late to count
        play(trainee, "end")
        assert server.scores()[0]["score"] == "0"
        assert wait_for(lambda: server.worlds()[0].get("faults")) == 2


def debriefs() -> None:
    with Server(*DRILL) as server:
        first = server.join("First")
        server.control(running=True, speed=0)
        play(first, "end")
        second = server.join("Second")
        server.control(door_closed=True)
        assert fetch(first + "debrief")[0] == 403 and server.scores()[1]["joined_after_debrief"] == "no"
        play(second, "end")
        assert fetch(first + "debrief")[0] == 200
        ask(server.instructor + "choose", {"drill": "first"})
        server.control(running=True, door_closed=False)
        ask(server.instructor + "end", {})
        assert fetch(first + "debrief")[0] == 200


def handout() -> None:
    """The tutorial's class."""
    drill = Path(__file__).parents[3] / "examples/tutorial-instructor/valve.json"
    with Server(str(drill), "--seed", "3", "--port", "0", "--out", "class") as server:
        ask(server.instructor + "team", {"name": "Night shift"})
        team = server.root + server.worlds()[0]["team"]
        ann, bob, solo = server.join("Ann", team), server.join("Bob", team), server.join("</script>Solo")
        server.control(running=True, speed=0)
        assert fetch(server.instructor + "debriefs")[0] == 409
        play(ann, *(drill.parent / "hasty.txt").read_text().splitlines()[1:], "end")
        play(bob, "end")
        play(solo, "alerts")
        assert len(page_data(fetch(server.instructor + "debriefs")[1])["debriefs"]) == 1
        ask(server.instructor + "choose", {"drill": "first"})
        assert fetch(server.instructor + "debriefs")[0] == 409 and fetch(solo + "debriefs?round=1")[0] == 404
        both = page_data(fetch(server.instructor + "debriefs?round=1")[1])["debriefs"]
        hasty = in_terminal(str(drill), "--seed", "3", "--script", str(drill.parent / "hasty.txt"))["score"]
        assert [(one["trainee"], one["drill"]["score"]) for one in both] == [("Night shift: Ann, Bob", hasty), ("</script>Solo", 0)]
        assert hasty and "$ restart" in both[0]["transcript"] and "$ restart" not in both[1]["transcript"]
        assert page_data(Path("class/round-1/world-2/debrief.html").read_text())["trainee"] == "</script>Solo"


def acceptance() -> None:
    """A class accepts racks, and scores as the terminal does."""
    lines = ["test cable_map rack*", "await", "recable rack1/tray9/gpu2", "retest", "await", "sign rack*"]
    Path("moves.txt").write_text("\n".join(lines) + "\n")
    with Server("accept-a-row", "--seed", "1", "--port", "0", "--out", "class") as server:
        ann = server.join("Ann")
        server.control(running=True, speed=0)
        play(ann, lines[0])
        state = ask(ann + "state")
        assert state["ends_s"] == 24 * 3600 and "cable_map on rack0, until 00:15:00" in state["tasks"]
        play(ann, *lines[1:])
        assert server.worlds()[0]["signed_racks"] == 4
        play(ann, "end")
        drill = page_data(fetch(server.instructor + "debriefs")[1])["debriefs"][0]["drill"]
        assert (drill["acceptance"]["mended"], drill["acceptance"]["escaped"]) == (1, 6)
        assert drill["score"] == in_terminal("accept-a-row", "--script", "moves.txt")["score"] == float(server.scores()[0]["score"])


def service() -> None:
    with Server("slow-replica", *DRILL[1:]) as server:
        trainee = server.join("Ada")
        server.control(running=True, speed=0)
        scraped = fetch(f"{server.root}metrics?token={server.worlds()[0]['metrics']}")[1]
        found = re.findall(r'^rackcast_replica_itl_seconds{job_name="chat",replica="(\d)"} (.*)', scraped, re.M)
        rack, tray = map(int, re.findall(r"\d+", server.cause())[:2])
        assert len(found) == 4 and [int(replica) for replica, itl in found if float(itl) > 0.025] == [2 * rack + tray // 8]
        assert ask(trainee + "state")["trends"]["latency"][-1] > 25000


@contextlib.contextmanager
def held_scoring(server: Server, world: int) -> Iterator[None]:
    """A pipe where a world's transcript is staged holds up its scoring, until somebody opens it."""
    path = f"class/round-1/world-{world}/.rackcast-{socket.gethostname()}-{server.process.pid}-transcript.txt.tmp"
    os.mkfifo(path)
    try:
        yield
    finally:
        reader = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        Path(path).unlink(missing_ok=True)
        os.close(reader)


def scoring() -> None:
    subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", Path(__file__).parents[1] / "cut_short.c", "-o", "cut.so"], check=True)
    os.environ.update(LD_PRELOAD="./cut.so", NO_PROC="1", ASAN_OPTIONS="verify_asan_link_order=0")  # so files are staged by name
    with Server(*DRILL) as server:
        slow, other = server.join("Slow"), server.join("Other")
        server.control(running=True, speed=0)
        play(slow, "wait until 02:58")
        play(other, "alerts")
        with held_scoring(server, 1):
            server.control(speed=120)
            wait_for(lambda: ask(other + "state")["now_s"] > 3000)
            assert server.scores()[0]["finished"] == "no"
            server.control(speed=0)
        wait_for(lambda: server.scores()[0]["finished"] == "yes")  # though nobody has asked for that world
        change = threading.Thread(target=fetch, args=[server.instructor + "choose", {"drill": "leak"}])
        with held_scoring(server, 2):
            change.start()
            wait_for(lambda: '"end"' in Path("class/round-1/world-2/actions.jsonl").read_text())
            assert ask(slow + "state")["round"] == ask(server.instructor + "state")["round"] == 1
        change.join()


def full_disk() -> None:
    with Server(*DRILL, stderr=subprocess.DEVNULL) as server:
        trainee = server.join("Ada")
        server.control(running=True, speed=60)
        play(trainee, "dmesg")
        limits = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (100, limits[1]))
        wait_for(lambda: ask(trainee + "state")["stalled"])
        stopped_s = ask(trainee + "state")["now_s"]
        assert "cannot write" in wait_for(lambda: server.worlds()[0].get("trouble"))
        refusal = (507, "The server cannot write to its disk. Tell your instructor.\n")
        assert fetch(trainee + "command", {"line": "restart"}) == fetch(server.join_link + "join", {"name": "Bob"}) == refusal
        time.sleep(1)
        assert ask(trainee + "state")["now_s"] == stopped_s
        assert not ask(server.instructor + "control", {"running": False})["saved"] and not ask(trainee + "state")["running"]
        resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, limits)
        server.control(running=True)
        wait_for(lambda: ask(trainee + "state")["now_s"] > stopped_s)
        play(trainee, "end")
        assert [move["line"] for move in ask(trainee + "state")["moves"] if move["kind"] != "news"] == ["", "dmesg", "end"]
        assert in_terminal("class/round-1/world-1", "--replay")["replay_identical"]


def resuming() -> None:
    with Server(*DRILL) as server:
        gpu = server.cause()
    for arguments, warns in [(["class"], False), (["class", "--seed", "9"], True), (["leak", "--out", "class"], True)]:
        with Server(*arguments, stderr=subprocess.PIPE) as server:
            assert server.cause() == gpu
        assert server.process.stderr and ("are ignored" in server.process.stderr.read()) == warns, arguments


def rights() -> None:
    with Server(*DRILL) as server:
        mine, other, gpu = server.join("Eve"), server.join("Ann"), server.cause()
        server.control(running=True, speed=0)
        play(other, "cap 777 W")
        token, metrics = mine.split("/")[-2], server.worlds()[0]["metrics"]
        joining = server.join_link.split("/")[-2]
        assert len({token, metrics, joining, server.instructor.split("/")[-2]}) == 4 and re.fullmatch("[0-9a-f]{32}", token)
        for secret in [token, metrics, joining, "0" * 32, ""]:
            for path in ["state", "scores.csv", "watch?world=2", "debrief?world=2"]:
                assert fetch(f"{server.root}instructor/{secret}/{path}")[0] == 404
            assert fetch(f"{server.root}instructor/{secret}/control", {"running": False})[0] == 404
        for path in [f"trainee/{metrics}/state", f"trainee/{joining}/state", f"metrics?token={token}", "metrics", "join//", "", "class.json"]:
            assert fetch(server.root + path)[0] == 404, path
        assert "777" not in json.dumps(ask(mine + "state?world=2")["moves"])
        for line in ["cat /etc/passwd", "!ls", "dmesg > x", "$(touch x)", "dmesg | sh", "help ../class.json"]:
            assert play(mine, line).startswith("error:") and not Path("x").exists(), line
        assert fetch(server.instructor + "choose", {"drill": "class/round-1/scenario.json"})[0] == 400

        play(mine, "end")  # to read the debrief, and join again under another name
        assert fetch(mine + "debrief")[0] == 403 and fetch(mine + "command", {"line": "rewind"})[0] == 409
        for page in [fetch(mine)[1], fetch(mine + "state")[1], fetch(server.join_link)[1]]:
            assert not re.search(r'GPU off the bus"|gpu-off-bus|"seed"|"score"|PCIe bus', page)
        play(other, "end")
        server.control(door_closed=True)
        assert gpu in fetch(mine + "debrief")[1]


def guards() -> None:
    with Server(*DRILL) as server:
        trainee = server.join("Eve")
        server.control(running=True)
        command, line = trainee + "command", {"line": "help"}
        assert server.root.startswith("http://127.0.0.1:") and fetch(command, line, {"Origin": server.root[:-1]})[0] == 200
        for headers in [{"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "cross-site"}, {"Host": "other.example"}]:
            assert fetch(command, line, headers)[0] == fetch(trainee + "state", None, headers)[0] == 403, headers
        assert fetch(trainee, None, {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})[0] == 200
        assert fetch(command, line, {"Content-Type": "text/plain"})[0] == 415 and fetch(command)[0] == 405
        assert fetch(command, {"line": "x" * 5000}) == (413, "A body has a Content-Length, of at most 4096 bytes.\n")
        assert [fetch(command, body)[0] for body in [b"[" * 4000, b"\xff", b"{}", b'{"line": 7}']] == [400] * 4
        assert "longer than 400" in play(trainee, "x" * 500)
        for name in ["", " ", "x" * 41, "EVE", "The  Instructor", "Ann\u202egnp", "E\u2060ve"]:
            assert fetch(server.join_link + "join", {"name": name})[0] == 400, name
        assert "close the page" in fetch(command, {"line": "exit"})[1]
        for link in [server.instructor, server.join_link, trainee]:
            assert fetch(link[:-1]) == fetch(link) and fetch(link[:-2])[0] == 404
        wait_for(lambda: "5 commands a second" in fetch(command, line)[1])

        address = ("127.0.0.1", urllib.parse.urlparse(server.root).port or 0)
        stalled = [socket.create_connection(address) for _ in range(50)]
        for number, client in enumerate(stalled):  # half never finish asking, and half never read their answer
            asked = f"GET /metrics?token={server.worlds()[0]['metrics']} HTTP/1.1\r\nHost: localhost\r\n"
            client.sendall((asked + "\r\n" * (number % 2)).encode() * (1 + 20 * (number % 2)))
        assert "Xid" in play(trainee, "dmesg")

        ask(server.instructor + "team", {"name": "All"})
        team = server.root + server.worlds()[1]["team"]
        for number in range(99):
            server.join(f"T{number}", team)
        assert fetch(server.join_link + "join", {"name": "Late"}) == (409, "The class is full: it takes 100 trainees.\n")
        server.control(door_closed=True)
        assert fetch(team + "join", {"name": "Late"})[0] == 403


def prometheus() -> None:
    job = json.dumps({'a "b" \\ c': {"model": "llama3-8b", "gpus": 8, "batch_per_replica": 4, "sequence": 4096}})
    Path("more.json").write_text('{"extends": "drill.json", "jobs": %s, "drill": {"solution": ["wait"]}}' % job)
    subprocess.run(["rackcast", "init", "drill.json", "--from", "drills/gpu-off-bus"], check=True)
    with Server("more.json", *DRILL[1:]) as server, socket.create_server(("127.0.0.1", 0)) as free:
        server.join("Ada")
        server.control(running=True, speed=0)
        scrape: dict[str, object] = {"job_name": "drill", "authorization": {"credentials": server.worlds()[0]["metrics"]}}
        scrape["static_configs"] = [{"targets": [urllib.parse.urlparse(server.root).netloc]}]
        Path("prometheus.yml").write_text(json.dumps({"global": {"scrape_interval": "1s"}, "scrape_configs": [scrape]}))
        address = f"127.0.0.1:{free.getsockname()[1]}"
        free.close()
        options = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", f"--web.listen-address={address}"]
        scraper = subprocess.Popen(["prometheus", *options, "--log.level=error"])

        def query(text: str) -> list[dict[str, str]]:
            try:
                status, answer = fetch(f"http://{address}/api/v1/query?" + urllib.parse.urlencode({"query": text}))
            except OSError:
                return []
            return [series["metric"] for series in json.loads(answer)["data"]["result"]] if status == 200 else []

        try:
            (found,) = wait_for(lambda: query("DCGM_FI_DEV_XID_ERRORS == 79"))
            assert f"{found['Hostname']}/gpu{found['gpu']}" == server.cause()
            assert len(query("DCGM_FI_DEV_GPU_TEMP")) == 575
            assert {series["job_name"] for series in query("rackcast_job_running")} == {"pretrain", 'a "b" \\ c'}
        finally:
            scraper.terminate()
            scraper.wait()


CHECKS = [same_score, kill, teams_and_rounds, idling, debriefs, handout, acceptance, service, scoring, full_disk, resuming, rights, guards, prometheus]
{check.__name__: check for check in CHECKS}[sys.argv[1]]()
