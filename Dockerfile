FROM mambaorg/micromamba:2 AS micromamba

FROM python:3.13-slim-trixie
SHELL ["/bin/bash", "-o", "pipefail", "-c"]

# Debian keeps only the current version of a package, so these cannot be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install -y --no-install-recommends bubblewrap ca-certificates git nodejs npm tini \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml README.md LICENSE /source/
COPY src /source/src
COPY --from=micromamba /bin/micromamba /usr/local/bin/micromamba
# The outside tools come at the versions that their data files name.
RUN pip install --no-cache-dir "/source[server]" \
    && MAMBA_ROOT_PREFIX=/tmp/mamba python -m diffproof.analyzers.outside.install /opt/tools \
    && rm -rf /source /tmp/mamba /root/.cache /root/.npm \
    && useradd --create-home --uid 1000 diffproof \
    && install -d -o diffproof -m 700 /data

ENV PATH=$PATH:/opt/tools/bin \
    HOST=0.0.0.0 \
    PORT=8000 \
    XDG_CONFIG_HOME=/data/config \
    XDG_DATA_HOME=/data/share \
    XDG_CACHE_HOME=/data/cache
USER 1000
WORKDIR /data
VOLUME /data
EXPOSE 8000

HEALTHCHECK --start-period=30s CMD ["python", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', os.environ['PORT']); c.request('GET', '/health/ready'); assert c.getresponse().status == 200"]
# tini reaps what a killed tool leaves behind.
ENTRYPOINT ["tini", "--", "diffproof"]
CMD ["serve"]
