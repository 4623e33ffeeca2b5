#!/usr/bin/env bash
# Builds a Linux archive of the command for this machine's processor, in target/dist, with its
# checksum. It needs jq and binutils. The last line names the oldest glibc that the binary runs on.
#
#   archive.sh [PROFILE [OPTION...]]    a cargo profile, `optimized` unless given, and more options
#                                       for `cargo build`
#   SNOWMINT_PORTABLE=1 archive.sh      for glibc 2.17, with cargo-zigbuild
set -euo pipefail
cd "$(dirname "$0")/.."

host=$(rustc --print host-tuple)
if [[ $host != *-linux-gnu* ]]; then
    echo "this script builds on Linux with glibc, and Rust's host is $host" >&2
    exit 1
fi
metadata=$(cargo metadata --locked --format-version 1 --no-deps)
version=$(jq --raw-output '.packages[] | select(.name == "snowmint-cli").version' <<<"$metadata")
dist=$(jq --raw-output .target_directory <<<"$metadata")/dist
name=snowmint-$version-linux-${host%%-*}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
root=$work/$name
snowmint=$root/bin/snowmint
doc=$root/share/doc/snowmint

add_binary() {
    local built build=(build)
    [[ -z ${SNOWMINT_PORTABLE:-} ]] || build=(zigbuild --target "$host.2.17")
    built=$(cargo "${build[@]}" --locked --package snowmint-cli --message-format json-render-diagnostics --profile "$@" |
        jq --raw-output 'select(.target.name == "snowmint" and (.profile.test | not)).executable // empty')
    install -D "$built" "$snowmint"
}

add_completions() {
    "$snowmint" completions "$1" | install -D --mode 644 /dev/stdin "$root/share/$2"
}

add_manual() {
    mkdir -p "$root/share/man/man1" "$doc"
    "$snowmint" write-man-pages "$root/share/man/man1"
    git ls-files -z README.md CHANGELOG.md 'LICENSE-*' docs deploy sdk/README.md crates/snowmint-server/proto |
        xargs -0 cp --parents --target-directory "$doc"
}

add_binary "${@:-optimized}"
add_completions bash bash-completion/completions/snowmint
add_completions zsh zsh/site-functions/_snowmint
add_completions fish fish/vendor_completions.d/snowmint.fish
add_manual
packaging/licenses.sh snowmint-cli >"$doc/THIRD-PARTY-LICENSES"

mkdir -p "$dist"
tar --create --gzip --file "$dist/$name.tar.gz" --directory "$work" --sort name \
    --owner 0 --group 0 --numeric-owner --mode u=rwX,go=rX --mtime "@$(git log -1 --format=%ct)" "$name"
(cd "$dist" && sha256sum "$name.tar.gz" >"$name.tar.gz.sha256")

glibc=$(readelf --version-info "$snowmint" | grep -oP 'Name: GLIBC_\K[0-9.]+' | sort --version-sort | tail -1)
echo "$dist/$name.tar.gz needs glibc $glibc or later"
