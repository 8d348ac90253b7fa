-- How far a background pass has got, when all replicas share its work.
CREATE TABLE cursors (
    name TEXT PRIMARY KEY,
    revision INTEGER NOT NULL,
    position INTEGER NOT NULL,
    moved_at INTEGER NOT NULL
);
