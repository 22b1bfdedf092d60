#!/bin/sh
# What an installed rackcast must be able to do, with a step for each library and each place that finds the program's
# own path. It writes into the current folder, and the same files and text wherever the program is installed.
# Usage: main_job.sh PREFIX, with that prefix's rackcast on the PATH. It needs only a bare system's tools.
set -eu
doc=$1/share/doc/rackcast

rackcast run "$doc/scenarios/tray-failure.json" --out demo
rackcast init my.json
rackcast plan my.json --out plan
rackcast collective my.json --op all_reduce --gpus 16 -b 1G -e 1G --solver native
rackcast check "$doc/examples/eviction/episode.json" --quiet
printf 'sinfo\nquit\n' | rackcast drill gpu-off-bus --seed 7 --out typed
rackcast drill gpu-off-bus --solution --out solved

# A fault log as PowerShell saves it, in UTF-16.
printf '\377\376' >faults.csv
printf '%s\n' host,start,end 'rack0/tray1,2026-01-01 01:00,2026-01-01 02:00' \
    'rack0/tray2,2026-01-01 02:30,2026-01-01 03:00' 'rack1/tray2,2026-01-01 04:00,2026-01-01 06:00' |
    sed -z 's/./&\x00/g' >>faults.csv
rackcast fit my.json --set faults.replay=faults.csv

# Slurm's scripts must start the program with none of this shell's settings.
rackcast sweep my.json --vary seed=1,2 --slurm 1 --out study >/dev/null
env -i PATH=/usr/bin:/bin SLURM_ARRAY_TASK_ID=1 sh study/shard.sbatch >/dev/null
env -i PATH=/usr/bin:/bin sh study/merge.sbatch >/dev/null

for file in demo/report.html demo/series.h5 plan/plan.xlsx study/summary.json "$1/share/man/man1/"rackcast.1* \
    "$1/share/bash-completion/completions/rackcast"; do
    [ -s "$file" ] || { echo "$file is missing" >&2; exit 1; }
done
grep -q "Permission is hereby granted" "$doc/copyright"
rm -r study # it holds paths and times
