# From the repository's root: docker build -f deploy/Dockerfile -t smokewatch:0.1.0 .
ARG BASE=python:3.14-slim

FROM ${BASE} AS build
RUN python3 -m venv /opt/smokewatch
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY shared shared
COPY services services
RUN /opt/smokewatch/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM ${BASE}
COPY --from=build /opt/smokewatch /opt/smokewatch
RUN install -d -o 10001 -g 10001 -m 700 /data
# With glibc's per-thread cache, a busy worker's heap fragments and keeps growing.
ENV GLIBC_TUNABLES=glibc.malloc.tcache_count=0
# Inside a container, the ports are reachable only where they are published.
ENV PATH=/opt/smokewatch/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    SMOKEWATCH_DATA_DIR=/data \
    SMOKEWATCH_MONITORING__HOST=0.0.0.0 \
    SMOKEWATCH_WEB__HOST=0.0.0.0 \
    SMOKEWATCH_SOURCES__DISCOURSE__HOST=0.0.0.0
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
WORKDIR /data
EXPOSE 8000 8090 9464
ENTRYPOINT ["smokewatch"]
CMD ["--help"]
