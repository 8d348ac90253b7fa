CREATE INDEX CONCURRENTLY IF NOT EXISTS operations_by_other_request_id ON operations (other_request_id)
    WHERE other_request_id IS NOT NULL
