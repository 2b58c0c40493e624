# Untested: this has never been built. From the top of the repository:
#   docker build --file deploy/Dockerfile --tag signoff .
FROM python:3.11-slim-bookworm

# `signoff backup` needs a pg_dump that is no older than the server. Bookworm's is 15.
RUN apt-get update \
    && apt-get install --yes --no-install-recommends postgresql-client \
    && rm -rf /var/lib/apt/lists/*

COPY . /src
RUN pip install --no-cache-dir --requirement /src/requirements.txt "/src[login,notify,postgres]"

RUN useradd --create-home signoff
USER signoff
WORKDIR /home/signoff

EXPOSE 8501
ENTRYPOINT ["signoff"]
CMD ["serve", "--host", "0.0.0.0"]
