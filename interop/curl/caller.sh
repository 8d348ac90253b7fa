#!/usr/bin/env bash
# Calls the payments service, and prints a line for each answer. Needs curl 7.84 or later.
set -euo pipefail
gateway=${1:-http://127.0.0.1:8480}
payments=$gateway/nexus/endpoints/main/services/payments

# A synchronous result.
curl -s -w '\n' "$payments/quote" --json '{"order": "curl-1", "cents": 2500}'

# An asynchronous one: start, then wait. A repeat with the same request ID charges nothing more.
token=$(curl -s -o /dev/null -w '%header{nexus-operation-token}' "$payments/charge" \
    -H 'Idempotency-Key: curl-1' --json '{"order": "curl-1", "cents": 2500}')
curl -s -w '\n' "$gateway/operations/$token/result?wait=30s"

# Or wait in the same request. This one fails: a 424, with the type and details in its cause.
curl -s -w '\n' "$payments/charge" -H 'Prefer: wait=30' --json '{"order": "curl-2", "cents": 500000}'

# Cancel, and wait for the work to end.
token=$(curl -s -o /dev/null -w '%header{nexus-operation-token}' "$payments/hold" \
    --json '{"order": "curl-3", "cents": 2500}')
curl -s -X POST "$payments/hold/cancel" -H "Nexus-Operation-Token: $token"
curl -s -w '\n' "$gateway/operations/$token/result?wait=30s"

# After a timeout, the gateway cancels the work.
curl -s -w '\n' "$payments/hold" -H 'Operation-Timeout: 2s' -H 'Prefer: wait=30' \
    --json '{"order": "curl-4", "cents": 2500}'

# No input and no result, a header, and a protobuf message in its JSON form.
curl -s -w '%{http_code}\n' -X POST "$payments/ping"
curl -s -w '\n' -X POST "$payments/tenant" -H 'Tenant: acme'
curl -s -w '\n' "$payments/settlement" --json '"2023-11-14T22:13:20Z"'
