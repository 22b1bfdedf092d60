#!/usr/bin/python3
"""How often should the job checkpoint? Sweeps the interval with rackcast, and plots the goodput in goodput.png."""

import json
import pathlib
import subprocess
import tempfile
from typing import Any

import matplotlib.figure
import pandas

SCENARIO = pathlib.Path(__file__).with_name("site.json")
INTERVAL = "jobs.pretrain.checkpoint.interval"
STALL = "jobs.pretrain.checkpoint.stall"
GOODPUT = "jobs.pretrain.goodput"


def rackcast(command: str, *options: str) -> Any:
    """Runs a command on the scenario, and returns its summary. Errors go to the terminal, and raise an exception."""
    return json.loads(subprocess.check_output(["rackcast", command, SCENARIO, "--json", *options]))


def sweep() -> pandas.DataFrame:
    """A row for each pair of an interval and a stall. All the pairs meet the same faults."""
    with tempfile.TemporaryDirectory() as folder:
        rackcast("sweep", "--vary", f"{STALL}=10s,60s", "--vary", f"{INTERVAL}=5min..160min:x2",
                 "--show", GOODPUT, "--runs", "4", "--out", folder)
        table = pandas.read_csv(f"{folder}/table.csv")
    return table.assign(minutes=table[f"{INTERVAL}.si"] / 60, stall_s=table[f"{STALL}.si"])


def plot(table: pandas.DataFrame, path: str) -> None:
    figure = matplotlib.figure.Figure(figsize=(7, 4), layout="constrained")
    axes = figure.subplots()
    for stall_s, rows in table.groupby("stall_s"):
        axes.errorbar(rows["minutes"], 100 * rows[GOODPUT], yerr=100 * rows[f"{GOODPUT}.ci95"],
                      marker="o", capsize=3, label=f"{stall_s:.0f} s")
    axes.set(title="Goodput by checkpoint interval, with 95% intervals", xscale="log",
             xlabel="Minutes between checkpoints", ylabel="Goodput, %")
    axes.set_xticks(table["minutes"].unique(), [f"{minutes:.0f}" for minutes in table["minutes"].unique()])
    axes.minorticks_off()
    axes.legend(title="Stall of each checkpoint")
    figure.savefig(path)


def main() -> None:
    table = sweep()
    for stall_s, rows in table.groupby("stall_s"):
        best = rows.loc[rows[GOODPUT].idxmax()]
        automatic = rackcast("run", "--set", f"{STALL}={stall_s}s", "--set", f"{INTERVAL}=auto")["jobs"]["pretrain"]
        print(f"With a stall of {stall_s:.0f} s, the best interval tried is {best['minutes']:.0f} min, for a goodput "
              f"of {best[GOODPUT]:.1%}; \"auto\" takes {automatic['checkpoint_interval_s'] / 60:.0f} min.")
    plot(table, "goodput.png")
    print("Wrote goodput.png")


if __name__ == "__main__":
    main()
