-- One row. A database that has endpoints by now was in use before task queues were its own.
CREATE TABLE deployment (
    ledger_id      TEXT NOT NULL,
    has_own_names  BOOLEAN NOT NULL
);
INSERT INTO deployment SELECT right(gen_random_uuid()::text, 12), NOT EXISTS (SELECT 1 FROM endpoints);

-- The processes that serve calls, and the operations that each hosts.
CREATE TABLE replicas (
    id       TEXT PRIMARY KEY,
    seen_at  BIGINT NOT NULL,
    record   TEXT NOT NULL
);
