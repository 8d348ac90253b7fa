"""What the gateway refuses, and what Temporal does."""

KIB = 1024
MIB = 1024 * KIB

BODY_BYTES = 4 * MIB  # After decompression. Twice Temporal's, so an envelope always fits.
JSON_DEPTH = 100
HEADER_BYTES = 16 * KIB  # One header. Temporal lets a caller send 8 KiB.
ALL_HEADERS_BYTES = 64 * KIB
HEADER_COUNT = 256
REQUEST_ID_BYTES = 256
NAME_BYTES = 1000  # A service or an operation, as in Temporal.
CALLBACK_URL_BYTES = 4 * KIB
CALLBACKS = 32  # Per operation.
LINKS = 10  # Temporal refuses a workflow start with more.
WAIT_SECONDS = 300  # The longest that a caller may ask to be held.

TEMPORAL_PAYLOAD_BYTES = 2 * MIB
