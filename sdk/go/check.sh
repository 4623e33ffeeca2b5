#!/usr/bin/env bash
# Lints and tests the Go client. With UPDATE_EXPECT=1 it first rewrites the snapshot of its API.
# shellcheck source=sdk/common.sh
source "$(dirname "$0")/../common.sh"

# Most of the time goes into compiling the standard library. So all steps share one build of it,
# with the race detector and without optimisation.
export GOFLAGS="${GOFLAGS:-} -race -buildvcs=false '-gcflags=all=-N -l -dwarf=false' -ldflags=-w"
export GOGC=400

public_api() {
    go doc -all . | sed -n '/^VARIABLES/,$p' | grep -v -E '^(    |\s*//|$)' | sed 's/ = .*//'
}

gofmt -d .
go vet ./...
[[ -z ${UPDATE_EXPECT:-} ]] || public_api >public-api.txt
public_api | diff -u public-api.txt -
go test -vet=off -timeout 5m .

work=$(mktemp -d)
trap 'kill "${server:-}" 2>/dev/null || true; rm -rf "$work"' EXIT
go build -o "$work/driver" ./internal/driver
GORACE=halt_on_error=1 run_cases "$work/driver"

# The manual's first example, in a project of its own.
serve_in_memory
mkdir "$work/shop"
cd "$work/shop"
ln -s "$sdk/.." ../snowmint
example go.md go | sed "s|http://127.0.0.1:7669|$url|" >main.go
example go.md sh 2 | bash -e
go run . | grep -x -E '[0-9]{15,19}'
