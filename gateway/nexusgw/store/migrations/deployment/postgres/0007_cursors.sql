-- How far a background pass has got, when all replicas share its work.
CREATE TABLE cursors (
    name TEXT PRIMARY KEY,
    revision BIGINT NOT NULL,
    position BIGINT NOT NULL,
    moved_at BIGINT NOT NULL
);
