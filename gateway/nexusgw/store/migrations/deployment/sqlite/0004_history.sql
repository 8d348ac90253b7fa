-- No foreign key: the entries may outlive their operation, as its dead letters do.
CREATE TABLE history (
    operation_id  INTEGER NOT NULL,
    ref           TEXT NOT NULL,
    at            INTEGER NOT NULL,
    kind          TEXT NOT NULL,
    about         TEXT NOT NULL,
    actor         TEXT NOT NULL,
    detail        TEXT NOT NULL,
    token         TEXT NOT NULL,
    PRIMARY KEY (operation_id, ref)
);
