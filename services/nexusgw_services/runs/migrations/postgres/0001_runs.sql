-- `record` is the whole value as JSON. The other columns are copies, for queries.

CREATE TABLE runs (
    number        BIGINT PRIMARY KEY,
    id            TEXT NOT NULL UNIQUE,
    operation_id  BIGINT NOT NULL UNIQUE,
    revision      BIGINT NOT NULL,
    handler       TEXT NOT NULL,
    owner         TEXT,
    state         TEXT NOT NULL,
    queued_for    TEXT,  -- Its concurrency key, until it has begun.
    not_before    BIGINT NOT NULL,
    expires_at    BIGINT,  -- NULL while it is open.
    record        TEXT NOT NULL
);
CREATE INDEX runs_by_owner ON runs (owner, number) WHERE owner IS NOT NULL;
CREATE INDEX runs_queued ON runs (queued_for, number) WHERE queued_for IS NOT NULL;
CREATE INDEX runs_expiring ON runs (expires_at, number);

-- Steps, checkpoints, waits, events, artifacts and the log.
CREATE TABLE run_entries (
    run       BIGINT NOT NULL REFERENCES runs ON DELETE CASCADE,
    key       TEXT NOT NULL,
    position  BIGINT NOT NULL,
    kind      TEXT NOT NULL,
    unread    TEXT,  -- An event's name, until a wait has taken it.
    record    TEXT NOT NULL,
    PRIMARY KEY (run, key)
);
CREATE INDEX run_entries_in_order ON run_entries (run, position);
CREATE INDEX run_entries_unread ON run_entries (run, unread, position) WHERE unread IS NOT NULL;

-- Leases and concurrency keys.
CREATE TABLE run_leases (
    name    TEXT PRIMARY KEY,
    holder  BIGINT NOT NULL,
    token   BIGINT NOT NULL,
    until   BIGINT NOT NULL
);
CREATE INDEX run_leases_by_holder ON run_leases (holder);
CREATE INDEX run_leases_expiring ON run_leases (until);

CREATE TABLE run_handlers (
    name    TEXT PRIMARY KEY,
    record  TEXT NOT NULL
);
