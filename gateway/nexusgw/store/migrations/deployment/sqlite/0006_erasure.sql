-- One row: the secret with which subjects are digested.
CREATE TABLE subject_secret (
    secret  TEXT NOT NULL
);
INSERT INTO subject_secret VALUES (hex(randomblob(32)));

-- Whose data an operation holds. A row may outlive its operation.
CREATE TABLE subjects (
    digest        BLOB NOT NULL,
    operation_id  BIGINT NOT NULL,
    review_at     BIGINT NOT NULL,
    PRIMARY KEY (operation_id, digest)
);
CREATE INDEX subjects_by_digest ON subjects (digest, operation_id);
CREATE INDEX subjects_due ON subjects (review_at);

-- The operation whose data a row holds, where `operation_id` does not say.
ALTER TABLE outbox ADD COLUMN about BIGINT;
CREATE INDEX outbox_about ON outbox (about) WHERE about IS NOT NULL;
ALTER TABLE dead_letters ADD COLUMN about BIGINT;
CREATE INDEX dead_letters_about ON dead_letters (about) WHERE about IS NOT NULL;
