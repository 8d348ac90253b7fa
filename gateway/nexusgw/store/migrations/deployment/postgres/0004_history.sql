-- No foreign key: the entries may outlive their operation, as its dead letters do.
CREATE TABLE history (
    operation_id  BIGINT NOT NULL,
    ref           TEXT NOT NULL,
    at            BIGINT NOT NULL,
    kind          TEXT NOT NULL,
    about         TEXT NOT NULL,
    actor         TEXT NOT NULL,
    detail        TEXT NOT NULL,
    token         TEXT NOT NULL,
    PRIMARY KEY (operation_id, ref)
);
