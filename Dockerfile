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

ENV RECSYS_HOME=/store
VOLUME /store
EXPOSE 8501
HEALTHCHECK CMD ["python", "-c", "import urllib.request as r; r.urlopen('http://127.0.0.1:8501/_stcore/health')"]
CMD [".venv/bin/recsys", "app", "--host", "0.0.0.0", "--port", "8501"]
