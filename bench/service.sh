#!/usr/bin/env bash
# Measures the server beside nginx and Redis, on a real SQLite store and on loopback.
#
# Usage: bench/service.sh [PART...]
# The parts are http, resp, remote, latency, memory and soak; the default is all but soak, which takes
# ten minutes. It needs two cores, wrk, nginx, redis-server, redis-benchmark and
# `cargo build --release --workspace`; BINARIES names another folder than target/release.
#
# Each server has one thread on core 0, and the load comes from core 1. A cost is the server's user
# and system time over the requests that it answered. Servers take turns for nine rounds, and a
# figure is the median of the rounds' costs, or of their ratios.
set -euo pipefail

binaries=$(realpath "${BINARIES:-$(dirname "$0")/../target/release}")
work=$(mktemp -d)
servers=()
trap 'kill "${servers[@]}" 2>/dev/null || true; wait; rm -rf "$work"' EXIT
cd "$work"
export PATH=$binaries:$PATH:/usr/sbin SNOWMINT_STORE=sqlite://$work/ids.db SNOWMINT_LOG_LEVEL=error
ulimit -n 20000
rounds=9

# Wide enough that its cap is not what is measured.
snowmint create wide --layout time:41,worker:2,sequence:20 2>/dev/null
snowmint create orders --kind segment 2>/dev/null
# At 50,000 requests a second, this is refilled five times a second.
snowmint create refilled --kind segment --step 10000 --max-step 10000 2>/dev/null

