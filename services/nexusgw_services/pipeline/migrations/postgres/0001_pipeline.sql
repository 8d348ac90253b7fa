CREATE TABLE pipeline_versions (
    id      TEXT PRIMARY KEY,  -- A digest of the definition.
    record  TEXT NOT NULL
);

CREATE TABLE pipelines (
    id       TEXT PRIMARY KEY,  -- A digest of the three IDs.
    version  TEXT NOT NULL,
    address  TEXT NOT NULL
);

-- The events of one call.
CREATE TABLE pipeline_batches (
    id        TEXT PRIMARY KEY,
    state     TEXT NOT NULL,  -- new, then planned, then closed.
    since     BIGINT NOT NULL,
    workflow  TEXT NOT NULL,
    address   TEXT NOT NULL,
    plan      TEXT,  -- NULL while new.
    events    TEXT   -- NULL once closed.
);
CREATE INDEX pipeline_batches_open ON pipeline_batches (id) WHERE state <> 'closed';
CREATE INDEX pipeline_batches_closed ON pipeline_batches (since) WHERE state = 'closed';

-- An event belongs to the first batch that claims it. To any other it is a repeat.
CREATE TABLE pipeline_claims (
    event     TEXT PRIMARY KEY,
    batch     TEXT NOT NULL REFERENCES pipeline_batches ON DELETE CASCADE,
    position  BIGINT NOT NULL
);
CREATE INDEX pipeline_claims_by_batch ON pipeline_claims (batch);

-- A row for each request to a destination: one delivery or, where they are batched, several.
CREATE TABLE pipeline_parcels (
    batch     TEXT NOT NULL REFERENCES pipeline_batches ON DELETE CASCADE,
    number    BIGINT NOT NULL,
    target    TEXT NOT NULL,
    revision  BIGINT NOT NULL,
    due_at    BIGINT,  -- NULL once settled.
    record    TEXT NOT NULL,
    PRIMARY KEY (batch, number)
);

-- For each target that has a rate: the first microsecond that no request has booked.
CREATE TABLE pipeline_rates (
    target   TEXT PRIMARY KEY,
    free_at  BIGINT NOT NULL
);
