#!/usr/bin/env bash
# Lints the files in this folder. It needs python3-venv and systemd.
set -euo pipefail
cd "$(dirname "$0")"

venv=${CARGO_TARGET_DIR:-$PWD/../target}/e2e/venv
[[ -d $venv ]] || python3 -m venv "$venv"
export PATH=$venv/bin:$PATH
pip install --quiet --no-compile --disable-pip-version-check --requirement requirements.txt

hadolint Dockerfile
check-jsonschema --quiet --builtin-schema vendor.compose-spec compose.yaml
kubernetes-validate --strict --quiet kubernetes.yaml

# The unit's program must exist, and most complaints leave the exit code at 0.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
sed 's|/usr/local/bin/snowmint|/bin/true|' snowmint.service >"$work/snowmint.service"
if ! complaints=$(systemd-analyze verify "$work/snowmint.service" 2>&1) || [[ $complaints == *snowmint.service* ]]; then
    echo "$complaints" >&2
    exit 1
fi
