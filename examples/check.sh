#!/usr/bin/env bash
# Lints the clients and tests them against real servers. It needs a JDK, checkstyle and python3-venv.
set -euo pipefail
cd "$(dirname "$0")"

target=${CARGO_TARGET_DIR:-$PWD/../target}
venv=$target/e2e/venv
[[ -d $venv ]] || python3 -m venv "$venv"
export PATH=$venv/bin:$PATH PYTHONDONTWRITEBYTECODE=1 CLASSPATH=$target/e2e/classes
pip install --quiet --no-compile --disable-pip-version-check --requirement requirements.txt
if [[ -z ${SNOWMINT:-} ]]; then
    # With the tests' features, so that nothing is compiled twice.
    cargo build --workspace --bins --tests
    export SNOWMINT=$target/debug/snowmint
fi

ruff check --no-cache
ruff format --no-cache --check
mypy python
mkdir -p "$CLASSPATH"
javac -Xlint:all -Werror --release 17 -d "$CLASSPATH" java/IdClient.java
# Google's rules only warn, which leaves the exit code at 0.
report=$(checkstyle -c /usr/share/checkstyle/google_checks.xml java)
if [[ $report == *'[WARN]'* ]]; then
    echo "$report" >&2
    exit 1
fi
# The stores go in memory, where no write can outlast the default store-timeout, as on a busy disk.
[[ ! -w /dev/shm ]] || export TMPDIR=/dev/shm
pytest
