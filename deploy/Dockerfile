# One image for every worker and the gateway: docker build --file deploy/Dockerfile --tag portico .
FROM python:3.11-slim AS build
RUN python -m venv --without-pip /opt/portico
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY services services
COPY shared shared
RUN pip --python /opt/portico/bin/python install --no-cache-dir --constraint constraints.txt .

FROM python:3.11-slim
COPY --from=build /opt/portico /opt/portico
RUN useradd --uid 10001 --home-dir /tmp --no-create-home portico && install -d -o portico /var/cache/portico /var/lib/portico
# A worker's home folder need not last. The gateway's should, for its ledger: mount it at /var/lib/portico.
ENV PATH=/opt/portico/bin:$PATH PORTICO_HOME=/tmp/portico PORTICO_CACHE=/var/cache/portico
USER 10001
CMD ["portico", "--help"]
