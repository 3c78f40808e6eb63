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

FROM python:3.11-slim-bookworm
RUN useradd --uid 10001 --user-group --no-create-home lda && install -d -o lda -g lda /data /data/tmp
COPY --from=build /opt/lda /opt/lda

# All that is written goes to the volume, so the root file system can be read-only. That includes
# the compiled kernels, which fit one CPU and so cannot be built into the image.
ENV PATH=/opt/lda/bin:$PATH \
    LDA_DATA_DIR=/data \
    NUMBA_CACHE_DIR=/data/kernels \
    HF_HOME=/data/encoders \
    TMPDIR=/data/tmp \
    PYTHONSAFEPATH=1 \
    PYTHONUNBUFFERED=1
USER 10001:10001
WORKDIR /data
VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=120s \
    CMD ["python", "-c", "import urllib.request as r; r.build_opener(r.ProxyHandler({})).open('http://127.0.0.1:8000/health/ready', timeout=4)"]
ENTRYPOINT ["lda-service"]
CMD ["serve", "--host", "0.0.0.0", "--port", "8000"]
