FROM python:3.11-slim

COPY pyproject.toml constraints.txt README.md /source/
COPY pipeline /source/pipeline
COPY migrations /source/migrations
RUN pip install --no-cache-dir --constraint /source/constraints.txt "/source[registry]" \
    && useradd --uid 10001 --create-home posterity \
    && install --directory --owner posterity /state

# Commands find their config in the working directory: mount it at /home/posterity/posterity.toml.
USER posterity
WORKDIR /home/posterity
CMD ["posterity", "run", "--state", "/state"]
