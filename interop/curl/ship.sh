#!/usr/bin/env bash
# Calls the Go worker's workflow, and prints a line for each answer. Needs curl 7.84 or later.
set -euo pipefail
gateway=${1:-http://127.0.0.1:8480}
ship=$gateway/nexus/endpoints/orders/services/orders/ship

curl -s -w '\n' "$ship" -H 'Prefer: wait=30' --json '{"order_id": "1", "country": "NZ"}'
curl -s -w '\n' "$ship" -H 'Prefer: wait=30' --json '{"order_id": "2", "country": "AQ"}'

token=$(curl -s -o /dev/null -w '%header{nexus-operation-token}' "$ship" \
    --json '{"order_id": "3", "country": "NZ", "hold_days": 7}')
curl -s -X POST "$ship/cancel" -H "Nexus-Operation-Token: $token"
curl -s -w '\n' "$gateway/operations/$token/result?wait=30s"
