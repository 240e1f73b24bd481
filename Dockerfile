FROM python:3.13-slim

# LightGBM needs OpenMP.
RUN apt-get update && apt-get install -y --no-install-recommends libgomp1 \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 arena \
    && install -d -o arena /app /store
USER arena
WORKDIR /app
COPY --chown=arena . .
RUN PIP_NO_CACHE_DIR=1 python scripts/install.py

ENV PATH=/app/.venv/bin:$PATH RECSYS_HOME=/store
VOLUME /store
# The app, and `recsys serve`.
EXPOSE 8501 8600
HEALTHCHECK --start-period=60s CMD ["python", "/app/scripts/healthcheck.py"]
CMD ["recsys", "app", "--host", "0.0.0.0", "--port", "8501"]
