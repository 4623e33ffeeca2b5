#!/usr/bin/env bash
# Prints the licences of the crates that are linked into a package on this platform. Most of them
# ask to go with any binary that is passed on. It needs jq.
#
#   licenses.sh PACKAGE    snowmint-cli, snowmint-python or snowmint-java
set -euo pipefail
cd "$(dirname "$0")/.."

package=${1:?name a package: snowmint-cli, snowmint-python or snowmint-java}
used=$(cargo tree --locked --package "$package" --edges normal,no-proc-macro --prefix none | cut -d ' ' -f 1,2)
cargo metadata --locked --format-version 1 --filter-platform "$(rustc --print host-tuple)" |
    jq --raw-output --arg used "$used" '
        .packages[] | select(.source) | "\(.name) v\(.version)" as $crate
        | select($crate | IN($used | split("\n")[]))
        | [$crate, .license // "see below", (.manifest_path | rtrimstr("/Cargo.toml"))] | @tsv
    ' | while IFS=$'\t' read -r crate licence folder; do
    printf '\n======== %s (%s)\n\n' "$crate" "$licence"
    find "$folder" -maxdepth 1 -type f -regextype egrep -iregex '.*/(licen[cs]e|copy|notice)[^/]*' -print0 |
        sort -z | xargs -0 --no-run-if-empty awk 1
done
