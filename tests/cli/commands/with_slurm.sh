#!/usr/bin/env bash
# Starts a Slurm of one node on loopback, runs the command that it is given, waits for the queue to empty, and stops it.
set -euo pipefail
PATH=$PATH:/usr/sbin
unset "${!SLURM_@}" "${!SBATCH_@}"

# The daemons bind to whatever the host's name resolves to.
host=$(hostname -s)
addresses=$(getent ahosts "$host" || true)
if [[ -z $addresses ]] || grep -qvE '^(127\.|::1 )' <<<"$addresses"; then
    echo "$host does not resolve to loopback alone, so Slurm is not started; map it to 127.0.0.1 in /etc/hosts" >&2
    exit 1
fi

site=$(mktemp -d /tmp/rackcast-slurm-XXXXXX)
chmod 755 "$site" # munged wants its socket within everyone's reach
daemons=()        # the last to start comes first

stop() {
    local status=$?
    [[ $status -eq 0 ]] || tail -n 5 "$site"/*.log >&2 || true
    for daemon in "${daemons[@]}"; do
        kill "$daemon" 2>/dev/null || true
        wait "$daemon" || true
    done
    rm -rf "$site"
}
trap stop EXIT

start() {
    "$@" >"$site/$1.log" 2>&1 &
    daemons=("$!" "${daemons[@]}")
}

# The limit of five minutes is there only so that a fault cannot hang the tests.
await() {
    local deadline=$((SECONDS + 300))
    until "$@"; do
        for daemon in "${daemons[@]}"; do kill -0 "$daemon"; done
        ((SECONDS < deadline)) || { echo "gave up waiting for: $*" >&2; exit 1; }
        sleep 0.1
    done
}

listeners() { ss -Hltunp | grep -E "pid=($(IFS='|'; echo "${daemons[*]}"))," | awk '{print $5}' || true; }
both_listen() { (($(listeners | wc -l) >= 2)); }
node_is_idle() { [[ $(sinfo -h -o %T) == idle ]]; }
queue_is_empty() { local jobs && jobs=$(squeue -h) && [[ -z $jobs ]]; }

# Below the range that the kernel hands out.
port=$((20000 + 2 * (RANDOM % 5000)))
while [[ -n $(ss -Htan "sport = :$port or sport = :$((port + 1))") ]]; do port=$((port + 2)); done

export SLURM_CONF=$site/slurm.conf
cat >"$SLURM_CONF" <<END
ClusterName=test
SlurmctldHost=$host(127.0.0.1)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthInfo=socket=$site/munge.socket
StateSaveLocation=$site/state
SlurmdSpoolDir=$site/spool
SlurmctldPidFile=$site/slurmctld.pid
SlurmdPidFile=$site/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MessageTimeout=60
MailProg=/bin/true
NodeName=n1 NodeHostname=$host NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=n1 Default=YES
END
mkdir "$site"/{state,spool}
mungekey --create --keyfile "$site/munge.key"
start munged --foreground --socket "$site/munge.socket" --key-file "$site/munge.key" --pid-file "$site/munge.pid" \
    --seed-file "$site/munge.seed"
await test -S "$site/munge.socket"
start slurmctld -D
start slurmd -D -N n1
await both_listen
if listeners | grep -vE '^(127\.|\[::1\])' >&2; then
    echo "Slurm listens beyond loopback" >&2
    exit 1
fi
echo "Slurm listens only on loopback"
await node_is_idle

"$@"
await queue_is_empty
