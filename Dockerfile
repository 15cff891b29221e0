# One image for every service of docker-compose.yml but PostgreSQL.
FROM python:3.11.11-slim-bookworm

WORKDIR /src
COPY . .
RUN pip install --no-cache-dir --constraint requirements.lock ".[compose,dask]" \
    && useradd --create-home --uid 1000 nerc \
    && install --directory --owner nerc --mode 700 /workspace /artifacts /output /keys

USER nerc
WORKDIR /home/nerc
CMD ["nerc", "--help"]
