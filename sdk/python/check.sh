#!/usr/bin/env bash
# Lints, type-checks and tests the Python package. Arguments go to pytest, and leave the rest out.
# It needs python3-venv, PostgreSQL and MariaDB.
# shellcheck source=sdk/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=sdk/stores.sh
source "$sdk/stores.sh"

install_python_packages requirements.txt
start_stores "$scratch"
export SNOWMINT_TEST_POSTGRES=postgres://root@127.0.0.1:$postgres_port
export SNOWMINT_TEST_MARIADB=mysql://root@127.0.0.1:$mariadb_port

# What the wheel holds, with the extension that the workspace has built. maturin would build anew.
cp -r src "$stores/site"
cp "$(dirname "$SNOWMINT")/libsnowmint_python.so" "$stores/site/snowmint/_native.abi3.so"
# Byte code is kept, since the tests start Python again and again.
export PYTHONPATH=$stores/site PYTHONPYCACHEPREFIX=$target/sdk/pycache PYTHONDONTWRITEBYTECODE=

TMPDIR=$scratch pytest "$@"
(($# == 0)) || exit 0
run_cases "python $PWD/tests/driver.py"
example python.md python | (cd "$stores" && python -) | grep --extended-regexp '^[0-9]+$'
ruff check --no-cache "$sdk"
ruff format --no-cache --check "$sdk"
mypy src
