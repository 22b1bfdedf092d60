"""Prometheus, on loopback, discovers a world's hosts and answers the queries of dcgm-exporter's stock dashboard."""

import json
import socket
import subprocess
import urllib.parse
from pathlib import Path
from typing import Any

from classroom_support import Server, fetch, play, wait_for

HOSTS, GPUS_OF_A_HOST = 144, 4
PICKED = '{instance=~"$instance", gpu=~"$gpu"}'

# The panels of grafana/dcgm-exporter-dashboard.json in github.com/NVIDIA/dcgm-exporter, and the range of a working GPU.
PANELS = {
    "DCGM_FI_DEV_GPU_TEMP" + PICKED: (40, 90),
    "avg(DCGM_FI_DEV_GPU_TEMP" + PICKED + ")": (40, 90),
    "DCGM_FI_DEV_POWER_USAGE" + PICKED: (500, 1450),
    "sum(DCGM_FI_DEV_POWER_USAGE" + PICKED + ")": (2 * 500, 2 * 1450),
    "DCGM_FI_DEV_SM_CLOCK" + PICKED + " * 1000000": (1e9, 3e9),
    "DCGM_FI_DEV_GPU_UTIL" + PICKED: (100, 100),
    "DCGM_FI_DEV_FB_USED" + PICKED: (10_000, 284_300),
    "DCGM_FI_PROF_PIPE_TENSOR_ACTIVE" + PICKED: (0.1, 0.9),
}


def start_prometheus(server: Server) -> tuple[subprocess.Popen[bytes], str]:
    """With the configuration of docs/prometheus.md."""
    token = {"type": "Bearer", "credentials": server.worlds()[0]["metrics"]}
    discovery = {"url": server.root + "metrics/targets", "authorization": token, "refresh_interval": "1s"}
    job = {"job_name": "drill", "scrape_interval": "2s", "authorization": token, "http_sd_configs": [discovery]}
    Path("prometheus.yml").write_text(json.dumps({"scrape_configs": [job]}))
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    options = ["--config.file=prometheus.yml", "--storage.tsdb.path=tsdb", f"--web.listen-address={address}"]
    return subprocess.Popen(["prometheus", *options, "--log.level=error"]), f"http://{address}/api/v1/"


def ask_prometheus(url: str, parameters: dict[str, str]) -> Any:
    """None while it is starting."""
    try:
        status, answer = fetch(url + "?" + urllib.parse.urlencode(parameters))
    except OSError:
        return None
    return json.loads(answer)["data"] if status == 200 else None


def check(server: Server, trainee: str, api: str) -> None:
    def query(text: str) -> list[Any]:
        return list((ask_prometheus(api + "query", {"query": text}) or {"result": []})["result"])

    wait_for(lambda: len(query("up == 1")) == HOSTS + 1)
    instances, gpus = (ask_prometheus(f"{api}label/{name}/values", {"match[]": "DCGM_FI_DEV_GPU_TEMP"}) for name in ["instance", "gpu"])
    assert len(instances) == HOSTS and gpus == ["0", "1", "2", "3"]
    for panel, (least, most) in PANELS.items():
        every = query(panel.replace("$instance", f"({'|'.join(instances)})").replace("$gpu", "(0|1|2|3)"))
        chosen = query(panel.replace("$instance", "rack2/tray3").replace("$gpu", "(1|2)"))
        assert (len(every), len(chosen)) == ((HOSTS * GPUS_OF_A_HOST, 2) if panel.startswith("DCGM") else (1, 1)), panel
        assert all(least <= float(series["value"][1]) <= most for series in chosen), (panel, chosen)
        assert not panel.startswith("DCGM") or all(series["metric"]["hostname"] == "rack2/tray3" for series in chosen)
    assert [series["metric"]["instance"] for series in query("rackcast_meter_watts")] == ["site"]

    play(trainee, "wait until 00:41", "power-cycle rack0/tray17")
    (fallen,) = wait_for(lambda: query('DCGM_FI_DEV_XID_ERRORS{err_code="79",err_msg="GPU has fallen off the bus"}'))
    assert "{instance}/gpu{gpu}".format(**fallen["metric"]) == server.cause()
    assert [series["metric"]["instance"] for series in wait_for(lambda: query("up == 0"))] == ["rack0/tray17"]


with Server("gpu-off-bus", "--seed", "3", "--set", "drill.paged=10 min", "--set", 'drill.solution=["wait"]', "--port", "0", "--out", "class") as room:
    ada = room.join("Ada")
    room.control(running=True, speed=0)
    secret = room.worlds()[0]["metrics"]
    assert fetch(room.root + "metrics/targets")[0] == 404 and fetch(f"{room.root}metrics?token={secret}&host=rack0")[0] == 404
    assert fetch(f"{room.root}metrics/targets?token={secret}")[0] == 200
    scraper, address = start_prometheus(room)
    try:
        check(room, ada, address)
    finally:
        scraper.terminate()
        scraper.wait()
