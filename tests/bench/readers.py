"""Times each reader of users' files at a usual size and at ten times that, for the table in docs/limits.md.

Usage: readers.py RACKCAST [WORD]. With WORD, only the rows whose name holds it. It fails if a cost grows much faster
than its input. Each row is a function that writes a file of some size, and returns the arguments that read it.
It needs GNU time.
"""

import csv
import json
import os
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

RACKCAST = str(Path(sys.argv[1]).resolve())
SAMPLES = Path(__file__).resolve().parents[1] / "fuzz/samples"
MOST_GROWTH = 20  # for ten times the input
GPUS_IN_RACK, GPUS_IN_HOST = 32, 8
TRAINING = {"model": "llama3-8b", "global_batch": 1024, "sequence": 1024, "tp": 2, "pp": 1}
Arguments = list[str]


def rackcast(*arguments: str) -> str:
    return subprocess.run([RACKCAST, *arguments], check=True, capture_output=True, text=True).stdout


def write(name: str, lines: Iterable[str]) -> str:
    with open(name, "w") as file:
        file.writelines(line + "\n" for line in lines)
    return f"./{name}"


def write_json(name: str, value: Any) -> str:
    return write(name, [json.dumps(value)])


def site(gpus: int = 4096, **sections: Any) -> str:
    cluster = {"platform": "hgx-h100", "racks": -(-gpus // GPUS_IN_RACK), **sections.pop("cluster", {})}
    return write_json("site.json", {"cluster": cluster, "duration": "1 h", **sections})


def date(seconds: float) -> str:
    return (datetime(2026, 1, 1) + timedelta(seconds=seconds)).isoformat()


def cables(gpus: int) -> Iterator[tuple[str, str, str, str]]:
    """The design's cables, each as a device, its port, a switch and its port."""
    for row in csv.DictReader(rackcast("cables", site(gpus)).splitlines()):
        near, far = row["from"].split("/"), row["to"].replace("/", "-")
        port = f"mlx5_{near[2][3:]}" if row["kind"] == "host" else str(33 + int(near[2][6:]))
        yield f"{near[0]}-{near[1]}", port, far, str(int(row["to_port"]) + 1)


def built(gpus: int, lines: Iterable[str]) -> Arguments:
    path = write("built", lines)
    return ["check", site(gpus, fabric={"as_built": path})]


def ibnetdiscover(gpus: int) -> Arguments:
    guids: dict[str, int] = {}

    def line(near: str, port: str, far: str, far_port: str) -> str:
        kind, name, port = ("SW", near, port) if port.isdigit() else ("CA", f"{near} {port}", "1")
        one, other = (guids.setdefault(device, len(guids) + 1) for device in (name, far))
        return f"{kind} {one} {port} 0x{one:x} 4x NDR - SW {other} {far_port} 0x{other:x} ( '{name}' - '{far}' )"

    return built(gpus, (line(*cable) for cable in cables(gpus)))


def cable_sheets(gpus: int) -> Arguments:
    rows = ["from,from_port,to,to_port", *(",".join(cable) for cable in cables(gpus))]
    plan, dump = write("plan.csv", rows), write("built.csv", (row for at, row in enumerate(rows) if at % 100 != 99))
    return ["check", site(gpus, fabric={"as_built": dump, "as_planned": plan})]


def dot(gpus: int) -> Arguments:
    return built(gpus, ["graph site {", *('"{}":"{}" -- "{}":"{}"'.format(*cable) for cable in cables(gpus)), "}"])


def slurm(form: str) -> Callable[[int], Arguments]:
    return lambda gpus: built(gpus, rackcast("cables", site(gpus), "--format", form).splitlines())


def host_names(hosts: int) -> Arguments:
    return ["check", site(hosts * GPUS_IN_HOST, cluster={"names": {"hosts": [f"n{at:05}" for at in range(hosts)]}})]


def history(header: str, row: Callable[[int], str]) -> Callable[[int], Arguments]:
    return lambda jobs: ["check", site(demand={"history": write("jobs", [header, *map(row, range(jobs))])})]


sacct = history(
    "JobID|User|Account|Submit|Start|End|Timelimit|AllocTRES|State",
    lambda at: f"{at + 1}|u{at % 99}|a{at % 9}|{date(60 * at)}|{date(60 * at + 9)}|{date(60 * at + 900)}|01:00:00|"
    f"cpu=8,gres/gpu={1 << at % 6}|COMPLETED",
)
swf = history(
    "; Version: 2.2", lambda at: f"{at + 1} {60 * at} 9 900 {1 << at % 6} -1 -1 8 3600 -1 1 3 7 -1 1 -1 -1 -1"
)
job_table = history("submit_s,run_s,gpus,tenant", lambda at: f"{60 * at},900,{1 << at % 6},a{at % 9}")


def traced(gpus: int, files: str) -> Arguments:
    return ["run", site(gpus, jobs={"j": {"kind": "trace", "files": files}}, duration="10 min")]


def chakra(ranks: int) -> Arguments:
    rackcast("export", site(ranks, jobs={"j": {**TRAINING, "gpus": ranks, "global_batch": 4 * ranks}}), "--out", "et")
    return traced(ranks, "./et")


def profile(kernels: int) -> Arguments:
    events: list[Any] = [dict(ph="X", cat="user_annotation", name="ProfilerStep#1", tid=1, ts=0, dur=50 * kernels + 50)]
    for at in range(kernels):
        link = {"correlation": at + 1, "stream": 7}
        events.append(dict(ph="X", cat="cuda_runtime", name="cudaLaunchKernel", tid=1, ts=50 * at, dur=5, args=link))
        events.append(dict(ph="X", cat="kernel", name=f"gemm{at % 99}", ts=50 * at + 9, dur=45, args=link))
    return traced(8, write_json("profile.json", {"traceEvents": events}))


def timeline(workers: int) -> Arguments:
    events: list[Any] = []
    for worker in range(workers):
        events.append(dict(ph="M", name="thread_name", pid=worker, tid=0, args={"name": "PP rank 0, TP rank 0"}))
        for at, work in enumerate(["forward-compute", "backward-compute"] * 32 + ["grads-reduce-scatter"]):
            events.append(dict(ph="X", cat=work, pid=worker, tid=0, ts=1000 * at, dur=990, args={"step": 1}))
    return traced(workers, write_json("timeline.json", events))


def model(layers: int) -> Arguments:
    config = json.loads((SAMPLES / "config.json").read_text())
    config.update(num_hidden_layers=layers, layer_types=config["layer_types"] * (layers // 2))
    return ["catalog", write_json("config.json", config)]


def requests(header: list[str], row: Callable[[int], str]) -> Callable[[int], Arguments]:
    def arguments(count: int) -> Arguments:
        traffic = {"trace": write("requests", [*header, *map(row, range(count))])}
        return ["check", site(32, jobs={"j": {"kind": "inference", "model": "llama3-8b", "tp": 1, "traffic": traffic}})]

    return arguments


request_table = requests(["TIMESTAMP,ContextTokens,GeneratedTokens"], lambda at: f"{date(at)},{99 + at % 999},99")
request_lines = requests(
    [], lambda at: json.dumps(dict(timestamp=999 * at, input_length=999, output_length=99, hash_ids=[0, at + 1]))
)


def outages(count: int) -> str:
    rows = (f"n{at % 512}|{date(600 * at)}|{date(600 * at + 900)}|DOWN|Not responding" for at in range(count))
    log = write("events.txt", ["NodeName|TimeStart|TimeEnd|State|Reason", *rows])
    return site(faults={"replay": log}, duration=f"{600 * count} s")


def weather(years: int) -> Arguments:
    rows = (f"{date(3600 * hour)},{hour % 24}" for hour in range(8760 * years))
    return ["check", site(32, cooling={"weather": write("weather.csv", ["time,drybulb_C", *rows])})]


def tracker(racks: int) -> Arguments:
    path = write("tracker.csv", ["rack,delivered,place", *(f"rack{at},2027-03-01,yes" for at in range(racks))])
    return ["check", site(racks * GPUS_IN_RACK, start="2027-03-22", bringup={"progress": path})]


def nemo_log(steps: int) -> Arguments:
    scenario = site(32, jobs={"j": {**TRAINING, "gpus": 32}})
    step_s = json.loads(rackcast("run", scenario, "--json"))["jobs"]["j"]["step_time_s"]
    rows = (f"iteration {at}/{steps} | train_step_timing in s: {step_s:.3f} |" for at in range(steps))
    return ["calibrate", write("nemo.log", rows), "--scenario", scenario]


def result_folder(faults: int) -> Arguments:
    rackcast("run", outages(faults), "--out", "results")
    return ["report", "results"]


def shards(variants: int) -> Arguments:
    """The records of a sweep of two variants are repeated."""
    rackcast("sweep", site(32), "--vary", "seed=1,2", "--out", "study")
    manifest = json.loads(Path("study/study.json").read_text())
    manifest["axes"][0]["values"] = [str(at) for at in range(variants)]
    write_json("study/study.json", manifest)
    heading, line, _ = Path("study/shards/1-of-1.jsonl").read_text().splitlines()
    rests = (json.dumps({**json.loads(line)["record"], "variant": at}) + "}\n" for at in range(variants))
    rows = (f'{{"crc32":"{zlib.crc32(rest.encode()):08x}","record":{rest[:-1]}' for rest in rests)
    write("study/shards/1-of-1.jsonl", [heading, *rows])
    return ["merge", "study"]


def saved_drill(moves: int) -> Arguments:
    rackcast("drill", "gpu-off-bus", "--seed", "1", "--script", write("moves", ["sinfo"] * moves), "--out", "drill")
    return ["drill", "drill", "--replay"]


ROWS: list[tuple[str, int, str, Callable[[int], Arguments]]] = [
    ("`ibnetdiscover -p`", 4096, "GPUs", ibnetdiscover),
    ("A cable sheet and its plan", 4096, "GPUs", cable_sheets),
    ("Graphviz DOT", 4096, "GPUs", dot),
    ("`topology.conf`", 4096, "GPUs", slurm("slurm-tree")),
    ("`topology.yaml`", 4096, "GPUs", slurm("slurm-yaml")),
    ("Host names, one by one", 1024, "hosts", host_names),
    ("`sacct`", 50000, "jobs", sacct),
    ("Standard Workload Format", 50000, "jobs", swf),
    ("A table of jobs", 50000, "jobs", job_table),
    ("A Chakra trace", 32, "ranks", chakra),
    ("A PyTorch profile", 10000, "kernels", profile),
    ("A timeline of stages", 128, "workers", timeline),
    ("`config.json`", 96, "layers", model),
    ("Requests in CSV", 50000, "requests", request_table),
    ("Requests in JSON lines", 20000, "requests", request_lines),
    ("`sacctmgr show event`", 5000, "outages", lambda count: ["check", outages(count)]),
    ("Weather", 2, "years", weather),
    ("A bring-up's tracker", 128, "racks", tracker),
    ("A NeMo log", 20000, "steps", nemo_log),
    ("A result folder", 1000, "faults", result_folder),
    ("A sweep's shards", 1000, "variants", shards),
    ("A saved drill", 80, "commands", saved_drill),
]


def measure(prepare: Callable[[int], Arguments], size: int) -> tuple[float, float]:
    """CPU seconds and peak megabytes. A child's peak starts at its parent's, so GNU time starts rackcast."""
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        command = ["/usr/bin/time", "-f", "%U %S %M", "-o", "cost", RACKCAST, *prepare(size)]
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        user_s, system_s, kibibytes = map(float, Path("cost").read_text().split())
    return user_s + system_s, kibibytes * 1024 / 1e6


def main() -> None:
    too_steep = []
    for name, size, unit, prepare in ROWS:
        if "".join(sys.argv[2:]) not in name:
            continue
        (usual_s, usual_mb), (large_s, large_mb) = measure(prepare, size), measure(prepare, 10 * size)
        costs = f"{usual_s:.2f} s, {usual_mb:.0f} MB | {large_s:.2f} s, {large_mb:.0f} MB"
        print(f"| {name} | {size:,} {unit} | {costs} |", flush=True)
        if large_s > MOST_GROWTH * max(usual_s, 0.02) or large_mb > MOST_GROWTH * usual_mb:
            too_steep.append(name)
    if too_steep:
        sys.exit("These grow much faster than their input: " + ", ".join(too_steep))


main()
