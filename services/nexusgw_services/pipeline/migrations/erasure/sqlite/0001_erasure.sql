-- The batches that merges have made of an operation's dead letters.
CREATE TABLE pipeline_merges (
    batch         TEXT PRIMARY KEY REFERENCES pipeline_batches ON DELETE CASCADE,
    operation_id  BIGINT NOT NULL
);
CREATE INDEX pipeline_merges_by_operation ON pipeline_merges (operation_id);

-- What the service has put in the object store.
CREATE TABLE pipeline_objects (
    key           TEXT PRIMARY KEY,
    kind          TEXT NOT NULL,
    operation_id  BIGINT,  -- NULL for an event that was started straight in Temporal.
    since         BIGINT   -- When the row began to age. NULL while it does not.
);
CREATE INDEX pipeline_objects_by_operation ON pipeline_objects (operation_id);
CREATE INDEX pipeline_objects_ageing ON pipeline_objects (kind, since) WHERE since IS NOT NULL;
