# From the checkout's root: docker build -f deploy/Dockerfile -t memory-console .
FROM python:3.11-slim AS build
RUN pip install --no-cache-dir uv
WORKDIR /source
COPY . .
RUN UV_PROJECT_ENVIRONMENT=/opt/memory-console \
    uv sync --frozen --no-dev --no-editable --extra mcp --compile-bytecode

FROM python:3.11-slim
RUN useradd --system --create-home --home-dir /var/lib/memory-console memory
COPY --from=build /opt/memory-console /opt/memory-console
ENV PATH=/opt/memory-console/bin:$PATH \
    MEMORY_DATA_DIR=/var/lib/memory-console/data \
    MEMORY_MODEL_DIR=/var/lib/memory-console/models
USER memory
VOLUME /var/lib/memory-console
EXPOSE 8000
ENTRYPOINT ["memory-console"]
CMD ["serve", "--host", "0.0.0.0"]
