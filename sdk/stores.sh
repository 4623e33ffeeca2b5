# Starts a PostgreSQL and a MariaDB of the caller's own, from Debian's packages. They stop with it.
# shellcheck shell=bash

free_port() {
    python3 -c 'import socket; print(socket.create_server(("127.0.0.1", 0)).getsockname()[1])'
}

# Sets postgres_port and mariadb_port. In each, `root` is the administrator, with no password.
start_stores() {
    local bin as_owner=()
    stores=$(mktemp -d -p "$1")
    trap stop_stores EXIT
    postgres_port=$(free_port)
    mariadb_port=$(free_port)
    bin=$(printf '%s\n' /usr/lib/postgresql/*/bin | sort -V | tail -1)
    if ((EUID == 0)); then
        chown postgres "$stores"
        as_owner=(setpriv --reuid postgres --regid postgres --clear-groups)
    fi
    (cd / && "${as_owner[@]}" "$bin/initdb" --auth trust --username root --no-sync "$stores/postgres" >/dev/null)
    "${as_owner[@]}" env -C / "$bin/postgres" -D "$stores/postgres" -h 127.0.0.1 -p "$postgres_port" -k "$stores" \
        >"$stores/postgres.log" 2>&1 &
    postgres_pid=$!

    local mariadb=(--no-defaults --datadir="$stores/mariadb" --user="$(id -un)" --innodb-log-file-size=8M)
    mariadb-install-db "${mariadb[@]}" --auth-root-authentication-method=normal --skip-test-db >/dev/null
    PATH=$PATH:/usr/sbin mariadbd "${mariadb[@]}" --bind-address=127.0.0.1 --port="$mariadb_port" \
        --socket="$stores/mariadb.sock" >"$stores/mariadb.log" 2>&1 &
    mariadb_pid=$!

    until "$bin/pg_isready" --quiet --host 127.0.0.1 --port "$postgres_port" &&
        mariadb-admin --no-defaults --socket="$stores/mariadb.sock" --user root --silent ping >/dev/null; do
        if ! kill -0 "$postgres_pid" || ! kill -0 "$mariadb_pid"; then
            cat "$stores"/*.log >&2
            return 1
        fi
        sleep 0.1
    done
}

stop_stores() {
    kill -QUIT "${postgres_pid:-}" 2>/dev/null || true
    kill -KILL "${mariadb_pid:-}" 2>/dev/null || true
    wait "${postgres_pid:-}" "${mariadb_pid:-}" 2>/dev/null || true
    rm -rf "$stores"
}
