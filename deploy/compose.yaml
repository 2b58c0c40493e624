# Untested: this has never been run. See docs/postgres.md.
name: signoff

x-signoff: &signoff
  build:
    context: ..
    dockerfile: deploy/Dockerfile
  environment:
    SIGNOFF_DB: postgresql://signoff:${POSTGRES_PASSWORD:?set it to letters and digits}@db/signoff
    # Everyone who can reach the port gets in. For a team, remove this line and mount the secrets.
    SIGNOFF_AUTH: none
    # SIGNOFF_GRAPHS: /project/langgraph.json  # add their dependencies to the Dockerfile
  # volumes:
  #   # Leave SIGNOFF_DB out of this file: a secret beats a variable.
  #   - ../.streamlit/secrets.toml:/home/signoff/.streamlit/secrets.toml:ro
  #   - /path/to/your/project:/project:ro
  depends_on:
    db:
      condition: service_healthy
  restart: unless-stopped

services:
  db:
    image: postgres:15  # pgvector/pgvector:pg15, if langgraph.json has a store index
    environment:
      POSTGRES_USER: signoff
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - data:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=signoff]
      interval: 5s
      retries: 12
    restart: unless-stopped

  web:
    <<: *signoff
    command: [serve, --host, 0.0.0.0, --workers, "0"]
    ports:
      - 127.0.0.1:8501:8501

  worker:
    <<: *signoff
    command: [worker]
    stop_grace_period: 2m  # longer than your slowest job
    deploy:
      replicas: 2

volumes:
  data:
