# From the project's root, with POSTGRES_PASSWORD (letters and digits) added to .env:
#   docker compose --env-file .env -f deploy/compose.yaml up -d
name: gtp
services:
  bot:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    env_file: ../.env
    environment:
      HOST: 0.0.0.0
      PORT: "3000"
      DATABASE_URL: postgresql://gtp:${POSTGRES_PASSWORD:?set it in .env}@database/gtp
    ports:
      - 127.0.0.1:3000:3000
    depends_on:
      database:
        condition: service_healthy
    restart: unless-stopped
    stop_grace_period: 15s
  database:
    image: postgres:17
    environment:
      POSTGRES_USER: gtp
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, gtp]
      interval: 5s
      retries: 12
    restart: unless-stopped
volumes:
  database:
