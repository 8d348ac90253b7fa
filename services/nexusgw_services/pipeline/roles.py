"""Pipelines are configuration, and their targets may hold credentials, so they are for admins."""

ROLES = {
    "pipeline/list": "admin",
    "pipeline/get": "admin",
    "pipeline/test": "admin",
    "pipeline/put": "admin",
    "pipeline/delete": "admin",
    "pipeline/ingest": "admin",
    "pipeline/ingest_batch": "admin",
}
