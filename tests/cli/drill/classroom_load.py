"""For the benchmark: 30 trainees on 64 racks each, for 30 s. Prints the 95th percentile in seconds, the server's peak
memory in bytes, and the number of requests.

Each asks for their page once a second, as the browser does, and gives a command every third second. All join at once,
the clock runs at 10 times real time, and all hand over at the end."""

import random
import re
import statistics
import threading
import time
from pathlib import Path

from classroom_support import Server, ask

SIZE = ["cluster.racks=64", "jobs.pretrain.gpus=4096", "jobs.pretrain.global_batch=4096"]
VIEWS = ["", "", "map=fabric", "part=rack5", "part=rack5/tray3/gpu0"]
LINES = ["alerts", "dmesg | grep 149", "sinfo", "dcgmi dmon | sort -nrk 2", "dcgmi health", "fabric", "ports -e", "wait 2 min"]


def attend(server: Server, number: int, times_s: list[float]) -> None:
    def timed(url: str, body: object = None) -> dict[str, object]:
        start = time.monotonic()
        answer = ask(url, body)
        times_s.append(time.monotonic() - start)
        return dict(answer)

    chance = random.Random(number)
    trainee, after = server.root + str(timed(server.join_link + "join", {"name": f"T{number}"})["path"]), 0
    time.sleep(chance.random())
    for second in range(30):
        after = int(str(timed(f"{trainee}state?after={after}&{chance.choice(VIEWS)}")["next"]))
        if second % 3 == number % 3:
            timed(trainee + "command", {"line": "restart" if second // 3 == 4 else chance.choice(LINES)})
        time.sleep(1)
    timed(trainee + "command", {"line": "end"})


def main() -> None:
    with Server("bad-nvlink", "--port", "0", *(f"--set={each}" for each in SIZE)) as server:
        server.control(running=True, speed=10)
        times_s: list[float] = []
        threads = [threading.Thread(target=attend, args=(server, number, times_s)) for number in range(30)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        peak = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{server.process.pid}/status").read_text())
        assert peak and len(times_s) == 30 * 42
        print(statistics.quantiles(times_s, n=20)[-1], 1024 * int(peak.group(1)), len(times_s))


main()
