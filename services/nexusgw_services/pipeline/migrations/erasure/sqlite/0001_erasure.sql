-- The operation that brought each event of a batch that no operation names: a shared one, or one
-- that a merge has made of a dead letter.
CREATE TABLE pipeline_origins (
    batch         TEXT NOT NULL REFERENCES pipeline_batches ON DELETE CASCADE,
    position      INTEGER NOT NULL,
    operation_id  BIGINT NOT NULL,
    PRIMARY KEY (batch, position)
);
CREATE INDEX pipeline_origins_by_operation ON pipeline_origins (operation_id);

-- What the service has put in the object store.
CREATE TABLE pipeline_objects (
    key           TEXT PRIMARY KEY,
    kind          TEXT NOT NULL,
    operation_id  BIGINT,  -- NULL for an event that was started straight in Temporal.
    since         BIGINT   -- When the row began to age. NULL while it does not.
);
CREATE INDEX pipeline_objects_by_operation ON pipeline_objects (operation_id);
CREATE INDEX pipeline_objects_ageing ON pipeline_objects (kind, since) WHERE since IS NOT NULL;
