-- In every table `record` is the whole value as JSON. The other columns are copies, for queries.

CREATE TABLE endpoints (
    id       TEXT PRIMARY KEY,
    name     TEXT UNIQUE,  -- NULL once deleted: open operations still need the row.
    version  INTEGER NOT NULL,
    record   TEXT NOT NULL
);

CREATE TABLE operations (
    id                  INTEGER PRIMARY KEY,
    key                 BLOB NOT NULL UNIQUE,  -- The only index on random values that all calls pay for.
    request_id          TEXT NOT NULL,
    endpoint_id         TEXT NOT NULL,
    caller_key          TEXT,
    caller_namespace    TEXT,
    caller_workflow_id  TEXT,
    revision            INTEGER NOT NULL,
    state               TEXT NOT NULL,
    strand              INTEGER,  -- Set once it has closed.
    workflow_id         TEXT,
    followed            BOOLEAN NOT NULL,
    due_at              INTEGER,
    expires_at          INTEGER,
    record              TEXT NOT NULL
);
CREATE INDEX operations_due ON operations (due_at, id) WHERE due_at IS NOT NULL;
CREATE INDEX operations_expiring ON operations (expires_at) WHERE expires_at IS NOT NULL;
CREATE INDEX operations_followed ON operations (id) WHERE followed;
CREATE INDEX operations_by_workflow ON operations (workflow_id) WHERE workflow_id IS NOT NULL;
CREATE INDEX operations_by_caller_workflow ON operations (caller_workflow_id)
    WHERE caller_workflow_id IS NOT NULL;
CREATE INDEX operations_open ON operations (id, endpoint_id, caller_key, caller_namespace)
    WHERE state = 'running';
CREATE INDEX operations_closed ON operations (strand, id) WHERE strand IS NOT NULL;

CREATE TABLE tallies (
    strand            INTEGER NOT NULL,
    shard             INTEGER NOT NULL,
    endpoint_id       TEXT NOT NULL,
    caller_key        TEXT,
    caller_namespace  TEXT,
    state             TEXT NOT NULL,
    count             INTEGER NOT NULL,
    PRIMARY KEY (strand, shard)
);

CREATE TABLE replays (
    operation_id  INTEGER PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    count         INTEGER NOT NULL,
    first_at      INTEGER NOT NULL,
    last_at       INTEGER NOT NULL
);

-- Apart from `operations`, so that a large input is written once and not with every revision.
CREATE TABLE inputs (
    operation_id  INTEGER PRIMARY KEY REFERENCES operations ON DELETE CASCADE,
    record        TEXT NOT NULL
);

CREATE TABLE outbox (
    ref           TEXT PRIMARY KEY,
    operation_id  INTEGER REFERENCES operations ON DELETE CASCADE,  -- NULL for an errand.
    destination   TEXT NOT NULL,
    revision      INTEGER NOT NULL,
    due_at        INTEGER,  -- NULL once finished.
    owed_since    INTEGER,  -- NULL for an errand.
    record        TEXT NOT NULL
);
CREATE INDEX outbox_by_operation ON outbox (operation_id) WHERE operation_id IS NOT NULL;
CREATE INDEX outbox_due ON outbox (due_at, destination) WHERE due_at IS NOT NULL;
CREATE INDEX outbox_owed ON outbox (owed_since, due_at)
    WHERE due_at IS NOT NULL AND owed_since IS NOT NULL;

CREATE TABLE dead_letters (
    id            INTEGER PRIMARY KEY AUTOINCREMENT,
    ref           TEXT NOT NULL UNIQUE,
    queue         TEXT NOT NULL,  -- A digest of the next three.
    category      TEXT NOT NULL,
    source        TEXT NOT NULL,
    target        TEXT NOT NULL,
    operation_id  INTEGER,
    created_at    INTEGER NOT NULL,
    record        TEXT NOT NULL,
    input         TEXT
);
CREATE INDEX dead_letters_by_queue ON dead_letters (queue, id, created_at);
CREATE INDEX dead_letters_by_operation ON dead_letters (operation_id) WHERE operation_id IS NOT NULL;

CREATE TABLE api_keys (
    name     TEXT PRIMARY KEY,
    version  INTEGER NOT NULL,
    record   TEXT NOT NULL
);

CREATE TABLE audit (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    at       INTEGER NOT NULL,
    actor    TEXT NOT NULL,
    action   TEXT NOT NULL,
    subject  TEXT NOT NULL,
    detail   TEXT NOT NULL
);

-- One row, written after a failure to learn whether writes work again.
CREATE TABLE write_probe (
    id  INTEGER PRIMARY KEY,
    at  INTEGER NOT NULL
);
