-- A `Nexus-Request-Id` that `Idempotency-Key` overrode. As a column of `operations`, it would need an
-- index built on a large table in use, which cannot be done through a transaction pooler.
CREATE TABLE other_request_ids (
    operation_id  BIGINT PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    request_id    TEXT NOT NULL
);
CREATE INDEX other_request_ids_by_text ON other_request_ids (request_id);
