#!/usr/bin/env bash
# Tries each way to install, as a user would, from a folder outside the checkout. It needs jq, man and
# python3-venv.
#
#   try-install.sh packages    the command and a fresh application, from `cargo package`
#   try-install.sh git         the same, from the last commit by its file:// URL
#   try-install.sh archive     the binary archive, unpacked elsewhere
#   try-install.sh wheel       the command's wheel, in a new Python environment
#   try-install.sh             all of them
set -euo pipefail
cd "$(dirname "$0")/.."

checkout=$PWD
metadata=$(cargo metadata --no-deps --format-version 1)
version=$(jq --raw-output '.packages[] | select(.name == "snowmint").version' <<<"$metadata")
mapfile -t published < <(jq --raw-output '.packages[] | select(.publish != []).name' <<<"$metadata")
# Debug builds with the checkout's folder and profile, so that each dependency is compiled once.
CARGO_TARGET_DIR=$(jq --raw-output .target_directory <<<"$metadata")
export CARGO_TARGET_DIR CARGO_PROFILE_DEV_DEBUG=false

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export XDG_STATE_HOME=$work/state

fail() {
    echo "$*" >&2
    exit 1
}

# Runs a command that must print three different IDs.
expect_ids() {
    local ids
    ids=$("$@")
    [[ $(sort --unique <<<"$ids" | grep --count --line-regexp '[0-9]\+') == 3 ]] ||
        fail "$* printed no three IDs, but: $ids"
    echo "ok: $*"
}

# The arguments tell `cargo install` where the command comes from.
try_command() {
    # With the checkout's own setting, cargo would take a clone's builds for the checkout's.
    CARGO_INCREMENTAL=0 cargo install --quiet --locked --debug --root "$PWD/root" "$@"
    expect_ids root/bin/snowmint next -n 3
}

# The argument is the TOML that says where the library comes from.
try_application() {
    cargo new --quiet --vcs none application
    echo "snowmint = { $1, features = [\"sqlite\"] }" >>application/Cargo.toml
    cat >application/src/main.rs <<'RUST'
use snowmint::{Definition, Mint};

fn main() -> snowmint::Result<()> {
    let mint = Mint::open("sqlite://ids.db")?;
    mint.create("orders", Definition::snowflake())?;
    let orders = mint.generator("orders")?;
    for _ in 0..3 {
        println!("{}", orders.next_id()?);
    }
    mint.close()
}
RUST
    # The versions that are tested, and compiled already.
    cp "$checkout/Cargo.lock" application
    expect_ids cargo run --quiet --manifest-path application/Cargo.toml
}

try_packages() {
    local crate file
    # Installing them is the verification.
    cargo package --quiet --locked --allow-dirty --no-verify --manifest-path "$checkout/Cargo.toml" \
        "${published[@]/#/--package=}"
    # The packages name one another as releases in the registry, for which they stand in here.
    mkdir .cargo
    echo '[patch.crates-io]' >.cargo/config.toml
    for crate in "${published[@]}"; do
        tar --extract --file "$CARGO_TARGET_DIR/package/$crate-$version.crate" --touch
        for file in README.md LICENSE-MIT LICENSE-APACHE; do
            cmp "$crate-$version/$file" "$checkout/$file"
        done
        if [[ -f $crate-$version/src/lib.rs ]]; then
            echo "$crate.path = \"$crate-$version\"" >>.cargo/config.toml
        fi
    done
    cargo update --quiet --workspace --manifest-path "snowmint-cli-$version/Cargo.toml"
    try_command --path "snowmint-cli-$version"
    try_application "version = \"$version\""
}

try_git() {
    local commit
    commit=$(git -C "$checkout" rev-parse HEAD)
    try_command --git "file://$checkout" --rev "$commit" snowmint-cli
    try_application "git = \"file://$checkout\", rev = \"$commit\""
}

try_archive() {
    # The binary that the tests run, which is built already. The other ways build their own.
    "$checkout/packaging/archive.sh" dev --workspace --bins --tests
    cp "$CARGO_TARGET_DIR/dist/snowmint-$version"-*.tar.gz* .
    sha256sum --check ./*.sha256
    tar --extract --file ./*.tar.gz --strip-components 1
    expect_ids bin/snowmint next -n 3
    [[ $(man --manpath share/man snowmint-next) == *--count* ]] || fail "the manual page lacks --count"
    bash -c 'source share/bash-completion/completions/snowmint && complete -p snowmint >/dev/null'
}

try_wheel() {
    python3 -m venv venv
    MATURIN_PEP517_ARGS='--profile dev' venv/bin/pip wheel --quiet --disable-pip-version-check \
        "$checkout/crates/snowmint-cli"
    PATH=/usr/bin:/bin venv/bin/pip install --quiet --disable-pip-version-check --no-index ./*.whl
    expect_ids venv/bin/snowmint next -n 3
}

(($# > 0)) || set -- packages git archive wheel
for way in "$@"; do
    [[ $way == @(packages|git|archive|wheel) ]] ||
        fail "\"$way\" is no way to install; choose packages, git, archive or wheel"
    mkdir "$work/$way"
    cd "$work/$way"
    "try_$way"
done
