FROM python:3.12-slim

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1
ARG EXTRAS=mcp,documents
RUN --mount=type=bind,target=/source,rw \
    pip install --constraint /source/requirements.lock "/source${EXTRAS:+[$EXTRAS]}" \
    && useradd --create-home --uid 10001 quarkmind

USER 10001
WORKDIR /home/quarkmind
ENTRYPOINT ["quarkmind"]
CMD ["worker"]
