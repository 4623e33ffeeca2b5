# What each language's check.sh starts with. It leaves the caller in its own folder.
# shellcheck shell=bash
set -euo pipefail
cd "$(dirname "$0")"

sdk=$(dirname "$PWD")
target=${CARGO_TARGET_DIR:-$sdk/../target}
export PATH=$target/sdk/venv/bin:$PATH PYTHONDONTWRITEBYTECODE=1

if [[ -z ${SNOWMINT:-} ]]; then
    # With the tests' features, so that nothing is compiled twice.
    cargo build --workspace --lib --bins --tests
    export SNOWMINT=$target/debug/snowmint
fi

# The stores go in memory, where no write can outlast the default store-timeout, as on a busy disk.
scratch=/dev/shm
[[ -w $scratch ]] || scratch=${TMPDIR:-/tmp}

# The checks may run side by side, and share one environment.
install_python_packages() {
    mkdir -p "$target/sdk"
    (
        flock 9
        [[ -d $target/sdk/venv ]] || python3 -m venv "$target/sdk/venv"
        "$target/sdk/venv/bin/pip" install --quiet --no-compile --disable-pip-version-check --requirement "$1"
    ) 9>"$target/sdk/lock"
}

# Runs the cases that every client must pass, given the command that starts its driver.
run_cases() {
    install_python_packages "$sdk/requirements.txt"
    TMPDIR=$scratch pytest --config-file "$sdk/cases/pytest.ini" "$sdk/cases" --driver="$1"
}

# Prints the Nth block in a language from a page of the manual, so that it can be run as it stands.
example() {
    awk -v fence="\`\`\`$2" -v wanted="${3:-1}" '
        $0 == "```" { is_inside = 0 }
        is_inside { print; is_found = 1 }
        $0 == fence { is_inside = ++count == wanted }
        END { exit !is_found }' "$sdk/../docs/$1"
}

# Starts a server for such an example. It sets `url`, and `server` for the caller to kill.
serve_in_memory() {
    exec 3< <(exec "$SNOWMINT" serve --store memory: --listen 127.0.0.1:0 --log-level error)
    # shellcheck disable=SC2034
    server=$!
    # shellcheck disable=SC2034
    read -r _ _ url <&3
}