# A port that nothing listens on, below those that clients get.
free_port() {
    local port=$((10000 + RANDOM % 22000))
    if (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; then free_port; else echo $port; fi
}

# Runs a server until the script ends, waits for its port, and sets `pid`.
start() {
    "${@:2}" >>log 2>&1 &
    pid=$!
    servers+=("$pid")
    until (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; do
        kill -0 $pid || { cat log >&2 && exit 1; }
        sleep 0.1
    done
}

# Starts a fresh node under the given command, and sets `node`, `http` and `resp`.
start_node() {
    http=$(free_port) resp=$(free_port)
    start "$resp" "$@" snowmint serve --listen "127.0.0.1:$http" --resp-listen "127.0.0.1:$resp"
    node=$pid
}

# Prints what was measured, a formula's value, its unit and the target.
row() {
    awk -v what="$1" -v unit="$3" -v target="${4:-}" \
        "BEGIN { printf \"%-52s %9.2f %-6s %s\\n\", what, $2, unit, target }"
}

nanoseconds_used() {
    cat "/proc/$1"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f", sum }'
}

megabytes() {
    awk '/^VmRSS/ { print $2 / 1024 }' "/proc/$1/status"
}

# Adds a line to the file $1: the microseconds of process $2 for each request of the given load.
cost() {
    local before requests
    before=$(nanoseconds_used "$2")
    requests=$("${@:3}")
    awk "BEGIN { print ($(nanoseconds_used "$2") - $before) / $requests / 1000 }" >>"$1"
}

median() {
    sort -g "$@" | sed -n "$((rounds / 2 + 1))p"
}

ratio() {
    paste "$1" "$2" | awk '{ print $1 / $2 }' | median
}

# Each load prints how many requests it made, and fails if any was refused.
get() {
    taskset -c 1 wrk --threads 1 --connections 64 --duration 1s "http://127.0.0.1:$1" |
        awk '/Non-2xx|Socket errors/ { exit 1 } / requests in / { print $1 }'
}

incr() {
    taskset -c 1 redis-benchmark -h 127.0.0.1 -p "$1" -c 64 -P "$2" -n "$3" -q INCR "${4:-wide}" >>log 2>&1 &&
        echo "$3"
}

# Sets `nginx` and `port`.
start_nginx() {
    port=$(free_port)
    cat >nginx.conf <<END
daemon off; master_process off; pid $work/nginx.pid;
events {}
http {
    access_log off; keepalive_requests 1000000000;
    $(printf "%s_temp_path $work; " client_body proxy fastcgi uwsgi scgi)
    server {
        listen 127.0.0.1:$port; default_type application/json;
        return 200 '{"ids":["129876543210987654"]}';
    }
}
END
    start "$port" taskset -c 0 nginx -e stderr -c "$work/nginx.conf"
    nginx=$pid
}

measure_http() {
    local port nginx round
    start_nginx
    start_node taskset -c 0
    for ((round = 0; round < rounds; round++)); do
        cost nginx.us "$nginx" get "$port/v1/ids/wide"
        cost one.us "$node" get "$http/v1/ids/wide"
        cost thousand.us "$node" get "$http/v1/ids/wide?count=1000"
    done
    row "nginx, a fixed string" "$(median nginx.us)" us
    row "HTTP, one ID" "$(median one.us)" us
    row "HTTP, 1,000 IDs" "$(median thousand.us)" us
    row "one ID against nginx" "$(ratio one.us nginx.us)" x "at most 1.15"
    row "1,000 IDs against one" "$(ratio thousand.us one.us)" x "at most 4"
}

measure_resp() {
    local port redis round
    port=$(free_port)
    start "$port" taskset -c 0 redis-server --bind 127.0.0.1 --port "$port" --save ''
    redis=$pid
    start_node taskset -c 0
    for ((round = 0; round < rounds; round++)); do
        cost redis.us "$redis" incr "$port" 1 100000
        cost incr.us "$node" incr "$resp" 1 100000
        cost segment.us "$node" incr "$resp" 1 100000 orders
        cost redis64.us "$redis" incr "$port" 64 1600000
        cost incr64.us "$node" incr "$resp" 64 1600000
    done
    row "Redis, INCR" "$(median redis.us)" us
    row "INCR" "$(median incr.us)" us
    row "INCR of a segment" "$(median segment.us)" us
    row "Redis, INCR pipelined by 64" "$(median redis64.us) * 1000" ns
    row "INCR pipelined by 64" "$(median incr64.us) * 1000" ns
    row "INCR against Redis" "$(ratio incr.us redis.us)" x "at most 0.95"
    row "INCR of a segment against Redis" "$(ratio segment.us redis.us)" x "at most 0.95"
    row "pipelined against Redis" "$(ratio incr64.us redis64.us)" x "at most 0.5"
}

measure_remote() {
    local kind direct remote
    start_node env
    snowmint-bench service remote "$SNOWMINT_STORE" "http://127.0.0.1:$http" >remote.ns
    while read -r kind direct remote; do
        row "$kind ID, direct store" "$direct" ns
        row "$kind ID, remote store" "$remote" ns
        row "remote against direct" "$remote / $direct" x "at most 1.05"
    done <remote.ns
}

# Adds a line to the file $1.open: the rate reached, p50, p99, p99.9 and the longest.
open_loop() {
    # The first request waits for the namespace's first grant.
    snowmint-bench service hold "127.0.0.1:$2" "/v1/ids/$1" 1 0 >/dev/null
    taskset -c 1 snowmint-bench service open-loop "127.0.0.1:$2" "/v1/ids/$1" 50000 2 >>"$1.open"
}

# nginx shows how much of the delay is the machine's.
measure_latency() {
    local port nginx round name column titles=(- requests p50 p99 p99.9)
    start_nginx
    start_node taskset -c 0
    for ((round = 0; round < rounds; round++)); do
        open_loop nginx "$port"
        open_loop default "$http"
        open_loop refilled "$http"
    done
    for name in nginx default refilled; do
        row "open loop, $name: requests" "$(cut -d' ' -f1 $name.open | median)" /s
        for column in 2 3 4; do
            row "  ${titles[column]}" "$(cut -d' ' -f$column $name.open | median)" us
        done
        row "  longest in any round" "$(cut -d' ' -f5 $name.open | sort -g | tail -1)" us
    done
}

measure_memory() {
    start_node env
    sleep 3
    row "memory, idle" "$(megabytes "$node")" MB "under 30"
    snowmint-bench service hold "127.0.0.1:$http" /v1/ids/default 10000 2 | {
        read -r
        row "memory, 10,000 connections that have each drawn" "$(megabytes "$node")" MB "under 200"
    }
}

# Each minute has new connections, Redis and remote callers, and many refills.
measure_soak() {
    local minute
    start_node env
    for minute in {1..10}; do
        snowmint-bench service open-loop "127.0.0.1:$http" "/v1/ids/refilled?count=10" 2000 60 >/dev/null
        incr "$resp" 1 10000 >/dev/null
        snowmint next --store "http://127.0.0.1:$http" >/dev/null
        row "memory after minute $minute of 2,000 requests a second" "$(megabytes "$node")" MB flat
    done
}

(($# > 0)) || set -- http resp remote latency memory
for part in "$@"; do
    case $part in
    http) measure_http ;;
    resp) measure_resp ;;
    remote) measure_remote ;;
    latency) measure_latency ;;
    memory) measure_memory ;;
    soak) measure_soak ;;
    *)
        echo "$part is not a part; choose http, resp, remote, latency, memory or soak" >&2
        exit 2
        ;;
    esac
    kill "${servers[@]}"
    wait
    servers=()
done
