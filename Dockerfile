# Prebuilt images with the locked versions: --target worker, trainer or endpoint.
# A worker needs the same minor version of Python as the machine that submits its job.
ARG PYTHON=3.11

FROM apache/beam_python${PYTHON}_sdk:2.79.0 AS beam

FROM python:${PYTHON} AS base
WORKDIR /opt/molecules
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY pyproject.toml README.md ./
COPY molecules molecules
RUN pip install --no-cache-dir --no-deps .
WORKDIR /

FROM base AS worker
COPY --from=beam /opt/apache/beam /opt/apache/beam
ENTRYPOINT ["/opt/apache/beam/boot"]

FROM base AS trainer
ENTRYPOINT ["molecules"]

FROM base AS endpoint
RUN useradd --create-home molecules
USER molecules
# Vertex AI sets AIP_STORAGE_URI to its copy of the model.
ENV HOST=0.0.0.0
CMD ["sh", "-c", "exec molecules serve --host \"$HOST\" --model-dir \"$AIP_STORAGE_URI\""]
