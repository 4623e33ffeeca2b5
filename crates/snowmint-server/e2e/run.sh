#!/usr/bin/env bash
# Tests `snowmint serve` with real clients and a real browser. A missing tool is a failure.
#
#   run.sh         curl, grpcurl, promtool, grpcio, redis-py, ioredis and Chromium
#   run.sh more    Jedis, go-redis and schemathesis
set -euo pipefail
cd "$(dirname "$0")"

target=${CARGO_TARGET_DIR:-$(git rev-parse --show-toplevel)/target}
tools=$target/e2e
export PATH=$tools/venv/bin:$PATH:$tools/conda/bin
export PYTHONDONTWRITEBYTECODE=1

if [[ -z ${SNOWMINT:-} ]]; then
    # With the tests' features, so that nothing is compiled twice.
    cargo build --workspace --bins --tests
    export SNOWMINT=$target/debug/snowmint
fi
[[ -d $tools/venv ]] || python3 -m venv "$tools/venv"
install() { pip install --quiet --no-compile --disable-pip-version-check --requirement "$1"; }
install requirements.txt

# The stores go in memory, where no write can outlast the default store-timeout, as on a busy disk.
scratch=/dev/shm
[[ -w $scratch ]] || scratch=${TMPDIR:-/tmp}

if [[ ${1:-} == more ]]; then
    install more/requirements.txt
    TMPDIR=$scratch exec pytest more
fi

command -v grpcurl >/dev/null ||
    micromamba create --quiet --yes --prefix "$tools/conda" --channel conda-forge grpcurl
npm --prefix .. clean-install --silent --no-audit --no-fund

ruff check --no-cache
ruff format --no-cache --check
npm --prefix .. run --silent lint
TMPDIR=$scratch pytest --ignore more
npm --prefix .. test --silent
