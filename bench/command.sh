#!/usr/bin/env bash
# Measures the command beside the tools that it is compared with, on a real SQLite store.
#
# Usage: bench/command.sh [BINARY] [PART...]
# The parts are next, start, audit, decode and scale; the default is all of them.
# It needs hyperfine and GNU time. `scale` needs 2 GB of disk and 2 GB of memory.
set -euo pipefail

binary=$(dirname "$0")/../target/release/snowmint
if [[ -f ${1:-} ]]; then
    binary=$1
    shift
fi
binary=$(realpath "$binary")

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
ln -s "$binary" snowmint
export PATH=$work:$PATH SNOWMINT_STORE=sqlite://$work/ids.db SNOWMINT_LOG_LEVEL=warn
# The fastest locale for `sort`.
export LC_ALL=C

# Wide enough that its cap is not what is measured.
wide=time:41,worker:2,sequence:20
snowmint create wide --layout $wide 2>/dev/null

# The median time of a command line, in seconds.
seconds() {
    hyperfine --style none --runs "$1" --export-csv times.csv --command-name it "$2" 2>/dev/null
    awk -F, 'NR == 2 { print $4 }' times.csv
}

# The most memory that a command holds, in kilobytes.
kilobytes() {
    command time --format %M --output peak.txt "$@" >/dev/null
    cat peak.txt
}

# Prints what was measured, a formula's value, its unit and the target.
row() {
    awk -v what="$1" -v unit="$3" -v target="${4:-}" \
        "BEGIN { printf \"%-52s %9.2f %-6s %s\\n\", what, $2, unit, target }"
}

measure_next() {
    local count=20000000 first ours theirs
    first=$(snowmint next wide)
    ours=$(seconds 7 "snowmint next wide -n $count")
    theirs=$(seconds 7 "seq $first $((first + count - 1))")
    row "next -n $count" "$ours" s
    row "seq, as many numbers of that length" "$theirs" s
    row "next against seq" "$ours / $theirs" x "at most 2"
    row "next -n 200000000, memory" "$(kilobytes snowmint next wide -n 200000000) / 1024" MB "under 30"
}

measure_start() {
    row "one next, with the disk's syncs" "$(seconds 50 "snowmint next") * 1000" ms "under 30"
}

# Four nodes' logs of IDs, one after another.
make_ids() {
    local worker
    for worker in 3 1 2 0; do
        snowmint next wide --worker $worker -n $(($1 / 4))
    done >"$2"
}

measure_audit() {
    local file ours theirs
    make_ids 10000000 logged.txt
    shuf logged.txt >shuffled.txt
    sort logged.txt >sorted.txt
    for file in sorted logged shuffled; do
        ours=$(seconds 5 "snowmint audit --layout $wide $file.txt")
        theirs=$(seconds 2 "sort $file.txt | uniq -d")
        row "audit of 10 million, $file" "$ours" s
        row "sort | uniq -d against it" "$theirs / $ours" x "at least 3"
    done
    row "audit, memory for each ID" \
        "$(kilobytes snowmint audit --layout $wide shuffled.txt) * 1024 / 10000000" bytes "at most 20"
}

measure_decode() {
    local count
    for count in 100000 10000000; do
        row "decode of a stream of $count, memory" \
            "$(snowmint next wide -n $count | kilobytes snowmint decode --layout $wide) / 1024" MB constant
    done
}

measure_scale() {
    local small large
    make_ids 10000000 small.txt
    make_ids 100000000 large.txt
    small=$(seconds 5 "snowmint audit --layout $wide small.txt")
    large=$(seconds 3 "snowmint audit --layout $wide large.txt")
    row "audit of 100 million against 10 million" "$large / $small" x "at most 12"
}

(($# > 0)) || set -- next start audit decode scale
for part in "$@"; do
    case $part in
    next) measure_next ;;
    start) measure_start ;;
    audit) measure_audit ;;
    decode) measure_decode ;;
    scale) measure_scale ;;
    *)
        echo "$part is not a binary or a part; choose next, start, audit, decode or scale" >&2
        exit 2
        ;;
    esac
done
