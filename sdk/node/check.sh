#!/usr/bin/env bash
# Lints and tests the Node client. With UPDATE_EXPECT=1 it first rewrites the snapshot of its API.
# shellcheck source=sdk/common.sh
source "$(dirname "$0")/../common.sh"

export npm_config_audit=false npm_config_fund=false npm_config_update_notifier=false
work=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null || true; rm -rf "$work"' EXIT

public_api() {
    cat dist/{index,api,client,error}.d.ts | grep -v -E '^(import |\s*/?\*)'
}

if grep '"resolved"' package-lock.json bench/package-lock.json; then
    echo "a lock file names a registry; write it again with omit-lockfile-registry-resolved" >&2
    exit 1
fi

# From nothing, as for a user: packing fetches the compiler and builds.
rm -rf node_modules build
npm pack --loglevel warn --pack-destination "$work"
node_modules/.bin/tsc --project test
node_modules/.bin/eslint --max-warnings 0 .
[[ -z ${UPDATE_EXPECT:-} ]] || public_api >public-api.txt
public_api | diff -u public-api.txt -
timeout 5m node --test build/*.test.?js
run_cases "node build/driver.mjs"

# The manual's first example, on the packed files.
serve_in_memory
cd "$work"
npm install --prefix . ./snowmint-*.tgz
example node.md js | sed "s|http://127.0.0.1:7669|$url|" >first.mjs
timeout 5m node first.mjs | grep -x -E '[0-9]{15,19}n'
