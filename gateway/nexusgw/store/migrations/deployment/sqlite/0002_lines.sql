-- In the first two tables, `holder` is an operation's ID, or its negative for a turn that a service
-- takes for the operation's work. `line` is a digest of `route`.

-- What holders have to tell their lines. Each row commits with the change that it reports.
CREATE TABLE line_notices (
    id      INTEGER PRIMARY KEY,
    kind    TEXT,  -- NULL if only the line's length has changed.
    holder  BIGINT NOT NULL,
    ticket  BIGINT NOT NULL,
    line    BIGINT NOT NULL,
    route   TEXT NOT NULL,
    key     BLOB,
    since   BIGINT NOT NULL,
    queued  BIGINT NOT NULL  -- What it adds to the line's length.
);

-- Each holder that waits for a turn, or has one.
CREATE TABLE turns (
    position  INTEGER PRIMARY KEY,
    holder    BIGINT NOT NULL UNIQUE,
    stage     TEXT NOT NULL,
    ticket    BIGINT NOT NULL,
    line      BIGINT NOT NULL,
    route     TEXT NOT NULL,
    key       BLOB,
    since     BIGINT NOT NULL,
    ready_at  BIGINT NOT NULL,
    slot      TEXT  -- The scope of the `max_concurrency` that it counts towards.
);
CREATE INDEX turns_by_key ON turns (key, position) WHERE key IS NOT NULL;
CREATE INDEX turns_ready ON turns (line, ready_at, position) WHERE stage = 'ready';
CREATE INDEX turns_by_slot ON turns (slot, position) WHERE slot IS NOT NULL;

-- How many operations wait in each line, by the notices that have been read.
CREATE TABLE line_lengths (
    line   BIGINT PRIMARY KEY,
    route  TEXT NOT NULL,
    count  BIGINT NOT NULL
);

-- For each rate: the last microsecond that has been booked.
CREATE TABLE rates (
    scope      TEXT PRIMARY KEY,
    booked_at  BIGINT NOT NULL
);
