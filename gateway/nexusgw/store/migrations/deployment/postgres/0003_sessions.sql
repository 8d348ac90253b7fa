-- Who is signed in to the console. The digest is that of the cookie's secret.
CREATE TABLE sessions (
    digest      TEXT PRIMARY KEY,
    record      TEXT NOT NULL,
    expires_at  BIGINT NOT NULL
);
