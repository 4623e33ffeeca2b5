#!/usr/bin/env bash
# Checks what applications rely on when they build Snowmint, with the oldest Rust that it supports.
#
#   library.sh               every check
#   library.sh CHECK...      some of: dependencies isolation features oldest_rust docs api platforms
#   library.sh update_api    rewrites the snapshot of the API
set -euo pipefail
cd "$(dirname "$0")/.."

snapshot=crates/snowmint/public-api.txt
published=(--package snowmint-core --package snowmint --package snowmint-server --package snowmint-cli)
linux=$(uname -m)-unknown-linux-gnu
macos=aarch64-apple-darwin
windows=x86_64-pc-windows-msvc
rust=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
work=${CARGO_TARGET_DIR:-$PWD/target}/library
json=$work/build/$macos/doc
has_docs=

fail() {
    echo "$*" >&2
    exit 1
}

install_tools() {
    local tools=$work/rust-$rust
    if [[ ! -x $tools/bin/cargo-machete ]]; then
        command -v micromamba >/dev/null ||
            fail "micromamba is not on the PATH; install it, so that it can fetch Rust $rust"
        micromamba create --quiet --yes --prefix "$tools" --channel conda-forge \
            "rust=$rust" "rust-std-$macos=$rust" "rust-std-$windows=$rust" cargo-deny=0.19 cargo-machete=0.9
    fi
    export PATH=$tools/bin:$PATH
}

# Type-checks for a platform. No C is compiled or linked: SQLite is taken to be installed, and
# ring's build script is left out. Warnings are errors, in Snowmint's own crates.
on() {
    local platform=$1 command=$2 ring
    shift 2
    ring=$(cargo pkgid ring)
    ring=${ring##*@}
    LIBSQLITE3_SYS_USE_PKG_CONFIG=1 SQLITE3_LIB_DIR=$work RUSTFLAGS='--deny warnings' \
        cargo "$command" --quiet --locked --target "$platform" \
        --config "target.$platform.ring_core_${ring//./_}_.rustc-link-lib=[]" "$@"
}

# The tool of the API snapshot is outside the workspace, and so outside its lints.
lint_tool() {
    cargo fmt --check --manifest-path .ci/api/Cargo.toml
    cargo clippy --quiet --locked --manifest-path .ci/api/Cargo.toml -- --deny warnings
}

# Licences are permissive, and every dependency is used.
dependencies() {
    cargo deny --locked check --config .ci/deny.toml licenses
    cargo-machete crates .ci/api
}

# No feature brings in a server, or the driver of another store.
isolation() {
    local -A drivers=(
        [sqlite]='sqlx-sqlite libsqlite3-sys'
        [postgres]='sqlx-postgres'
        [mysql]='sqlx-mysql'
        [zookeeper]='zookeeper-client'
        [remote]='hyper'
    )
    local feature store crate tree
    for feature in '' $library_features; do
        tree=$(cargo tree --locked --package snowmint --features "$feature" --target all \
            --edges normal,build --prefix none --format '{p} {f}')
        for store in "${!drivers[@]}"; do
            for crate in ${drivers[$store]}; do
                if grep --quiet "^$crate " <<<"$tree"; then
                    [[ $store == "$feature" ]] || fail "features [$feature] bring in $crate"
                else
                    [[ $store != "$feature" ]] || fail "$store has lost $crate; name its driver in $0"
                fi
            done
        done
        if grep --extended-regexp '^(snowmint-server|axum|tonic|clap) |^hyper .*server' <<<"$tree"; then
            fail "features [$feature] bring in part of the server or the command"
        fi
    done
}

# The library builds with no feature, and with each alone. So does the command.
features() {
    local feature
    for feature in '' $library_features; do
        echo "features [$feature]"
        on "$linux" check --package snowmint --features "$feature"
    done
    on "$linux" check --package snowmint-cli --no-default-features
}

# Each platform has all dependencies checked anew, which takes minutes. `features` covers Linux, so
# this is for macOS, and `docs` and `platforms` reuse it.
oldest_rust() {
    on "$macos" check "${published[@]}" --all-features
}

# rustdoc gives the same warnings for JSON as for HTML, so one run serves `api` too.
docs() {
    [[ -z $has_docs ]] || return 0
    rm -f "$json"/*.json
    RUSTDOCFLAGS='--deny warnings -Z unstable-options --output-format json' \
        on "$macos" doc "${published[@]}" --all-features --no-deps
    has_docs=yes
}

print_api() {
    docs
    cargo run --quiet --locked --manifest-path .ci/api/Cargo.toml -- "$json"
}

api() {
    lint_tool
    print_api >"$work/api.txt"
    diff --unified=0 "$snapshot" "$work/api.txt" ||
        fail "the API has changed; if every program that built before still does, run: $0 update_api"
}

update_api() {
    print_api >"$work/api.txt"
    cp "$work/api.txt" "$snapshot"
}

platforms() {
    echo "$macos"
    oldest_rust
    echo "$windows"
    on "$windows" check --package snowmint --features "$library_features"
}

install_tools
export CARGO_TARGET_DIR=$work/build CARGO_INCREMENTAL=0
# rustdoc's JSON is unstable. This is set throughout, since a change of it rebuilds dependencies.
export RUSTC_BOOTSTRAP=snowmint,snowmint_core,snowmint_server
# Those that start with `__` are private to the server.
library_features=$(cargo metadata --no-deps --format-version 1 |
    jq --raw-output --exit-status '.packages[] | select(.name == "snowmint") | .features | keys[] |
        select(startswith("__") | not)')

(($# > 0)) || set -- dependencies isolation features oldest_rust docs api platforms
for check in "$@"; do
    [[ $(type -t "$check") == function ]] || fail "there is no check $check; see the top of $0"
    printf '\n-- %s (at %d s)\n' "$check" "$SECONDS"
    "$check"
done
