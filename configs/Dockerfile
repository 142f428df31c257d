# From the root of a clone: docker build -f configs/Dockerfile -t REGISTRY/minmoves:0.3.0 .
FROM python:3.11-slim

# Kernels are cached for one kind of processor, so name one that every node has.
ENV MINMOVES_CACHE_DIR=/opt/minmoves-kernels NUMBA_CPU_NAME=x86-64-v3 NUMBA_CPU_FEATURES=

# KubeRay's probes need wget, and Ray's jobs its dashboard.
RUN apt-get update && apt-get install --yes --no-install-recommends wget && rm -r /var/lib/apt/lists
COPY pyproject.toml README.md /src/
COPY pipeline /src/pipeline
COPY workers /src/workers
RUN pip install --no-cache-dir /src "ray[default]==2.61.0" && mkdir $MINMOVES_CACHE_DIR && minmoves compile
