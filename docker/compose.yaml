# Two nodes on one Redis, behind a proxy on port 8080:
#   SOLVERD_API_KEY=me:$(openssl rand -hex 24) docker compose -f docker/compose.yaml up --build
name: solverd

x-node: &node
  build:
    context: ..
    dockerfile: docker/Dockerfile
  environment:
    SOLVERD_REDIS: redis://redis:6379
    SOLVERD_API_KEY: ${SOLVERD_API_KEY:?set it to OWNER:SECRET}
    SOLVERD_CORS_ORIGIN: ${SOLVERD_CORS_ORIGIN:-}
  cpus: 2
  mem_limit: 2g
  read_only: true
  cap_drop: [ALL]
  stop_grace_period: 15s
  restart: unless-stopped
  depends_on:
    redis:
      condition: service_healthy

services:
  node1: *node
  node2: *node

  redis:
    image: redis:7-alpine
    # A job is on disk before its 202, and nothing is evicted.
    command: redis-server --appendonly yes --appendfsync always --maxmemory-policy noeviction
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 2s
    restart: unless-stopped

  proxy:
    image: nginx:stable-alpine
    ports:
      - 8080:8080
    volumes:
      - ./nginx.conf:/etc/nginx/conf.d/default.conf:ro
    restart: unless-stopped
    depends_on:
      node1:
        condition: service_healthy
      node2:
        condition: service_healthy

volumes:
  redis:
