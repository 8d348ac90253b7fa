FROM python:3.15.1-slim-trixie AS build
WORKDIR /source
COPY . .
# py-rattler is a third of the install, and only `nexusgw dev` uses it, to fetch Temporal.
RUN python -m venv /opt/nexusgw \
    && /opt/nexusgw/bin/pip install --no-cache-dir --constraint requirements.lock . \
    && /opt/nexusgw/bin/pip uninstall --yes py-rattler

FROM python:3.15.1-slim-trixie
COPY --from=build /opt/nexusgw /opt/nexusgw
ENV PATH=/opt/nexusgw/bin:$PATH PYTHONUNBUFFERED=1
# A new volume takes the owner of the folder that it covers.
RUN useradd --uid 10001 --user-group nexusgw \
    && install --directory --owner nexusgw --group nexusgw /app /keys
USER 10001:10001
# MODULE:APP is imported from here.
WORKDIR /app
EXPOSE 8480
CMD ["nexusgw", "serve", "--host", "0.0.0.0"]
