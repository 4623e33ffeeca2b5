# Three nodes on one PostgreSQL, behind nginx, on this host's loopback.
#
#   DB_PASSWORD=letters-and-digits docker compose --file deploy/compose.yaml up --build
name: snowmint

x-node: &node
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    SNOWMINT_STORE: postgres://snowmint@db/snowmint
    PGPASSWORD: ${DB_PASSWORD:?choose a password for the database}
    SNOWMINT_START_TIMEOUT: forever
    SNOWMINT_RESP_LISTEN: 0.0.0.0:7670
    # Before publishing the ports beyond loopback, set SNOWMINT_TOKENS in place of this.
    SNOWMINT_ALLOW_ANONYMOUS: "true"
  read_only: true
  cap_drop: [ALL]
  restart: unless-stopped
  # The drain delay, the requests in progress and the release of the slots: 23 s at most.
  stop_grace_period: 30s
  depends_on:
    db:
      condition: service_healthy

services:
  ids-a: *node
  ids-b: *node
  ids-c: *node

  balancer:
    image: nginx:1.28
    volumes: [./nginx.conf:/etc/nginx/nginx.conf:ro]
    ports:
      - 127.0.0.1:7669:8080
      - 127.0.0.1:7671:8081
      - 127.0.0.1:7670:6379
    restart: unless-stopped
    # nginx looks the names up once, so it restarts when a node is replaced.
    depends_on:
      ids-a: &replaced
        condition: service_started
        restart: true
      ids-b: *replaced
      ids-c: *replaced

  db:
    image: postgres:17
    environment:
      POSTGRES_USER: snowmint
      POSTGRES_PASSWORD: ${DB_PASSWORD:?choose a password for the database}
    # This volume is the record of what was issued. `down --volumes` makes IDs start again.
    volumes: [store:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=snowmint]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  store:
