FROM python:3.11-slim-bookworm AS build
ENV UV_PROJECT_ENVIRONMENT=/opt/lda \
    UV_COMPILE_BYTECODE=1 \
    UV_NO_CACHE=1 \
    UV_PYTHON_DOWNLOADS=never
WORKDIR /build
RUN python -m venv tools && tools/bin/pip install --no-cache-dir uv==0.13.15

# Dependencies have a layer of their own, so a change of code does not download them again.
COPY pyproject.toml uv.lock README.md ./
RUN tools/bin/uv sync --locked --no-default-groups --all-extras --no-install-project
COPY lda_engine lda_engine
COPY service service
RUN tools/bin/uv sync --locked --no-default-groups --all-extras --no-editable
# The families of CPUs that start with their kernels ready, the fastest first.
ARG KERNEL_CPUS="x86-64-v4 x86-64-v3 generic"
COPY docker /opt/lda/docker
RUN /opt/lda/bin/python /opt/lda/docker/ready_kernels.py "$KERNEL_CPUS"

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home lda && install -d -o lda -g lda /data
COPY --from=build /opt/lda /opt/lda

# All that is written goes to the volume, so the root file system can be read-only. The image has nothing
# in it: containers that start together on a new volume would race to copy that there.
# Draining, finishing requests and handing a job back fit into the 30 seconds that Kubernetes gives.
ENV PATH=/opt/lda/bin:$PATH \
    LDA_DATA_DIR=/data \
    LDA_DRAIN_SECONDS=5 \
    LDA_SHUTDOWN_SECONDS=20 \
    NUMBA_CACHE_DIR=/data/kernels \
    HF_HOME=/data/encoders \
    TMPDIR=/data \
    PYTHONSAFEPATH=1 \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s \
    CMD ["python", "-S", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health/ready', timeout=4)"]
ENTRYPOINT ["lda-service"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
